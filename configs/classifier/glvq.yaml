label: GLVQ
cost: 0.6
model:
  _target_: cgem.GLVQ
  n_prototypes: 5
