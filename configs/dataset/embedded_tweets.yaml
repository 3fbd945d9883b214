label: Tweets
source:
  _target_: cgem_patching.datasets.embedded.texts
  name: airline_tweets
  n_train: 300  # rows that the frozen model learns
  n_rows: 2000
