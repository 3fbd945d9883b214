# Only for generated data, whose means are known.
label: OBC
cost: 0.3
model:
  _target_: cgem.OptimalBayes
  means: ${dataset.means}
