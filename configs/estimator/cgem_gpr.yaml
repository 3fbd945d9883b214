label: CGEM (gpr)
model:
  _target_: cgem.CGEM
  n_bins: ${settings.bins}
  regressor:
    _target_: sklearn.gaussian_process.GaussianProcessRegressor
    optimizer: null  # a fixed kernel, scikit-learn's default when the paper was written
