# Teaching while classes arrive. The lower goal serves features on which the estimate never reaches the first.
protocol: teaching
dataset: [outdoor]
classifier: [glvq]
query: [uncertainty]
n_batches: 300
goal: 0.8
first_classes: 10
new_classes: 5
variant:
  - default
  - {from: default, label: lower goal, set: {experiment: {goal: 0.6}}}
