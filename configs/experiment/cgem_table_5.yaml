# Final accuracy, from the cells of Table 4.
defaults: [cgem_table_4, _self_]

table: 5
