label: CGEM+
version: 2
model:
  _target_: cgem.CGEMPlus
