label: CGEM (ridge)
model:
  _target_: cgem.CGEM
  n_bins: ${settings.bins}
  regressor:
    _target_: sklearn.linear_model.Ridge
