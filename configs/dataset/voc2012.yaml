label: PASCALVOC2012
cost: 15
source:
  _target_: cgem_patching.datasets.feature_file
  name: voc2012
  extractor: vgg19
  paper_rows: 27450  # the objects, not marked difficult, of the full data set
  recorded_as: {paper_rows: 11540}  # in the keys of records, whose numbers it does not change
pools:
  _target_: cgem_patching.datasets.split
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.real}
