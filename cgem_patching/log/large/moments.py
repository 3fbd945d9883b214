"""A column of times in an engine, as the ticks of `Clock`; and the stretch of the calendar that a row is in."""

from typing import Any

import ibis
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...sources.cells import is_gap, texts
from ...sources.engine.expressions import microseconds, number, shipped
from ...sources.engine.scans import Scan
from ...sources.sheet import Piece, Sheet
from ..dates import as_dates
from ..outcomes import ticks
from ..times import read_times
from .plan import Unsampled

DAY = 86_400e6
_ISO = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?$"
_NUMBER = r"^-?\d+(\.\d+)?(e[-+]?\d+)?$"
_MOST_SPELLINGS = 1_000_000  # a year has half as many minutes


def with_ticks(scan: Scan, table: Any, column: str, out: str) -> tuple[Any, Piece]:
    """The table with a column ``out``, and some of the times as they are written. Our reader says what they mean."""
    name = scan.name(column)
    value, backend = table[name], scan.backend
    some = _times(scan, column, table.filter(value.notnull()).select(name).limit(1000))
    text = texts(some[column])
    if value.type().is_temporal() or (len(text) and pc.all(pc.match_substring_regex(text, _ISO)).as_py()):
        return table.mutate(
            **{out: microseconds(backend, value.strip().nullif("") if _is_text(value) else value)}
        ), some
    if len(text) and pc.all(pc.match_substring_regex(text, _NUMBER)).as_py():
        return table.mutate(**{out: number(backend, value)}), some
    some = _times(scan, column, table.select(name).distinct().limit(_MOST_SPELLINGS))
    if len(some) >= _MOST_SPELLINGS - 10:
        raise Unsampled(f"the engine cannot read the times in {column!r}; keep them as timestamps, or as 2024-01-31")
    if not len(some):
        return table.mutate(**{out: ibis.null("float64")}), some
    known = shipped(backend, {"spelled": some[column], out: ticks(read_times(some, column))})
    return table.left_join(known, value == known.spelled).select(*table.columns, out), some


def _is_text(value: Any) -> bool:
    return bool(value.type().is_string())


def _times(scan: Scan, column: str, query: Any) -> Piece:
    cells = scan.fetch(query).column(0).cast(scan.schema[scan.sheet.position(column)].type)
    cells = cells.filter(pc.invert(is_gap(texts(cells))))
    sheet = Sheet(scan.sheet.path, [column], scan.sheet.dialect, separator=scan.sheet.separator)
    return Piece(sheet, [cells], np.zeros(len(cells), int), "a row")


def unix_ticks(numbers: Any, first: float, last: float) -> Any:
    """Numbers that count time in some unit, as ticks; None for others, such as 20240305."""
    some = np.linspace(first, last, 9)
    if (dates := as_dates(some)) is not None and not np.isnat(dates).any():
        for unit in (1e6, 1e3, 1, 1e-3, DAY):
            if np.ptp(origins := ticks(dates) - some * unit) <= 1e6 and last > first:
                return numbers * unit + float(np.round(origins[0] / DAY) * DAY)
    return None


def on_the_clock(moment: Any, zone: str | None, first: float, last: float) -> Any:
    """Ticks in UTC as those of the zone's clocks, whose changes fall on half hours."""
    if zone in (None, "UTC"):
        return moment
    step = DAY / 48
    grid = np.arange(np.clip(first, 0, 47_000 * DAY) // step, np.clip(last, 0, 47_000 * DAY) // step + 1) * step
    utc = pd.DatetimeIndex(grid.astype(np.int64).astype("datetime64[us]"), tz="UTC")
    offsets = ticks(utc.tz_convert(zone).tz_localize(None).to_numpy()) - grid
    changes = [(moment < float(grid[i + 1]), float(offsets[i])) for i in np.flatnonzero(np.diff(offsets))]
    return moment + (ibis.cases(*changes, else_=float(offsets[-1])) if changes else float(offsets[-1]))


def stretch(local: Any, count: int, unit: str, length: int) -> Any:
    """A number for a stretch that lies within one period: the period itself, a week, or a day."""
    if unit in "smh":
        return (local / (count * {"s": 1e6, "m": 60e6, "h": 3600e6}[unit])).floor()
    return ((local - 4 * DAY) / (7 * DAY)).floor() if (unit, length) == ("D", 7) else (local / DAY).floor()
