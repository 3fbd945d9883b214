label: MNISTappear
fallback: digits_appear
cost: 18
source:
  _target_: cgem_patching.datasets.mnist
stream:
  _target_: cgem_patching.datasets.appearing
  late: [3, 5, 7, 9]
  initial: 20000
  absent_from: 35000
  chunk: 700
  scale: ${profile.stream_scale}
phases: {adaptation: 15, finish: 15}
