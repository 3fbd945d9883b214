label: KNN
cost: 0.6
model:
  _target_: cgem.KNN
  n_neighbors: 5
