# Patching real logs. Each period is answered before any of its labels is learned; the reference periods are not scored.
axes: [dataset]
builder: log
repetitions: ${experiment.repetitions}
source: ${dataset.source}
run:
  _target_: cgem_patching.protocols.log_patching.answers
  versions: [1]
  seed: ${seed}
  log: ${dataset.log}
  learner: ${experiment.learner}
  text: ${oc.select:experiment.text,null}
about:
  set_aside: ${dataset.set_aside}
  # In points. "The best" is, for each log, the best of the deployed model and of retraining on all rows, on the last
  # four periods and on the last one. A patch is judged as the product runs it, with its guards.
  targets:
    mean_accuracy: 0  # above the mean of the best
    mean_accuracy_goal: 1
    behind_best: {points: 0.5, logs: 1}
    below_deployed: {points: 0.5, logs: 0}
    mean_f1: 0  # macro F1, above that of retraining on all rows with thresholds tuned for it
    megabytes: 10  # of a saved patch with its five versions, at the log's end
    cpu: 1  # summed over the logs, over that of retraining on all rows
