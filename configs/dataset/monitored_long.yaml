# A long steady log, and a fall of five points after 60 of its periods, or after 200.
label: Long log
source: null
n_runs: 5
scenario:
  name: long
  n_classes: 2
  size: 500
  n_reference: 4
  failing: 0
  falls: [[steady, 0, 4, 100], [noise, 0.05, 60, 20], [noise, 0.05, 200, 20]]  # kind, size, first period, periods watched
