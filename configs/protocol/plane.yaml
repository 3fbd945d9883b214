axes: [scenario, method]
repetitions: 1
source: null
run:
  _target_: cgem_patching.protocols.regions_in_the_plane
  versions: [1, "${method.version}"]
  seed: ${seed}
  base: ${forest.patching}
  method: ${method.model}
  n_rows: 600
about: {}
