defaults: [patching, _self_]

label: Patching (rules)
cost: 2
model:
  regions: rules
