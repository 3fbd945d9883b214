# Estimation error under drift.
protocol: estimation
table: 3
open: true
dataset: [drift]
classifier: [glvq, knn, rfc, svm]
query: [random]
estimator: [itt, cgem, curve, holdout]
measure: ["configram:${settings.bins}", confidence, reference, summary, sketch, size]
