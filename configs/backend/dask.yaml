_target_: cgem_patching.runner.backends.dask
address: null  # of a scheduler; null starts a cluster here
workers: null  # of that cluster; null is all cores
