label: CGEM+
model:
  _target_: cgem.CGEMPlus
