parts: [cgem_table_1_bayes, cgem_table_1, cgem_table_2, cgem_table_3, cgem_table_4, cgem_table_5, cgem_table_6, cgem_table_7]
