label: Digitsappear
source:
  _target_: cgem_patching.datasets.digits
stream:
  _target_: cgem_patching.datasets.appearing
  late: [3, 5, 7, 9]
  initial: 450
  absent_from: 797
  chunk: 25
phases: {adaptation: 15, finish: 15}
