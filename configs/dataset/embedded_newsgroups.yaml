label: Newsgroups
source:
  _target_: cgem_patching.datasets.embedded.texts
  name: newsgroups
  n_train: 200  # rows that the frozen model learns
  n_rows: 2000
