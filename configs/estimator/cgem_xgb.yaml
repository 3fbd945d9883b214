label: CGEM (xgb)
requires: {module: xgboost, extra: xgboost}
model:
  _target_: cgem.CGEM
  n_bins: ${settings.bins}
  regressor:
    _target_: xgboost.XGBRegressor
    n_jobs: 1
