cgem:
  _target_: cgem_patching.protocols.SklearnForest
  n_estimators: ${profile.trees}
patching:
  _target_: cgem_patching.protocols.SklearnForest
  n_estimators: ${profile.trees}
  criterion: entropy
  max_features: log2+1
