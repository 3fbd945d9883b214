label: MNISTmerge
fallback: digits_merge
cost: 18
source:
  _target_: cgem_patching.datasets.mnist
stream:
  _target_: cgem_patching.datasets.relabeled
  old: [4, 5, 7]
  new: [9, 9, 9]
  initial: 20000
  change: 35000
  chunk: 700
  scale: ${profile.stream_scale}
phases: {adaptation: 15, finish: 15}
