# Abrupt changes, after which the old rows mislead.
label: Alternating
cost: 2
source: null
stream:
  _target_: cgem_patching.datasets.alternating
  initial: 3500
  n_rows: 24500
  chunk: 500
phases: {adaptation: 20, finish: 20}
