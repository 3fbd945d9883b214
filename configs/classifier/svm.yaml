label: SVM
model:
  _target_: cgem.SVM
  C: 1.0
