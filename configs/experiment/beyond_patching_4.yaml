defaults: [patching_table_4, _self_]

table: null
mirrors: 4
method: [adaptive, patching, retrain, awe, aue, ozaboost, baseline]
