label: SRP (10 trees)
cost: 3
requires: {module: capymoa, extra: peers, program: java}
model:
  _target_: cgem_patching.protocols.MoaLearner
  command: moa.classifiers.meta.StreamingRandomPatches -s 10
