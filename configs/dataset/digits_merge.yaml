label: Digitsmerge
source:
  _target_: cgem_patching.datasets.digits
stream:
  _target_: cgem_patching.datasets.relabeled
  old: [4, 5, 7]
  new: [9, 9, 9]
  initial: 450
  change: 797
  chunk: 25
phases: {adaptation: 15, finish: 15}
