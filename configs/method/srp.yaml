label: SRP
cost: 3
requires: {module: capymoa, extra: peers}
model:
  _target_: cgem_patching.protocols.MoaLearner
  command: moa.classifiers.meta.StreamingRandomPatches -s 10
