label: ITT
model:
  _target_: cgem.InterleavedTestTrain
  window: ${settings.itt_window}
