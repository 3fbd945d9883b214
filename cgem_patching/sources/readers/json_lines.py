"""JSON Lines: an object a line. The keys of nested objects become columns such as ``features.age``."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import UserError
from ...shorthands import Config
from ..cells import column_of
from ..sheet import CELLS_A_PIECE, MAX_COLUMNS, Dialect, Piece, Sheet
from ..streams import lines_of


def flat(record: Any, prefix: str = "") -> Config:
    cells: Config = {}
    for key, value in record.items():
        cells |= flat(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {f"{prefix}{key}": value}
    return cells


def _objects(path: Path, dialect: Dialect) -> Iterator[tuple[int, str, Config]]:
    for number, line in lines_of(path, dialect.encoding):
        if number > (dialect.skip_rows or 0):
            try:
                yield number, line, flat(json.loads(line))
            except (ValueError, AttributeError, RecursionError) as error:
                raise UserError(
                    f"{path}, line {number} is no whole JSON object. The format JSON Lines has one on each line."
                ) from error


def read(path: Path, dialect: Dialect, wanted: Sequence[str]) -> Sheet:
    keys: Config = {}
    for *_, cells in _objects(path, dialect):  # a key may first appear on the last line
        keys |= cells
        if len(keys) > MAX_COLUMNS:
            break
    if not keys:
        raise UserError(f"{path} is empty.")
    sheet = Sheet(path, list(keys), dialect, is_json=True)

    width = sum(len(cell) + 1 if isinstance(cell, list) else 2 for cell in keys.values())

    def pieces() -> Iterator[Piece]:
        objects = _objects(path, dialect)
        while block := list(islice(objects, max(1, CELLS_A_PIECE // width))):
            numbers, lines, rows = zip(*block, strict=True)
            cells = [[row.get(key) for row in rows] for key in keys]
            yield Piece(sheet, list(map(column_of, cells)), np.array(numbers), records=list(lines), cells=cells)

    sheet.pieces = pieces()
    return sheet
