label: OUTDOOR
cost: 3
source:
  _target_: cgem_patching.datasets.feature_file
  name: outdoor
  extractor: vgg19
  paper_rows: 4000  # of the full data set
pools:
  _target_: cgem_patching.datasets.split
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.real}
