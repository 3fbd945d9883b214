label: CGEM (mlp)
model:
  _target_: cgem.CGEM
  n_bins: ${settings.bins}
  regressor:
    _target_: sklearn.neural_network.MLPRegressor
