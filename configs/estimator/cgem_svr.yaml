label: CGEM (svr)
model:
  _target_: cgem.CGEM
  n_bins: ${settings.bins}
  regressor:
    _target_: sklearn.svm.SVR
