label: ARF (30 trees)
cost: 3
requires: {module: capymoa, extra: peers, program: java}
model:
  _target_: cgem_patching.protocols.MoaLearner
  command: moa.classifiers.meta.AdaptiveRandomForest -s 30
