label: CGEM
model:
  _target_: cgem.CGEM
  n_bins: ${settings.bins}
  regressor:
    _target_: sklearn.neighbors.KNeighborsRegressor
    n_neighbors: ${settings.neighbours}
