# A hard concept, of which only one part changes: the case that patching is meant for.
label: Waves
cost: 2
source: null
stream:
  _target_: cgem_patching.datasets.waves
  initial: 30000
  n_rows: 34000
  chunk: 100
phases: {adaptation: 20, finish: 20}
