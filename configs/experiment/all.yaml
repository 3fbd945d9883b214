parts: [tables, figures, variants, beyond, log_patching, log_monitoring, cold_start, comparing]
