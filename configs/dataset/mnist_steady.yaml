label: MNIST, steady
cost: 8
source:
  _target_: cgem_patching.datasets.mnist
stream:
  _target_: cgem_patching.datasets.steady
  noise: 0.1
  initial: 20000
  n_rows: 41000
  chunk: 700
  scale: ${profile.stream_scale}
phases: {adaptation: 15, finish: 15}
