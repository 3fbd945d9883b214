label: MNISTswitch
fallback: digits_switch
cost: 18
source:
  _target_: cgem_patching.datasets.mnist
stream:
  _target_: cgem_patching.datasets.relabeled
  old: [2, 4, 3, 5]
  new: [4, 2, 5, 3]
  initial: 20000
  change: 35000
  chunk: 700
  scale: ${profile.stream_scale}
phases: {adaptation: 15, finish: 15}
