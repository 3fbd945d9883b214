label: RotHyp
cost: 55
source: null
stream:
  _target_: cgem_patching.datasets.hyperplane
  n_features: 10
  n_drifting: 5
  step: 0.01
  reversal: 0.1
  noise: 0.05
  n_rows: 500000
  initial: 100000
  chunk: 5000
  scale: ${profile.stream_scale}
phases: {adaptation: 20, finish: 10}
