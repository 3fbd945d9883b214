label: AWE
cost: 0.25
model:
  _target_: patching.AWE
  estimator: ${forest.patching}
  n_estimators: ${settings.members}
