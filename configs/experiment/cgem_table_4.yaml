# Estimation error on real data, with random queries.
protocol: estimation
table: 4
open: true
dataset: [wdbc, caltech101, voc2012, outdoor, celeba]
classifier: [glvq, knn, rfc, svm]
query: [random]
estimator: [cv, itt, cgem, curve, holdout]
measure: ["configram:10", "configram:${settings.bins}", "configram:50", "cv:${settings.folds}", confidence, reference, summary, sketch, size]
details: [curves]
