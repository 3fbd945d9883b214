label: CV
model:
  _target_: cgem.CrossValidation
  n_folds: ${settings.folds}
