label: CBPE (NannyML's)
version: 2
model:
  _target_: cgem_patching.protocols.CBPE
