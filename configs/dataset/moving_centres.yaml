# Gradual drift of a concept that no line describes.
label: MovingCentres
cost: 2
source: null
stream:
  _target_: cgem_patching.datasets.moving_centres
  initial: 4000
  n_rows: 25000
  chunk: 500
phases: {adaptation: 20, finish: 20}
