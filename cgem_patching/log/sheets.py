"""Small sheets of rows to be labeled in a spreadsheet, and reading them back.

A row's key holds its position and a digest of its cells, so it finds its row after the sheet was sorted, a
spreadsheet has reformatted the other cells, or the table has grown.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import UserError
from ..shorthands import Array
from ..sources.cells import as_stored, canonical, distinct, texts
from ..sources.readers import Source, read_table
from ..sources.sheet import Dialect, Piece, plain
from ..sources.streams import kind_of
from ..sources.writers import write
from ..sources.writers.text import inert
from .numbers import read_numbers
from .vectors import vector_length

KEY, CHANCE = "row_key", "chance"
_KEY = re.compile(r"r(\d{1,12})k([0-9a-f]{12})")
_ADDED = re.compile(rf"{KEY}|{CHANCE}|changed|patched(_.*)?")


def _comparable(text: str) -> str:
    """A fraction has the digits that it keeps in every format."""
    text = canonical(text)
    return f"{np.float32(text):.6g}" if re.fullmatch(r"-?\d*\.\d+(e[-+]?[012]?\d)?|-?\de-\d+", text) else text


def cell_digests(column: Any) -> Array:
    codes, cells = distinct(as_stored(column))
    return pd.util.hash_array(np.array(list(map(_comparable, cells)), object))[codes]


def _digests(piece: Piece, names: Iterable[str]) -> Array:
    total = np.zeros(len(piece), np.uint64)
    for name in sorted(names):
        total = pd.util.hash_array(total) + cell_digests(piece[name])
    return (pd.util.hash_array(total) >> np.uint64(16)).astype(np.int64)


def _identifying(piece: Piece, *others: str | None) -> set[str]:
    names = {plain(name) for name in piece.sheet.names if len(piece.sheet.positions(name)) == 1}
    return {name for name in names - set(map(plain, others)) if not _ADDED.fullmatch(name)}


def write_request(
    out: Path, table: Piece, rows: Array, target: str, chances: Array = None, chance: str | None = None
) -> None:
    """Write ``rows`` of a table, each with its key, an empty ``target``, and its chance if there are ``chances``.

    ``chance`` is the table's own column of those, if it has one. Only a sheet that is known to be unfilled is replaced.
    """
    if out.is_file() and out.stat().st_size:
        _check_unfilled(out, table, target)
    some, sheet = table.take(rows), table.sheet
    vectors = {plain(name) for name, column in zip(sheet.names, table.columns, strict=True) if vector_length(column)}
    digests = _digests(some, _identifying(table, target, chance) - vectors)
    columns = {KEY: pa.array([f"r{row}k{digest:012x}" for row, digest in zip(rows, digests, strict=True)], pa.string())}
    columns[target] = pa.nulls(len(rows), pa.string())
    columns |= {} if chances is None else {CHANCE: pa.array(chances, pa.float64())}
    taken = {*map(plain, columns), plain(chance), *vectors}
    columns |= {name: c for name, c in zip(sheet.names, some.columns, strict=True) if plain(name) not in taken}
    asked = replace(sheet, header=list(columns), schema=None, weight=None, attributes={}, is_json=False)
    if kind_of(out) in (".csv", ".tsv", ".txt", "") and sheet.separator:
        columns = {name: inert(column, asked) for name, column in columns.items()}
    write(out, asked, [], [(Piece(asked, list(columns.values()), some.places), [])])


def _check_unfilled(path: Path, table: Piece, target: str) -> None:
    """Labels may also stand above the header, in a further column, on another tab, or in a file that we cannot read."""
    unknown = UserError(f"{path} may hold labels, which would be lost; name another file, or delete it.")
    try:
        old = read_table(path, Dialect(encoding=table.sheet.dialect.encoding, skip_rows=0), [KEY, target])
    except UserError as error:
        raise unknown from error
    used = {plain(name) for name, c in zip(old.sheet.names, old.columns, strict=True) if any(texts(c).to_pylist())}
    if plain(target) in used:
        raise UserError(f"{path} holds labels, which would be lost; name another file.")
    keys = [_KEY.fullmatch(key) for key in texts(old[KEY]).to_pylist()]
    if old.sheet.n_tabs > 1 or None in keys:
        raise unknown
    further = used - {KEY, CHANCE, *map(plain, table.sheet.names)}
    if further and [int(key[2], 16) for key in filter(None, keys)] != _digests(old, _identifying(old, target)).tolist():
        raise unknown


def _read(source: Source, dialect: Dialect, target: str) -> Piece:
    """It has the table's encoding. The other flags say nothing of a sheet that a spreadsheet saved."""
    return read_table(source, Dialect(encoding=dialect.encoding), [KEY, target])


