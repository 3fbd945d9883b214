defaults: [patching, _self_]

label: Patching (tree)
cost: 2
model:
  regions: tree
