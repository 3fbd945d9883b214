# Rows that depend on their predecessors, so that errors come in bursts.
label: Sensors
cost: 2
source: null
stream:
  _target_: cgem_patching.datasets.sensors
  initial: 4000
  n_rows: 22000
  chunk: 300
phases: {adaptation: 20, finish: 20}
