# Always with the quick profile.
defaults: [patching_table_3, _self_]

table: null
mirrors: 3
open: false
profile: quick
variant: [default, as_written]
