label: r2
cost: 0.5
source: null
means: [[2, 0], [-2, 0], [0, 2], [0, -2]]
pools:
  _target_: cgem_patching.datasets.gaussians
  means: ${..means}
  rows: ${settings.gaussian_rows}
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.analytical}
