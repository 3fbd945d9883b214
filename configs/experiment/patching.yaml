parts: [patching_table_2, patching_table_3, patching_table_4]
