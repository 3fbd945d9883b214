# Estimation error on real data, with uncertainty sampling.
defaults: [cgem_table_4, _self_]

table: 6
query: [uncertainty]
