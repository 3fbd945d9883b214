"""Cells as times."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import UserError
from ..shorthands import Array
from ..sources.cells import filled, is_gap, is_text, mask, texts
from ..sources.sheet import Piece
from .numbers import read_numbers

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?",
    rf"\d\d?\.?[- ]{_MONTH}[- ]\d+",
    rf"{_MONTH} \d\d?,? \d+",
)
_DATE = re.compile(rf"(?i)(\w+, )?({'|'.join(_DAYS)})([ T,].*)?")


def are_dates(text: Any) -> bool:
    some = filled(text[:20_000])[:200].to_pylist()
    return bool(some) and sum(bool(_DATE.fullmatch(value)) for value in some) >= 0.9 * len(some)


def read_times(piece: Piece, name: str, order_only: bool = False) -> Array:
    """Dates as datetime64 in UTC (one without a zone counts as UTC), or numbers as floats. No cell may be empty.

    Dates such as 01/02/2024 are refused if both readings fit: with ``order_only``, only if they differ in order.
    """
    column = piece[name]
    typed = pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)
    text: Any = None if typed else texts(column)
    if (empty := mask(column.is_null() if typed else is_gap(text))).any():
        raise piece.refusal(name, empty, "is no time; fill it in, or do without this column")
    if typed:
        return _in_utc(pd.to_datetime(column.to_pandas(), utc=True))
    if not are_dates(text) and not re.fullmatch(r"\d{4}-\d\d", text[0].as_py()):
        if np.isnan(numbers := read_numbers(piece, [name])[name]).any():
            raise piece.refusal(name, np.isnan(numbers), "is no time; mend it")
        return numbers
    cells, readings, unread = text.to_pandas(), [], []
    year_first = bool(re.match(r"\d{4}", cells[0]))
    for format in ("ISO8601", None, "mixed"):
        for dayfirst in [False] if year_first or format == "ISO8601" else [True, False]:
            with warnings.catch_warnings(action="ignore"):
                times = pd.to_datetime(cells, errors="coerce", utc=True, format=format, dayfirst=dayfirst)
            unread.append(times.isna().to_numpy())
            readings += [] if unread[-1].any() else [_in_utc(times)]
        if readings:
            break
    else:
        raise piece.refusal(name, min(unread, key=np.sum), "is no date like the others; write it as 2024-01-31")
    first, last = (pd.Series(times).rank().to_numpy() if order_only else times for times in (readings[0], readings[-1]))
    if (first != last).any():
        raise piece.refusal(name, first != last, "is ambiguous, as day or month may be first; write it as 2024-01-31")
    return readings[0]


def _in_utc(times: pd.Series) -> Array:
    return times.dt.tz_localize(None).to_numpy("datetime64[us]")


def running_backwards(piece: Piece) -> list[str]:
    """The columns of dates, or of numbers named as times, that go from new to old while none goes forwards."""
    trends = {}
    some = piece.take(np.unique(np.linspace(0, len(piece) - 1, 500, dtype=int)))
    for name, column in zip(piece.sheet.names, some.columns, strict=True):
        named = re.search(r"(?i)timestamp|^(time|date|ts|epoch|day|week)$|_(at|ts|date)$", name)
        if named or ((is_text(column) or pa.types.is_temporal(column.type)) and are_dates(texts(column))):
            with suppress(UserError):
                times = read_times(some.take(np.flatnonzero(~mask(is_gap(texts(column))))), name, order_only=True)
                up, down = np.sum(times[1:] > times[:-1]), np.sum(times[1:] < times[:-1])
                trends[name] = (up - down) / (up + down + 1e-9) * (up + down > 2)
    return [] if max(trends.values(), default=1) > 0.8 else [name for name, trend in trends.items() if trend < -0.8]
