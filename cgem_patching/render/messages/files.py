"""The findings of reading and writing files."""

MESSAGES = {
    "lone_quote": ("warning", "line {line} is the first with a lone quote mark, which is read as text."),
    "formula_escaped": (
        "note",
        "{n:,} cells got an apostrophe, so that a spreadsheet does not take their text for a formula.",
    ),
    "huge_values": ("note", "{n:,} infinite or huge values in column {column!r} count as missing."),
    "sheet_unfinished": ("note", "{n:,} rows of {sheet} have no label yet."),
    "unmatched_labels": ("warning", "{n:,} labeled rows of {sheet} are not in {log}."),
}
