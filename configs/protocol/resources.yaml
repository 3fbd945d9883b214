axes: [dataset, classifier, query]
builder: pools
repetitions: 1
source: ${dataset.source}
run:
  _target_: cgem_patching.protocols.resources
  versions: [1, "${classifier.version}"]
  seed: ${seed}
  name: ${dataset.name}
  pools: ${dataset.pools}
  classifier: ${classifier.model}
  query: ${query.strategy}
  design:
    n_batches: ${dataset.design.n_batches}
    n_runs: ${dataset.design.n_runs}
    batch_size: ${settings.batch_size}
  estimators: null  # the experiment's, by label
about: {}
