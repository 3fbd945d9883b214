_target_: cgem_patching.runner.backends.local
workers: null  # all cores
