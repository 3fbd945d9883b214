# Final accuracy, from the cells of Table 6.
defaults: [cgem_table_6, _self_]

table: 7
