label: DoC
model:
  _target_: cgem.DifferenceOfConfidences
