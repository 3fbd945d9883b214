"""From configs to cells to records."""
