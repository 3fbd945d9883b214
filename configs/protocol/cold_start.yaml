# Labeling from nothing. The targets, their measures and the sets aside were fixed before ColdStart was designed.
axes: [dataset, classifier]
repetitions: ${experiment.repetitions}
source: ${dataset.source}
run:
  _target_: cgem_patching.protocols.cold_start.sessions
  versions: ["${experiment.version}", "${classifier.version}"]
  seed: ${seed}
  name: ${dataset.label}
  job: {_target_: cgem_patching.datasets.unlabeled.job, pool: 3000, new: 5000}
  classifier: ${classifier.model}
  methods: ${experiment.methods}
  batch_size: 20
  n_labels: ${oc.select:profile.cold_start.n_labels,400}
  holdout: 100
  looks: ${experiment.looks}
about:
  set_aside: [hotel_bookings, newsgroups, PASCALVOC2012]
  # The truth is the accuracy on rows outside the pool. Each method spends the same number of labels.
  scored: [100, 400]  # labels, for errors and intervals. The holdout's error counts once its classifier has labels
  compared: [160, 400]  # labels, for the classifiers' accuracy: below that, the holdout leaves next to none to learn
  # Goals are these distances from the mean true accuracy of both methods' classifiers at 400 labels. Those below 0
  # can be reached. A session that never stops has spent 400 labels.
  goals: [-0.08, -0.05, -0.03, -0.01, 0.01]
  targets:
    error: 0.85  # mean absolute error over the holdout's, as a geometric mean over data sets and classifiers
    error_goal: 0.6
    gain: 1.5  # points of accuracy
    coverage: [0.85, 0.95]
    width: 1  # over that of the holdout's Wilson interval, as a geometric mean
    false_stops: 0.05  # it was 0.1 until the stop rule was widened, for which the sets aside had been seen
    stop_coverage: 0.85  # of the interval that is shown in the round of the stop
    labels: 1  # over those spent with the holdout's lower bound
