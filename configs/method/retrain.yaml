label: Retrain
start: empty  # the rows that Patching stores, and no others
cost: 0.7
model:
  _target_: patching.Retrain
  estimator: ${forest.patching}
  window: ${scenario.window}
  recency: ${settings.recency}
