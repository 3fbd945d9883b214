"""From a source, and any tables of labels, to a `Log`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import UserError
from ..shorthands import Array
from ..sources.readers import Source, read_table
from ..sources.sheet import Dialect, Piece
from .classes import Classes
from .joining import labels_by_id, labels_in, latest_rows, with_latest
from .log import Log
from .outcomes import Clock, Outcomes, known_then
from .roles import Roles
from .scores import Scores
from .sheets import CHANCE, KEY, with_labels
from .threshold import with_prediction


def sources_of(labels: Any) -> list[Source]:
    """One table may stand for a list of it."""
    return list(labels) if isinstance(labels, list | tuple) else [] if labels is None else [labels]


def read_log(
    source: Source,
    roles: Roles,
    dialect: Dialect | None,
    labels: Any = (),
    *,
    as_of: Any = None,
    wanted: Sequence[str] = (),
    classes: Classes | None = None,
    scoring: Scores | None = None,
    order_only: bool = False,
    unlabeled: bool = False,
) -> Log:
    """What was known ``as_of`` a moment, or all. ``wanted`` are further columns that must be there.

    With ``unlabeled``, the target's column need not be. The other arguments are those of `Log.of`.
    """
    sheets = sources_of(labels)
    optional = [roles.target, roles.chance, roles.label_time] if sheets else [roles.chance] * (classes is not None)
    optional += [roles.prediction] * roles.thresholded + [roles.target] * unlabeled
    table = given = read_table(source, dialect, [*(name for name in roles.names if name not in optional), *wanted])
    rows, clock, times, label_times = np.arange(len(table)), None, None, np.full(len(table), np.nan)
    tables = [_labels(each, roles, table) for each in sheets] if roles.id else []
    if keyed := [each for i, each in enumerate(sheets) if not tables or tables[i] is None]:
        table = with_labels(table, roles.target, keyed, roles.chance)
    if as_of is not None or roles.label_time or roles.matures:
        clock, times = Clock.of(table, roles, as_of)
        if roles.label_time and not any(each and each.sheet.positions(roles.label_time) for each in (table, *tables)):
            raise UserError(f"Neither {table.sheet.path} nor the --labels have the column {roles.label_time!r}.")
        if not len(rows := np.flatnonzero(times <= clock.now)):
            raise UserError(f"{table.sheet.path} has no row from before --as-of {as_of}.")
        table, times = table.take(rows), times[rows]
        table, label_times = known_then(table, roles, clock, times)
        if as_of is not None and not (roles.label_time or roles.matures):
            table.sheet.findings.add("labels_undated")
    if roles.id:
        kept, places = latest_rows(table, roles.id, times)
        found = [labels_in(table, roles, places, label_times)] if table.sheet.positions(roles.target) else []
        if times is not None:  # a label may be older than a repeat of its row
            first = np.full(len(kept), np.inf)
            np.minimum.at(first, places, times)
        table, rows = table.take(kept), rows[kept]
        found += [labels_by_id(table, each, roles, clock, None if times is None else first) for each in tables if each]
        times = None if times is None else times[kept]
        table, label_times = with_latest(table, roles, found) if found else (table, label_times[kept])
    roles = replace(roles, chance=roles.chance or CHANCE) if sheets else roles
    table = with_prediction(_with_target(table, roles.target), roles, classes or Classes())
    log = Log.of(table, roles, classes or Classes(), scoring, order_only)
    if clock and clock.maturity and times is not None:
        log.mature(_outcomes(clock, times, label_times).take(log.order))
    log.order, log.source = rows[log.order], given
    return log


def _labels(source: Source, roles: Roles, log: Piece) -> Piece | None:
    """None for a sheet that has keys and no ids. The log's flags for its form say nothing of another file."""
    dialect = Dialect(encoding=log.sheet.dialect.encoding, no_label=log.sheet.dialect.no_label)
    table = read_table(source, dialect, [roles.target])
    if table.sheet.positions(KEY) and not table.sheet.positions(str(roles.id)):
        return None
    table.sheet.position(str(roles.id))
    return table


def _with_target(table: Piece, target: str) -> Piece:
    return table if table.sheet.positions(target) else table.with_column(target, pa.nulls(len(table), pa.string()))


def _outcomes(clock: Clock, times: Array, label_times: Array) -> Outcomes:
    """By default, now is the latest time in the data."""
    now = clock.now if clock.now < np.inf else np.nanmax(label_times, initial=times.max())
    return Outcomes((now - times) / clock.maturity, np.maximum(label_times - times, 0) / clock.maturity)
