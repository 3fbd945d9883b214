# Adaptive patching beside each method listed.
axes: [scenario, dataset, method]
builder: stream
repetitions: ${profile.extras.update_cost}
source: ${dataset.source}
run:
  _target_: cgem_patching.protocols.update_costs
  versions: [1, "${method.version}"]  # raise the first with adaptive's
  seed: ${seed}
  name: ${dataset.name}
  stream: ${dataset.stream}
  base: ${forest.patching}
  methods:
    ours: {_target_: patching.AdaptivePatchingClassifier}
    theirs: ${method.model}
about: {}
