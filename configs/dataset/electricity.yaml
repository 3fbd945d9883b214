label: Electricity
cost: 4
source:
  _target_: cgem_patching.datasets.electricity
stream:
  _target_: cgem_patching.datasets.in_order
  initial: 5000
  change: null
  chunk: 500
phases: {adaptation: 40, finish: 40}
