# A log of one period, with no scores, overconfident ones, or calibrated ones.
label: One period
source: null
n_runs: 20
scenario:
  name: once
  n_classes: 2
  size: 1000
  n_reference: 0
  failing: 0
  falls: []
