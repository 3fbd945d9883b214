# Bookings with the day on which each outcome became known. It serves the protocols for late outcomes alone.
label: hotel_outcomes
set_aside: false
source:
  _target_: cgem_patching.datasets.real_table
  name: hotel_outcomes
log: ${real_log}
