defaults: [beyond_fresh_splits, _self_]

dataset: [wdbc, caltech101, voc2012, outdoor, celeba]
query: [random, uncertainty]
