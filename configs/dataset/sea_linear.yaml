label: SEAlin
cost: 20
source: null
stream:
  _target_: cgem_patching.datasets.sea
  multiplicative: false
  thresholds: [9.5, 7, 5]
  changes: [200000, 300000]
  noise: ${settings.sea_noise}
  n_rows: 500000
  initial: 100000
  chunk: 2500
  scale: ${profile.stream_scale}
phases: {adaptation: 80, finish: 40}
