"""The strata of a large log. All that a job counts or filters by is the same within one, so its counts stay exact."""

from dataclasses import dataclass
from typing import Any

import ibis
import numpy as np

from ...sources.engine.expressions import digest, number
from ...sources.engine.scans import Scan
from ..dates import as_dates
from ..outcomes import Clock
from ..periods import span_of
from ..roles import Roles
from ..sheets import CHANCE
from .joins import Joined
from .moments import DAY, on_the_clock, stretch, unix_ticks
from .plan import Plan, Unsampled

_BINS = 20  # of the score. Within one, a probability varies by 0.014, where it does by about 0.3 in all
_BLOCK = 2**16  # rows of a file that count as equally old
_HASHED = 32  # columns that tell rows apart, where there is no id


@dataclass
class Strata:
    """``table`` has the columns of ``cell``, ``pair`` and ``finer``; ``score`` is one more, if there is room for it."""

    table: Any
    cell: list[str]  # what gets its own share of the sample
    pair: list[str]  # the classes
    finer: list[str]
    score: list[str]


def strata_of(scan: Scan, table: Any, roles: Roles, plan: Plan, clock: Clock | None, joined: Joined | None) -> Strata:
    """``table`` is `with_outcome`, and has each row's ``turn``: its time if there is a ``clock``, else its place."""
    now = clock.now if clock else np.inf
    first, last, last_label = _ends(scan, table, joined) if clock else (0.0, 0.0, 0.0)
    table = joined.onto(table) if joined else table
    labeled, drawn, label_tick = table.label.notnull(), table.drawn, table.label_tick
    pair = {"label": table.label} | _columns(scan, table, "prediction", [roles.prediction])
    finer = {}
    if joined:
        labeled, drawn = labeled | table.joined.notnull(), drawn | table.joined_drawn.fill_null(False)
        pair |= {"joined": table.joined, "revised": table.revised, "outdated": label_tick > table.joined_tick}
        label_tick = ibis.coalesce(table.joined_tick, label_tick)
    scores = [number(scan.backend, table[scan.name(name)]) for name in roles.scores.values()]
    if roles.thresholded and scores:
        single = table[scan.name(*roles.scores.values())].type().is_float32()
        pair["over"] = scores[0] >= (float(np.float32(roles.threshold or 0)) if single else roles.threshold)
    if roles.default is not None and (name := scan.name(roles.chance)):  # it says which rows get the default
        chance = number(scan.backend, table[name])
        pair["let_through"] = (chance > 0).cast("int32") + (chance >= 1).cast("int32")
    if clock:  # the rows that end the log are strata of their own, so that the sample has the same `now`
        finer = {"newest": table.turn >= last, "oldest": table.turn <= first}
        if clock.maturity:
            moment = now if now < np.inf else max(last, last_label)
            finer |= {"pending": moment - table.turn < clock.maturity, "undated": label_tick.isnull()}
            finer |= {"newest_label": label_tick >= last_label}
    kind = labeled.cast("int32") + (labeled & drawn).cast("int32")
    if plan.newest:  # a missing label may be a class, and classes must be thinned alike
        kind, pair, scores = (ibis.greatest(kind, 1) if roles.matures else kind), {}, []
    cell = {"bucket": _bucket(scan, table, plan, clock, first, min(last, now)), "kind": kind}
    cell |= _columns(scan, table, "by", [*plan.by, roles.model_version])
    score = {"score": _score_bin(scan, table, scores)} if scores else {}
    keys = {name: value for part in (cell, pair, finer, score) for name, value in part.items()}
    table = table.select(*scan.names, "place", "turn", **keys, u=digest(scan.backend, _identity(scan, table, roles)))
    return Strata(table, list(cell), list(pair), list(finer), list(score))


def one_for_each_id(scan: Scan, table: Any, roles: Roles) -> Any:
    """Of an id's rows, the latest that has a label, or else the latest."""
    cells = digest(scan.backend, [table[name] for name in scan.names if not table[name].type().is_nested()])
    order = [key.desc() for key in (table.label.notnull(), table.turn, table.place, cells)]
    table = table.mutate(repeat=ibis.row_number().over(group_by=table[scan.name(roles.id)], order_by=order))
    return table.filter(table.repeat == 0).drop("repeat")


def _columns(scan: Scan, table: Any, prefix: str, names: list[str | None]) -> dict[str, Any]:
    return {f"{prefix}{i}": table[name] for i, name in enumerate(map(scan.name, names)) if name}


def _ends(scan: Scan, table: Any, joined: Joined | None) -> tuple[float, float, float]:
    """The first time, the last, and the last at which a label came."""
    ends = table.aggregate(
        first=table.turn.min(), last=table.turn.max(), label=table.label_tick.max(where=table.label.notnull())
    )
    first, last, label = scan.fetch(ends).to_pylist()[0].values()
    labels = [label, scan.value(joined.records.label_tick.max()) if joined else None]
    return first or 0.0, last or 0.0, max((each for each in labels if each is not None), default=first or 0.0)


def _identity(scan: Scan, table: Any, roles: Roles) -> list[Any]:
    """Never the label, so that a row stays in the sample when it gets one. By name, so that no order matters."""
    if roles.id:
        return [table[scan.name(roles.id)]]
    outcomes = set(map(scan.name, [roles.target, roles.chance, roles.label_time, CHANCE]))
    first = list(filter(None, map(scan.name, [roles.time, *roles.scores.values()])))
    by_name = [name for _, name in sorted(zip(scan.sheet.names, scan.names, strict=True))]
    names = [name for name in dict.fromkeys(first + by_name) if name not in outcomes]
    return [table[name] for name in names if not table[name].type().is_nested()][:_HASHED]


def _bucket(scan: Scan, table: Any, plan: Plan, clock: Clock | None, first: float, last: float) -> Any:
    if plan.newest:
        if clock and clock.dated and last - first > 60 * DAY:
            return (table.turn / DAY).floor()
        return ((table.turn - first) / (((last - first) / 256 or 1) if clock else _BLOCK)).floor()
    if plan.period is False:
        return table.turn.isnull()
    if name := scan.name("period" if plan.period is None else str(plan.period)):
        return table[name]
    if clock and not clock.dated and span_of(plan.period):
        if (moment := unix_ticks(table.turn, first, last)) is None:
            return table.turn
        days = np.ptp(np.asarray(as_dates(np.array([first, last])))) / np.timedelta64(1, "D")
    elif clock and clock.dated and (plan.period is not None or last - first > 4 * DAY):
        days, moment = (last - first) / DAY, on_the_clock(table.turn, clock.zone, first, last)
    else:
        moment, days = None, 0
    if moment is None or not (span := span_of(plan.period or "1D", days)):
        raise Unsampled("a sample needs --period to be a column, or a span such as 1D of a --time column of dates")
    return stretch(moment, *span)


def _score_bin(scan: Scan, table: Any, scores: list[Any]) -> Any:
    """Even bins for probabilities. Percentages and log-odds get coarser ones beyond."""
    top = ibis.greatest(*scores) if len(scores) > 1 else scores[0]
    return ibis.cases(
        ((top >= 0) & (top <= 1), top * _BINS),
        (top.abs() <= 10, top * 2 + 100),
        else_=ibis.least(top.abs(), 100) / 5 + 200,
    ).floor()
