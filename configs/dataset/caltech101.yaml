label: CALTECH
cost: 30
source:
  _target_: cgem_patching.datasets.feature_file
  name: caltech101
  extractor: vgg19
  paper_rows: 8677  # of the full data set
pools:
  _target_: cgem_patching.datasets.split
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.real}
