label: CGEM+
version: 3
model:
  _target_: cgem.CGEMPlus
