"""`monitor`, and the `Watch` that it returns."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cgem.monitoring import OF_A_CLASS, shifts

from ..errors import UserError
from ..files import refuse_overwriting
from ..findings import notes_of, warn
from ..log.log import Log
from ..log.reading import read_log, sources_of
from ..log.roles import Roles
from ..log.schema import Choices
from ..log.sheets import CHANCE, write_request
from ..metrics import Metric, is_scored, metrics_of
from ..regions import ErrorRegion, error_regions
from ..render.status import Status, standing
from ..shorthands import Array
from ..sources.readers import Source
from ..sources.sheet import Dialect
from .timeline import Timeline


def monitor(
    log: Source,
    target: str,
    prediction: str,
    *,
    scores: Mapping[Any, str] | str | None = None,
    time: str | None = None,
    period: str | int | None = None,
    reference: Any = 4,
    chance: str | None = None,
    metrics: Sequence[str] | str | None = None,
    patch: Any = None,
    tolerance: float = 0.02,
    labels: Sequence[Source] = (),
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    category: Sequence[str] = (),
    seed: int = 0,
    dialect: Dialect | None = None,
) -> "Watch":
    """Estimate a deployed model's metrics in each period of its log, from no labels, a few, or all.

    It keeps no state: fill a late label into the log, and call it again.

    Parameters
    ----------
    log : DataFrame or path
    target, prediction, scores, time, chance, ignore, keep, category
        As for `Patch`. To watch a patched model, name ``patched`` as the prediction.
    period : str, int or None, default=None
        A column, a span of ``time`` such as "1W", or a number of rows. None chooses one, and notes which.
    reference : int or date, default=4
        The number of first periods that set the standard, or a date before which they start.
    metrics : sequence of str or None, default=None
        Of accuracy, balanced_accuracy, precision, recall, f1 and roc_auc; None is all that the log allows. The last
        four may name a class, as in "f1:late", or the mean over classes, as in "f1_macro". Plain, they are that
        mean, unless there are two classes and a score for only one: then they are that class's.
    patch : Patch or None, default=None
        Lets `Watch.ask` favour rows that teach it.
    tolerance : float, default=0.02
        How far a metric may fall below the reference without an alert.
    labels : sequence of paths or DataFrames
        Sheets that `Watch.ask` wrote, with their labels filled in.

    Examples
    --------
    >>> log = pd.DataFrame({"said": ["yes", "no"] * 200, "was": ["yes", "no"] * 100 + ["no"] * 200})
    >>> monitor(log, "was", "said", period=200, reference=1, metrics="accuracy").table[["estimate", "alert"]]
       estimate  alert
    0       1.0  False
    1       0.5   True
    """
    if not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
        raise UserError(f"--tolerance must be from 0 to below 1, as 0.02 for two points, not {tolerance!r}.")
    if patch is not None and not hasattr(patch, "doubt"):
        raise UserError("patch must be a fitted Patch; cgem_patching.load opens a saved one.")
    roles = Roles.of(target, prediction, scores, time, chance)
    timeline = Timeline(read_log(log, roles, dialect, labels), period, reference, Choices(ignore, keep, category))
    inputs = [log, *sources_of(labels)]
    watch = Watch(timeline, metrics_of(metrics, timeline.log), tolerance, patch, _whole("seed", seed, 0), inputs)
    warn(watch.findings)
    return watch


class Watch:
    """What `monitor` found. Each table is worked out when it is first used."""

    def __init__(
        self, timeline: Timeline, metrics: list[Metric], tolerance: float, patch: Any, seed: int, inputs: list[Any]
    ) -> None:
        self._timeline, self._metrics, self._tolerance, self._patch = timeline, metrics, tolerance, patch
        self._monitor, self._paths = (
            timeline.monitor(seed),
            [path for path in inputs if not isinstance(path, pd.DataFrame)],
        )
        self._first = int(timeline.count()[:-1].sum())  # of the latest period's rows
        self._latest = _as_given(timeline.log, inputs[0], timeline.rows[self._first :])
        self.findings = list(timeline.log.findings)
        self.notes = notes_of(self.findings)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each period and metric, in time order. ``unchecked`` says that the period has no label."""
        return self._table([({"metric": metric.asked}, metric.name, self._of(metric)) for metric in self._metrics])

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """The same for each class, of those metrics that a class has."""
        timeline, names = self._timeline, dict.fromkeys(m.name for m in self._metrics if m.name in OF_A_CLASS)
        pairs = [
            (k, c, n)
            for k, c in enumerate(timeline.classes)
            for n in names
            if n != "roc_auc" or is_scored(timeline.log, c)
        ]
        parts = [({"class": label, "metric": name}, name, k) for k, label, name in pairs]
        return self._table(parts) if parts else self._table([({"class": "", "metric": ""}, "accuracy", None)])[:0]

    @cached_property
    def shifted(self) -> pd.DataFrame:
        """A row for each period and column unlike the reference; ``distance`` is the share of rows that moved."""
        timeline, features = self._timeline, self._timeline.with_answers(scores=True)
        found = shifts(features.X, timeline.count(), timeline.n_reference, features.levels)
        rows = [
            (timeline.periods.names[t], features.names[j], row[j])
            for t, row in enumerate(found)
            for j in np.argsort(-row, kind="stable")
            if row[j]
        ]
        return pd.DataFrame(rows, columns=["period", "column", "distance"])

    @cached_property
    def regions(self) -> list[ErrorRegion]:
        """Where the errors are, by the latest periods that have 200 labels between them."""
        timeline = self._timeline
        n_labels, wrong = (
            timeline.count(timeline.y >= 0),
            np.where(timeline.y < 0, np.nan, timeline.y != timeline.prediction),
        )
        enough = np.flatnonzero(n_labels[::-1].cumsum()[::-1] >= 200)
        first = max(enough[-1] if len(enough) else 0, timeline.n_reference * n_labels[timeline.n_reference :].any())
        even = (n_labels / timeline.count().clip(1))[timeline.period]
        weight = 1 / np.where(np.isnan(timeline.chance) | (even == 1), even, timeline.chance).clip(1e-12)
        rows = timeline.period >= first, timeline.period < timeline.n_reference
        return error_regions(timeline.with_answers(scores=False), wrong, weight, *rows)

    @property
    def alert(self) -> bool:
        """Whether a metric has an alert in the latest period, or in the latest that has labels."""
        return bool(standing(self.table.to_dict("records")))

    def status(self) -> Status:
        tables = (table.to_dict("records") for table in (self.table, self.by_class, self.shifted))
        words = {metric.asked: metric.words for metric in self._metrics}
        return Status(
            self.alert, self._tolerance, self._timeline.n_reference, words, *tables, self.notes, self.findings
        )  # type: ignore[call-arg]

    def ask(self, n: int, seed: int = 0, out: str | os.PathLike[str] | None = None) -> pd.DataFrame:
        """At most n unlabeled rows of the latest period, with the log's index and the ``chance`` that each had.

        Keep that chance beside the label. With ``out``, also write them as a sheet that ``labels`` reads back.
        """
        log, roles, n, seed = self._timeline.log, self._timeline.log.roles, _whole("n", n, 1), _whole("seed", seed, 0)
        favour = self._patch.doubt(self._latest) if self._patch is not None and len(self._latest) else None
        rows, chances = self._monitor.ask(n, favour=favour, random_state=seed)
        if out is not None and len(rows):
            refuse_overwriting(Path(out), *self._paths)
            table, places = log.table.take(np.argsort(log.order)), log.order[self._timeline.rows[rows]]
            write_request(Path(out), table, places, roles.target, chances, roles.chance)
        return self._latest.iloc[rows - self._first].assign(**dict.fromkeys([roles.chance or CHANCE, CHANCE], chances))

    def width(self, n: int) -> float:
        """The likely width of the first metric's interval in the latest period, once `ask`'s n rows are labeled."""
        return self._monitor.width(_whole("n", n, 1), self._metrics[0].name, self._of(self._metrics[0]))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file, which needs no other."""
        from ..render.page import write_report

        refuse_overwriting(Path(path), *self._paths)
        write_report(Path(path), self._timeline.log.roles.prediction, self.status(), self.regions)

    def _of(self, metric: Metric) -> int | None:
        return self._timeline.classes.index(metric.label) if metric.label else None

    def _table(self, parts: Sequence[tuple[dict[str, str], str, int | None]]) -> pd.DataFrame:
        timeline, tables = self._timeline, []
        n_rows, n_labels = timeline.count(), timeline.count(timeline.y >= 0)
        for names, metric, of in parts:
            track = self._monitor.track(metric, of, self._tolerance)
            columns = {"period": timeline.periods.names, **names, "estimate": track.estimate, "low": track.low}
            columns |= {"high": track.high, "n_rows": n_rows, "n_labels": n_labels, "alert": track.alert}
            tables.append(
                pd.DataFrame(columns | {"unchecked": (n_rows > 0) & (n_labels == 0), "reference": track.reference})
            )
        return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _as_given(log: Log, source: Any, rows: Array) -> pd.DataFrame:
    """Rows as the user has them. Those of a file are numbered from 0."""
    if isinstance(source, pd.DataFrame):
        return source.take(log.table.places[rows])
    some = log.table.take(rows)
    columns = {name: column.to_pandas() for name, column in zip(some.sheet.names, some.columns, strict=True)}
    return pd.DataFrame(columns).set_axis(log.order[rows])


def _whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < least:
        raise UserError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
