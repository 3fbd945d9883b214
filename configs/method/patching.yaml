label: Patching
start: base
model:
  _target_: patching.PatchingClassifier
  regions: ${forest.patching}
  patch: ${forest.patching}
  window: ${scenario.window}
  recency: ${settings.recency}
  base_as_feature: ${settings.base_as_feature}
  min_patch_rows: ${settings.min_patch_rows}
