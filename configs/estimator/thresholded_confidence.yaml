label: ATC
model:
  _target_: cgem.ThresholdedConfidence
