# Always with the quick profile.
defaults: [patching_table_2, _self_]

table: null
mirrors: 2
open: false
profile: quick
variant: [default, as_written]
