label: CBPE
model:
  _target_: cgem.CalibratedConfidence
