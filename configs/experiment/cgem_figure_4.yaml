# Six regressors on the traces of Table 4.
defaults: [cgem_table_4, _self_]

table: null
open: false
estimator: [cgem_mlp, {from: cgem, label: CGEM (nnr)}, cgem_ridge, cgem_xgb, cgem_gpr, cgem_svr]
details: [training]
