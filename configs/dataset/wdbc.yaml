label: WDBC
source:
  _target_: cgem_patching.datasets.breast_cancer
pools:
  _target_: cgem_patching.datasets.split
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.real}
