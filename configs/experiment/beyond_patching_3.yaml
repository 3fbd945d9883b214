defaults: [patching_table_3, _self_]

table: null
mirrors: 3
method: [adaptive, patching, retrain, awe, aue, ozaboost, baseline]
