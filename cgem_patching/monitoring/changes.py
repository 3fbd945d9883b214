"""What has changed since the reference, as far as that needs no labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cgem.monitoring import shifts

from ..findings import Findings
from ..shorthands import Array
from .timeline import SCORE, Timeline

COLUMNS = ["period", "column", "distance", "direction", "value", "before", "after"]
_FACTOR, _POINTS = 1.5, 0.1  # a class's share has moved if it changes by this factor, or by this much
_LUCKY = 1e-4  # for a period: one false finding in a hundred periods, on one log in a hundred


def shifted(timeline: Timeline) -> pd.DataFrame:
    """See `Watch.shifted`. Of a vector, only the number that moved most is named."""
    features, n, rows = timeline.with_answers(scores=True), timeline.n_reference, list[tuple[Any, ...]]()
    if n:
        sample, sizes = _evened(timeline)
        X, starts, own = features.X[sample], np.r_[0, sizes.cumsum()], len(timeline.features.names)
        found = shifts(X, sizes, n, features.levels)
        found[:, own] = 0
        moved = moved_shares(timeline)
        for t in np.flatnonzero(found.any(axis=1) | moved.any(axis=1)):
            each: dict[Any, tuple[Any, ...]] = {}
            for j in np.argsort(-found[t], kind="stable")[: np.count_nonzero(found[t])]:
                change = _direction(X[: starts[n], j], X[starts[t] : starts[t + 1], j], features.levels.get(j))
                each.setdefault(timeline.sources.get(features.names[j], j), (features.names[j], found[t, j], *change))
            if moved[t].any():
                before, after = _shares(timeline)[0], _shares(timeline)[1][t]
                k = np.argmax(np.where(moved[t], after - before + 2, 0))
                change = "up" if after[k] > before[k] else "down", timeline.classes[k], before[k], after[k]
                each[own] = (features.names[own], np.abs(after - before).sum() / 2, *change)
            rows += [(timeline.periods.names[t], *row) for row in sorted(each.values(), key=lambda row: -row[1])]
    return pd.DataFrame(rows, columns=COLUMNS)


def add_findings(timeline: Timeline, findings: Findings) -> None:
    """Of the latest period; or of the one before, if the latest has only just begun."""
    sizes, n = timeline.count(), timeline.n_reference
    t = len(sizes) - 1 - int(len(sizes) - 1 > n and sizes[-1] < sizes[-2] / 4)
    if not n or t < n or not sizes[t]:
        return
    moved, (before, after), period = moved_shares(timeline), _shares(timeline), timeline.periods.names[t]
    order = np.argsort(-np.abs(np.log((after[t] + 1e-4) / (before + 1e-4))), kind="stable")
    for k in order[moved[t][order]][: 1 if len(timeline.classes) <= 2 else 3]:
        since = timeline.periods.names[int(np.flatnonzero(~moved[:t, k]).max()) + 1]
        shares = {"before": float(before[k]), "after": float(after[t, k]), "period": period, "since": since}
        direction = "up" if after[t, k] > before[k] else "down"
        findings.add("prediction_share_moved", label=timeline.classes[k], direction=direction, **shares)
    if timeline.scores is not None:
        sample = _evened(timeline)[0]
        parts = [sample[timeline.period[sample] < n], sample[timeline.period[sample] == t]]
        views = {SCORE: timeline.scores[np.arange(len(timeline.y)), timeline.prediction]}
        if len(timeline.classes) == 2:
            k = int(np.argmin(before))
            views = {f"score of {timeline.classes[k]!r}": timeline.scores[:, k]} | views
        X = np.column_stack(list(views.values()))
        distance = shifts(X[np.concatenate(parts)], list(map(len, parts)), 1)[1]
        if distance.any():
            j = int(np.argmax(distance))
            direction, _, old, new = _direction(X[parts[0], j], X[parts[1], j], None)
            change = {"direction": direction, "before": old, "after": new, "distance": float(distance[j])}
            findings.add("scores_moved", score=list(views)[j], period=period, **change)


def moved_shares(timeline: Timeline) -> Array:
    """For each period and class, whether its share of the predictions is unlike the reference's, beyond luck."""
    (before, after), sizes, n = _shares(timeline), timeline.sizes[:, None], timeline.n_reference
    gap = 2 * np.abs(np.arcsin(np.sqrt(after)) - np.arcsin(np.sqrt(before)))  # Cohen's h, whose variance is 1 / n
    z = gap / np.sqrt(1 / np.maximum(sizes, 1) + 1 / sizes[:n].sum())
    low, high = np.minimum(before, after), np.maximum(before, after)
    large = ((high > _FACTOR * low) | (high - low > _POINTS)) & (high * sizes >= 10)
    return np.asarray(large & (z > -ndtri(_LUCKY / len(before))) & (np.arange(len(sizes)) >= n)[:, None])


def _shares(timeline: Timeline) -> tuple[Array, Array]:
    n, k = len(timeline.sizes), len(timeline.classes)
    counts = np.bincount(timeline.period * k + timeline.prediction, timeline.weight, n * k).reshape(n, k)
    before = counts[: timeline.n_reference].sum(axis=0)
    return before / before.sum(), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _evened(timeline: Timeline) -> tuple[Array, Array]:
    """Rows that are as if drawn evenly from each period, and their numbers."""
    most = np.zeros(len(timeline.sizes))
    np.maximum.at(most, timeline.period, timeline.weight)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(timeline.y)) < timeline.weight / most[timeline.period])
    return rows, np.bincount(timeline.period[rows], minlength=len(most))


def _direction(old: Array, new: Array, levels: list[str] | None) -> tuple[str, str | None, float, float]:
    """The category whose share changed most, with its shares; or a number's means, or else its spreads."""
    gaps = np.isnan(old).mean(), np.isnan(new).mean()
    if levels is not None:
        names = [*levels, "(other)", "(missing)"]
        codes = (np.nan_to_num(part, nan=len(levels) + 1).astype(int) for part in (old, new))
        before, after = (np.bincount(part, minlength=len(names)) / len(part) for part in codes)
        k = int(np.argmax(np.abs(after - before) + 1e-9 * (after > before)))
        return "up" if after[k] > before[k] else "down", names[k], float(before[k]), float(after[k])
    if abs(gaps[1] - gaps[0]) >= _POINTS / 2 or max(gaps) == 1:
        return "up" if gaps[1] > gaps[0] else "down", "(missing)", float(gaps[0]), float(gaps[1])
    means, spreads = ([float(f(part)) for part in (old, new)] for f in (np.nanmean, np.nanstd))
    if abs(means[1] - means[0]) < abs(spreads[1] - spreads[0]) / 2:
        return "wider" if spreads[1] > spreads[0] else "narrower", None, *spreads  # type: ignore[return-value]
    return "up" if means[1] > means[0] else "down", None, *means  # type: ignore[return-value]
