# §5.4, measured.
protocol: resources
dataset: [wdbc, outdoor]
classifier: [glvq]
query: [random]
estimator: [cv, itt, cgem, curve, holdout, cgem_plus]
