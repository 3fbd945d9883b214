label: 20NGR/T
cost: 5
source:
  _target_: cgem_patching.datasets.newsgroups
stream:
  _target_: cgem_patching.datasets.newsgroup_stream
  tops: [rec, talk]
  initial: 1600
  chunk: ${settings.newsgroup_chunk}
  n_words: 1000
phases:
  adaptation: null  # up to the Finish phase
  finish: ${settings.newsgroup_finish}
