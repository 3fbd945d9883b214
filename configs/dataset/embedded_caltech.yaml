label: Caltech
source:
  _target_: cgem_patching.datasets.embedded.images
  name: caltech101
  n_train: 600  # rows that the frozen model learns
  n_rows: 2000
