# Final accuracy on Four Gaussians, from the cells of Table 2.
defaults: [cgem_table_2, _self_]

table: 1
