defaults: [sea_linear, _self_]

label: SEA, steady
cost: 5
stream:
  thresholds: [8]
  changes: []
  noise: 0.1
  n_rows: 200000
phases: {adaptation: 20, finish: 20}
