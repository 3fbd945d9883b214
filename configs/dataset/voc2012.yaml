label: PASCALVOC2012
cost: 15
source:
  _target_: cgem_patching.datasets.feature_file
  name: voc2012
  extractor: vgg19
  paper_rows: 11540  # of the full data set
pools:
  _target_: cgem_patching.datasets.split
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.real}
