# The 36 drifting sets, and one without drift, as one family: the runs on S serve them all.
label: Drifting Gaussians
cost: 6
source: null
pools:
  _target_: cgem_patching.datasets.drifting_gaussians
  base:
    means: [[0, 0], [3, 0]]
    deviations: [[1, 1], [1, 1]]
    counts: [500, 500]
  drifts:
    size_both: {means: [[0, 0], [7, 0]], deviations: [[2, 2], [2, 2]]}
    size_one: {means: [[0, 0], [5, 0]], deviations: [[1, 1], [2, 2]]}
    samples_both: {counts: [2500, 2500]}
    samples_one: {counts: [2500, 500]}
    move: {means: [[0, 0], [-7, 0]]}
    squeeze: {deviations: [[1, 1], [3, 1]]}
  intensities: [1, 2, 3, 4, 5, 6]
  max_rows: ${profile.max_pool_rows}
design: ${profile.analytical}
