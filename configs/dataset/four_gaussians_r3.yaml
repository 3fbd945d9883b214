label: r3
cost: 0.5
source: null
means: [[3, 0], [-3, 0], [0, 3], [0, -3]]
pools:
  _target_: cgem_patching.datasets.gaussians
  means: ${..means}
  rows: ${settings.gaussian_rows}
  share: ${settings.split}
  max_rows: ${profile.max_pool_rows}
design: ${profile.analytical}
