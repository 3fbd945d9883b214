# Always with the quick profile.
defaults: [patching_table_4, _self_]

table: null
mirrors: 4
open: false
profile: quick
variant: [default, as_written]
