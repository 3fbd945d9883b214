label: Digitsswitch
source:
  _target_: cgem_patching.datasets.digits
stream:
  _target_: cgem_patching.datasets.relabeled
  old: [2, 4, 3, 5]
  new: [4, 2, 5, 3]
  initial: 450
  change: 797
  chunk: 25
phases: {adaptation: 15, finish: 15}
