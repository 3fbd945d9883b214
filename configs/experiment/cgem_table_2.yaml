# Estimation error on Four Gaussians.
protocol: estimation
table: 2
open: true
dataset: [four_gaussians_r4, four_gaussians_r3, four_gaussians_r2, four_gaussians_r1]
classifier: [glvq, knn, rfc, svm]
query: [random]
estimator: [cv, itt, cgem, curve, holdout]
measure: ["configram:10", "configram:${settings.bins}", "configram:50", "cv:${settings.folds}", confidence, reference, summary, sketch, size]
details: [configrams]
