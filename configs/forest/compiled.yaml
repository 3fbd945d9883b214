cgem:
  _target_: patching.trees.RandomForest
  n_estimators: ${profile.trees}
patching:
  _target_: patching.trees.RandomForest
  n_estimators: ${profile.trees}
  criterion: entropy
  max_features: log2+1
