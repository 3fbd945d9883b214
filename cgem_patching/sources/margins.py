"""Rows that people add to a table, and that are no data: units below the header, and totals at the end."""

import re
from typing import Any

import pyarrow.compute as pc

from .cells import GAPS, filled, is_text, mask, texts

_UNIT = re.compile(r"[-–]|[(\[].{0,20}[)\]]|\D{1,12}[23]?")
_TOTAL = r"(?i)^((grand|sub) ?)?(totals?|sum|summe|gesamt):?$"
_LEAST_ROWS = 5


def has_units(columns: list[Any]) -> bool:
    """Whether the first row has a unit or a dash above each column of numbers, and nothing above the others."""
    n_units = 0
    for column in columns:
        first, *rest = texts(column[:21]).to_pylist()
        if first.lower() in GAPS - {"-", "–"}:
            continue
        digits = mask(pc.match_substring_regex(filled(texts(column[1:21])), r"^\W{0,2}\d"))
        if not (len(rest) >= _LEAST_ROWS and _UNIT.fullmatch(first) and (digits.all() or not first[0].isalnum())):
            return False
        n_units += bool(len(digits) and digits.all())
    return n_units > 0


def has_totals(columns: list[Any]) -> bool:
    """Whether the last row's only word is one such as Total, which its column has nowhere else."""
    if len(columns[0]) <= _LEAST_ROWS:
        return False
    words = [c for c in columns if is_text(c) and re.match(r"[^\W\d]", c[len(c) - 1].as_py() or "")]
    found = mask(pc.match_substring_regex(words[0][-1:], _TOTAL)) if len(words) == 1 else [False]
    return bool(found[0] and len(columns) > 1 and mask(pc.equal(words[0], words[0][len(words[0]) - 1])).sum() == 1)
