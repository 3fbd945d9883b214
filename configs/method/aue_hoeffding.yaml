# The variant whose members keep learning.
label: AUE (Hoeffding)
model:
  _target_: patching.AUE
  estimator:
    _target_: patching.trees.HoeffdingTree
    max_features: sqrt
  n_estimators: ${profile.boosted_trees}
