label: AUE
cost: 0.25
model:
  _target_: patching.AUE
  estimator: ${forest.patching}
  n_estimators: ${settings.members}
