label: Digitsflip
source:
  _target_: cgem_patching.datasets.digits
stream:
  _target_: cgem_patching.datasets.flipped
  initial: 450
  chunk: 25
phases: {adaptation: 15, finish: 15}