def with_labels(table: Piece, target: str, sheets: Sequence[Source], chance: str | None = None) -> Piece:
    """The table with the sheets' labels in ``target``, and their chances in ``chance`` (default: `CHANCE`).

    Either column is added if the table lacks it.
    """
    sheet, n_found, n_labels = table.sheet, 0, 0
    y = np.array(texts(table[target]).to_pylist() if sheet.positions(target) else [""] * len(table), object)
    pending = {"", *map(str, sheet.dialect.no_label)}
    chances, digests = np.full(len(table), np.nan), dict[Any, Array]()
    for source in sheets:
        asked = _read(source, sheet.dialect, target)
        labels = np.array(texts(asked[target]).to_pylist(), object)
        sheet.findings.count("sheet_unfinished", np.sum(labels == ""), sheet=str(asked.sheet.path))
        asked, labels = asked.take(np.flatnonzero(labels != "")), labels[labels != ""]
        rows = _rows(asked, table, target, chance, digests)
        sheet.findings.count("unmatched_labels", np.sum(rows < 0), sheet=str(asked.sheet.path), log=str(sheet.path))
        for i in np.flatnonzero(rows >= 0):
            if y[rows[i]] not in pending and canonical(y[rows[i]]).casefold() != canonical(labels[i]).casefold():
                why = f"contradicts the label {y[rows[i]]!r} that this row has already; mend one of them"
                raise asked.refusal(target, np.arange(len(asked)) == i, why)
            y[rows[i]] = labels[i]
        if asked.sheet.positions(CHANCE):
            chances[rows[rows >= 0]] = read_numbers(asked, [CHANCE])[CHANCE][rows >= 0]
        n_found, n_labels = n_found + np.sum(rows >= 0), n_labels + len(rows)
    if n_labels and not n_found:
        raise UserError(f"No labeled row of the --labels is in {sheet.path}; name the table that they were drawn from.")
    if not np.isnan(chances).all():
        name = chance or CHANCE
        known = read_numbers(table, [name])[name] if sheet.positions(name) else np.nan
        table = table.with_column(name, pa.array(np.where(np.isnan(chances), known, chances)))
    return table.with_column(target, pa.array(y, pa.string()))


def _rows(asked: Piece, table: Piece, target: str, chance: str | None, digests: dict[Any, Array]) -> Array:
    """Each asked row's position in the table, or -1."""
    keys = [_KEY.fullmatch(key.lower()) for key in texts(asked[KEY]).to_pylist()]
    if None in keys:
        raise asked.refusal(KEY, [key is None for key in keys], "is no key; leave that column as it was written")
    own, rows = _identifying(table, target, chance), np.full(len(asked), -1)
    at, wanted = (
        np.array([int(key[i], base) for key in filter(None, keys)], np.int64) for i, base in ((1, 10), (2, 16))
    )
    shared = own & _identifying(asked)
    for names in dict.fromkeys([frozenset(shared), frozenset(own)]):  # either may have gained or lost a column
        if (rows >= 0).any():
            break
        there = at.clip(max=len(table) - 1)
        rows = np.where((at == there) & (_digests(table.take(there), names) == wanted), at, -1)
        for i in np.flatnonzero(rows < 0):
            if names not in digests:
                digests[names] = _digests(table, names)
            if len(found := np.flatnonzero(digests[names] == wanted[i])) > 1:
                why = f"fits {len(found)} equal rows of {table.sheet.path}, which have moved; keep its rows in order"
                raise asked.refusal(KEY, np.arange(len(asked)) == i, why)
            rows[i] = found[0] if len(found) else -1
    _check_cells(asked.take(np.flatnonzero(rows >= 0)), table.take(rows[rows >= 0]), shared)
    return rows


def _check_cells(asked: Piece, found: Piece, names: set[str]) -> None:
    """A spreadsheet may respell cells. But if a column holds the right ones in the wrong rows, it was sorted alone."""
    for name in sorted(names):
        ours, theirs = cell_digests(found[name]), cell_digests(asked[name])
        if (moved := (ours != theirs) & np.isin(theirs, ours)).sum() > 1:
            raise asked.refusal(name, moved, f"is not of the row that its {KEY} names; sort all columns together")
