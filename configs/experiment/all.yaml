parts: [tables, figures, variants, beyond]
