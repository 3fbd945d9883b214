label: Baseline
start: base
cost: 0.05
model:
  _target_: patching.Baseline
