# Your own file, for either protocol: dataset=file dataset.path=FILE dataset.target=COLUMN
label: ${.path}
path: ???
target: ???
source:
  _target_: cgem_patching.datasets.table_file
  path: ${..path}
  target: ${..target}
  ignore: []
  dialect: {separator: null, decimal: null, encoding: utf-8-sig, skip_rows: null, sheet: null}
pools:
  _target_: cgem_patching.datasets.split
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.real}
stream:
  _target_: cgem_patching.datasets.in_order
  initial: null  # a fifth of the rows
  change: null  # right after the initial rows
  chunk: null  # a hundredth of the rows
phases: {adaptation: 15, finish: 15}
