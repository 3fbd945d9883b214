# Two classes, 86 % right. After 24 periods, labels are turned over at random, or the log-odds shift.
label: Break
source: null
n_runs: 10
scenario:
  name: break
  n_classes: 2
  size: 1000
  n_reference: 4
  failing: 0
  falls: [[noise, 0.1, 24, 5], [shift, 0.1, 24, 5], [noise, 0.03, 24, 5], [noise, 0.05, 24, 5], [noise, 0.2, 24, 5]]  # kind, size, first period, periods watched
