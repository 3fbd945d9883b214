defaults: [patching, _self_]

label: Patching (clusters)
cost: 2
model:
  regions: clusters
