label: Curve
model:
  _target_: cgem.Curve
