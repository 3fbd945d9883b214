defaults: [cgem_table_1, _self_]

open: false
classifier: [obc]
estimator: []
measure: []
details: []
