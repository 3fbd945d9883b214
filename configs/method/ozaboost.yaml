label: OzaBoost
cost: 0.8
model:
  _target_: patching.OzaBoost
  n_estimators: ${profile.boosted_trees}
