# The share of the rows that is S.
protocol: estimation
dataset: [outdoor]
classifier: [glvq]
query: [random]
measure: []
estimator: [cv, itt, cgem]
variant:
  - {from: default, label: "0.0125", set: {settings: {split: 0.0125}}}
  - {from: default, label: "0.025", set: {settings: {split: 0.025}}}
  - {from: default, label: "0.0625", set: {settings: {split: 0.0625}}}
  - {from: default, label: "0.1", set: {settings: {split: 0.1}}}
  - {from: default, label: "0.25", set: {settings: {split: 0.25}}}
  - {from: default, label: "0.5", set: {settings: {split: 0.5}}}
  - {from: default, label: "0.75", set: {settings: {split: 0.75}}}
  - {from: default, label: "0.9", set: {settings: {split: 0.9}}}
