label: MNISTflip
fallback: digits_flip
cost: 45
source:
  _target_: cgem_patching.datasets.mnist
stream:
  _target_: cgem_patching.datasets.flipped
  initial: 20000
  chunk: 700
  scale: ${profile.stream_scale}
phases: {adaptation: 15, finish: 21}
