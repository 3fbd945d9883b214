# The monitor on generated logs that break. Each run is made twice: with labels drawn evenly, and by `ask`.
axes: [dataset]
repetitions: ${experiment.repetitions}
source: null
run:
  _target_: cgem_patching.protocols.breaks.breaks
  versions: [2]  # raise with the monitor's
  seed: ${seed}
  scenario: ${dataset.scenario}
  n_runs: ${dataset.n_runs}  # in each repetition
  n_labels: 40
about:
  targets:
    covered: [0.65, 0.78, 0.85]  # in the first three periods of a break
    sure: 0.88
    class_sure: 0.85
    alerted: {noise: [0.7, 0.9], shift: [0.55, 0.85]}  # by the third period, and by the fifth
    missed: 0.1
    false_alerts: 0.1
    class_covered: 0.7
    one_period: 0.88
