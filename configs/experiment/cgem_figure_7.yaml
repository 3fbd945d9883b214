# Folds of CV, and windows of ITT.
protocol: estimation
dataset: [outdoor]
classifier: [glvq]
query: [random]
measure: []
estimator:
  - cgem
  - {from: cv, label: CV 2, model: {n_folds: 2}}
  - {from: cv, label: CV 3, model: {n_folds: 3}}
  - {from: cv, label: CV 5, model: {n_folds: 5}}
  - {from: cv, label: CV 10, model: {n_folds: 10}}
  - {from: cv, label: CV 20, model: {n_folds: 20}}
  - {from: itt, label: ITT 5, model: {window: 5}}
  - {from: itt, label: ITT 10, model: {window: 10}}
  - {from: itt, label: ITT 20, model: {window: 20}}
  - {from: itt, label: ITT 30, model: {window: 30}}
  - {from: itt, label: ITT 50, model: {window: 50}}
  - {from: itt, label: ITT 75, model: {window: 75}}
  - {from: itt, label: ITT 100, model: {window: 100}}
  - {from: itt, label: ITT 150, model: {window: 150}}
