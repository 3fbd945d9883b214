defaults: [patching_table_2, _self_]

table: null
mirrors: 2
method: [adaptive, patching, retrain, awe, aue, ozaboost, baseline]
