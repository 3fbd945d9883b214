"""Every metric's name, meaning and direction. The libraries compute them."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from patching.metrics import cost_table

from .errors import UserError, listed
from .log.log import Log
from .log.numbers import read_numbers
from .log.schema import names_of
from .sources.cells import texts
from .sources.readers import read_table


class Kind(NamedTuple):
    words: str
    of_a_class: bool = False  # it may name a class, or be the mean over classes
    scored: bool = False  # it needs scores
    patchable: bool = False
    lower_is_better: bool = False


KINDS = {
    "accuracy": Kind("accuracy", patchable=True),
    "balanced_accuracy": Kind("balanced accuracy", patchable=True),
    "precision": Kind("precision", True),
    "recall": Kind("recall", True),
    "f1": Kind("F1", True, patchable=True),
    "roc_auc": Kind("ROC AUC", True, True),
    "cost": Kind("cost a row", patchable=True, lower_is_better=True),
}
DEFAULTS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc")


@dataclass(frozen=True)
class Metric:
    asked: str  # as the user wrote it
    name: str
    label: str | None = None  # its class
    costs: Any = None  # by true and predicted class

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def meant(self) -> str:
        """Its name in full, which means the same in every job."""
        macro = self.kind.of_a_class and not self.label
        return f"{self.name}:{self.label}" if self.label else self.name + "_macro" * macro

    @property
    def words(self) -> str:
        macro = self.kind.of_a_class and not self.kind.scored
        return f"{self.kind.words} of {self.label!r}" if self.label else "macro " * macro + self.kind.words


def metrics_of(asked: Sequence[str] | str | None, log: Log) -> list[Metric]:
    """By default, all that the log allows."""
    if asked is None:
        return [_named(name, log) for name in DEFAULTS if not KINDS[name].scored or is_scored(log, None)]
    if not (names := list(dict.fromkeys(names_of(asked)))):
        raise UserError(f"Name at least one metric: {', '.join(KINDS)}.")
    return [_explained(_named(name, log), log) for name in names]


def metric_to_patch(asked: Any, log: Log) -> Metric:
    """Here, plain "f1" of two classes without a single score is that of the rarer."""
    if not isinstance(asked, str) or (_parts(asked)[0] not in KINDS and Path(asked).is_file()):
        return _costs(asked, log)
    if not KINDS.get(_parts(asked)[0], Kind("")).patchable:
        raise UserError(
            f"--metric must be accuracy, balanced_accuracy, f1_macro, f1:CLASS or a table of costs, not {asked!r}."
        )
    metric = _named(asked, log, log.classes.declared)
    if _parts(asked) == ("f1", False, None) and not metric.label:
        if len(log.classes.known) != 2:
            raise UserError("Name the class whose F1 counts, as in --metric f1:CLASS, or choose f1_macro.")
        metric = Metric(asked, "f1", min(log.classes.known, key=Counter[str](log.y).__getitem__))
    return _explained(metric, log)


def is_scored(log: Log, label: str | None) -> bool:
    """Whether the scores rank the rows for a class, or for every class."""
    if not log.scoring:
        return False
    given, classes = set(log.scoring.columns) - {""}, log.scoring.classes
    return label in given or len(classes) <= 2 or len(set(classes) - given) <= 1


def _parts(asked: str) -> tuple[str, bool, str | None]:
    """The name, whether it says "macro", and any class."""
    name, colon, label = asked.partition(":")
    name = name.strip().lower().replace("-", "_").replace(" ", "_")
    return {"auc": "roc_auc"}.get(name, name).removesuffix("_macro"), name.endswith("_macro"), label if colon else None


def _named(asked: str, log: Log, further: Sequence[str] = ()) -> Metric:
    """Of two classes, the one with the only score is the positive one."""
    name, macro, label = _parts(asked)
    kind = KINDS.get(name)
    if not kind or name == "cost" or macro + (label is not None) > kind.of_a_class:
        raise UserError(f"--metric must be one of {', '.join(KINDS)}, or like f1_macro or f1:CLASS; not {asked!r}.")
    if label is not None:
        label = _class(label, log, further)
    elif kind.of_a_class and not (macro or kind.scored) and log.scoring and len(log.scoring.classes) <= 2:
        label = next(iter(log.scoring.columns)) if len(log.scoring.columns) == 1 else None
    if kind.scored and not is_scored(log, label):
        raise UserError(f"The metric {asked!r} needs each class's score; name the columns with --score CLASS=COLUMN.")
    return Metric(asked, name, label or None)


def _explained(metric: Metric, log: Log) -> Metric:
    if metric.kind.of_a_class and not metric.kind.scored and _parts(metric.asked)[1:] == (False, None):
        log.findings.add("metric_meaning", asked=metric.asked, meant=metric.meant)
    return metric


def _class(label: Any, log: Log, further: Sequence[str]) -> str:
    if (found := log.classes.named(label, "--metric")) not in (*log.classes.known, *further):
        raise UserError(
            f"The metric names {label!r}, which is no class of the log: it has {listed(log.classes.known)}."
        )
    return found


def _costs(asked: Any, log: Log) -> Metric:
    try:
        costs = _read_costs(Path(asked)) if isinstance(asked, str | os.PathLike) else cost_table(asked)
    except ValueError as error:
        raise UserError(str(error)) from error
    if not costs:
        raise UserError(f"--metric must be a metric's name or a table of costs, not {asked!r}.")
    pairs = {tuple(_class(label, log, log.classes.declared) for label in pair): cost for pair, cost in costs.items()}
    return Metric("cost", "cost", costs=pairs)


def _read_costs(path: Path) -> dict[tuple[Any, Any], float]:
    """A row for each pair of classes; or a matrix, with the true classes in its first column."""
    table = read_table(path, None, [])
    if all(map(table.sheet.positions, ("actual", "predicted", "cost"))):
        pairs = {"cost": list(zip(*(texts(table[name]).to_pylist() for name in ("actual", "predicted")), strict=True))}
    else:
        pairs = {
            name: [(label, name) for label in texts(table.columns[0]).to_pylist()] for name in table.sheet.names[1:]
        }
    costs: dict[tuple[Any, Any], float] = {}
    for name, values in read_numbers(table, pairs).items():
        if np.isnan(values).any():
            raise table.refusal(name, np.isnan(values), "is no cost; fill in a number")
        costs |= dict(zip(pairs[name], values.tolist(), strict=True))
    return costs
