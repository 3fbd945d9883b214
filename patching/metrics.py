"""What a patch is judged by, as a function of the confusion matrix. For `cgem_patching`; not public."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ._typing import Array

NAMES = ("accuracy", "balanced_accuracy", "f1_macro", "f1")


def cost_table(metric: Any) -> dict[tuple[Any, Any], float] | None:
    """By true and predicted class, if ``metric`` is a table of costs: a DataFrame, or a mapping, nested or not."""
    if isinstance(metric, pd.DataFrame):
        metric = metric.to_dict("index")
    if not isinstance(metric, Mapping):
        return None
    pairs = {
        pair: cost
        for key, value in metric.items()
        for pair, cost in ([((key, k), c) for k, c in value.items()] if isinstance(value, Mapping) else [(key, value)])
    }
    for pair, cost in pairs.items():
        if not (
            isinstance(pair, tuple)
            and len(pair) == 2
            and isinstance(cost, int | float | np.number)
            and np.isfinite(cost)
        ):
            raise ValueError(f"Costs map (true class, predicted class) to a number, not {pair!r} to {cost!r}.")
    return {pair: float(cost) for pair, cost in pairs.items()}


def confusion(y: Array, answers: Array, n_classes: int, weights: Array | None = None) -> Array:
    """Of positions in the classes: a row for each true class."""
    return np.bincount(y * n_classes + answers, weights, n_classes**2).reshape(n_classes, n_classes).astype(float)


@dataclass(frozen=True)
class Metric:
    """Higher is better, so costs count negatively."""

    name: str  # one of NAMES, or "cost"
    positive: int = -1  # for "f1"; -1 while that class has not appeared
    costs: Any = None
    real: Any = True  # which of the classes count in a mean over classes: not an answer such as "could not parse"

    @classmethod
    def of(cls, metric: Any, classes: Array) -> Self:
        names = list(map(str, classes.tolist()))
        if (table := cost_table(metric)) is not None:
            costs = 1 - np.eye(len(classes))
            for (true, predicted), cost in table.items():
                if str(true) in names and str(predicted) in names:
                    costs[names.index(str(true)), names.index(str(predicted))] = cost
            if len(names) > 1 and not {str(label) for pair in table for label in pair} & set(names):
                raise ValueError(f"The costs name none of the classes {', '.join(names[:6])}.")
            return cls("cost", costs=costs)
        name, _, label = str(metric).partition(":")
        if name not in NAMES or (label and name != "f1"):
            raise ValueError(
                f"metric must be 'accuracy', 'balanced_accuracy', 'f1_macro', 'f1:CLASS' or costs, not {metric!r}."
            )
        if name == "f1" and not label and len(names) > 2:
            raise ValueError("With over two classes, name the one whose F1 counts, as in metric='f1:CLASS'.")
        return cls(name, names.index(label) if label in names else len(names) - 1 if not label else -1)

    def __call__(self, matrix: Array) -> float:
        hits, true, given = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
        if self.name in ("accuracy", "cost"):
            return float((hits.sum() if self.costs is None else -(matrix * self.costs).sum()) / max(true.sum(), 1e-12))
        if self.name == "balanced_accuracy":
            return float(np.mean(hits[true > 0] / true[true > 0]))
        f1 = 2 * hits / np.maximum(true + given, 1e-12)
        return float(
            f1[(true + given > 0) & self.real].mean()
            if self.name == "f1_macro"
            else f1[self.positive] * (self.positive >= 0)
        )

    def gains(self, matrix: Array) -> Array:
        """What one more row in each cell of the matrix adds to the metric, to first order."""
        hits, true, given, eye = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0), np.eye(len(matrix))
        if self.name in ("accuracy", "cost") or (self.name == "f1" and self.positive < 0):
            return np.asarray(((eye if self.costs is None else -self.costs) - self(matrix)) / max(true.sum(), 1))
        if self.name == "balanced_accuracy":
            return np.asarray(
                (eye - (hits / np.maximum(true, 1))[:, None]) / np.maximum(true, 1)[:, None] / max(np.sum(true > 0), 1)
            )
        share = eye[self.positive] if self.name == "f1" else np.full(len(matrix), 1 / max(np.sum(true + given > 0), 1))
        size = np.maximum(true + given, 1)
        falls = share * 2 * hits / size**2
        return np.asarray(np.diag(2 * share / size) - falls[:, None] - falls)

    def lead(self, y: Array, ours: Array, theirs: Array, n_classes: int, weights: Array) -> tuple[float, Array]:
        """By how much ``ours`` beat ``theirs`` on the same rows, and each row's influence on that.

        The sum of the influences' squares is the variance, by the delta method.
        """
        first, second = (confusion(y, answers, n_classes, weights) for answers in (ours, theirs))
        return self(first) - self(second), weights * (self.gains(first)[y, ours] - self.gains(second)[y, theirs])
