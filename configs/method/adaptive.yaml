label: Adaptive
version: 2
start: base
cost: 0.4
model:
  _target_: patching.AdaptivePatchingClassifier
