label: ARF
cost: 30
requires: {module: capymoa, extra: peers, program: java}
model:
  _target_: cgem_patching.protocols.MoaLearner
  command: moa.classifiers.meta.AdaptiveRandomForest
  two_valued_bytes: true
