label: AC
model:
  _target_: cgem.AverageConfidence
