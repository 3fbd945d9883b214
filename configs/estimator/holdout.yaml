label: Holdout
model:
  _target_: cgem.Holdout
