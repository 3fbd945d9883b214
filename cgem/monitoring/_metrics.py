"""Every metric as a function of a few sums, so that one formula serves counts, expectations and draws."""

from typing import NamedTuple

import numpy as np

from .._typing import Array

METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc")
OF_A_CLASS = METRICS[2:]
OF_COUNTS = ("precision", "recall", "f1", "specificity")
OF_SCORES = ("roc_auc", "average_precision", "recall_at_fpr", "calibration_error")
LOWER_IS_BETTER = ("calibration_error", "cost")
CALIBRATION_BINS = 10  # of equal width, as in Naeini, Cooper and Hauskrecht (2015)


class Counts(NamedTuple):
    """Arrays of shape (..., n_classes): the confusion matrix's two margins, and its diagonal."""

    predicted: Array
    actual: Array
    right: Array

    @classmethod
    def of(cls, prediction: Array, y: Array, weight: Array, n: int) -> "Counts":
        """``predicted`` counts all rows, and the others those with y >= 0."""
        return cls(
            *(
                np.bincount(k.clip(0), weight * rows, n)
                for k, rows in [(prediction, 1), (y, y >= 0), (y, y == prediction)]
            )
        )

    @classmethod
    def expected(cls, prediction: Array, probabilities: Array, weight: Array) -> "Counts":
        n, own = probabilities.shape[1], probabilities[np.arange(len(prediction)), prediction]
        return cls(np.bincount(prediction, weight, n), weight @ probabilities, np.bincount(prediction, weight * own, n))


def of_each_class(name: str, counts: Counts) -> Array:
    """NaN where a class has no value."""
    predicted, actual, right = counts
    if name == "specificity":
        others = predicted.sum(axis=-1, keepdims=True) - actual
        return ratio(others - (predicted - right), others).clip(0, 1)
    return ratio(right, {"precision": predicted, "f1": (predicted + actual) / 2}.get(name, actual))


def overall(name: str, counts: Counts, real: Array | bool = True) -> Array:
    """As scikit-learn's, with macro averages over the ``real`` classes."""
    if name == "accuracy":
        return ratio(counts.right.sum(axis=-1), counts.predicted.sum(axis=-1))
    each = of_each_class(name, counts)
    present = (counts.actual + counts.predicted >= 0.5) & real
    return macro(each, present & np.isfinite(each) if name in ("balanced_accuracy", "specificity") else present)


def macro(each: Array, counted: Array) -> Array:
    return ratio(np.where(counted, np.nan_to_num(each), 0).sum(axis=-1), counted.sum(axis=-1))


def of_scores(name: str, score: Array, positives: Array, negatives: Array, fpr: float) -> Array:
    """A metric of one class, from its rows and the others' in bins of rising mean ``score``, along the last axis."""
    n_positive, n_negative = positives.sum(axis=-1), negatives.sum(axis=-1)
    if name == "calibration_error":
        tenth = np.minimum((score * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
        gaps = (score * (positives + negatives) - positives) @ np.eye(CALIBRATION_BINS)[tenth]
        return ratio(np.abs(gaps).sum(axis=-1), n_positive + n_negative)
    both = np.minimum(n_positive, n_negative) >= 0.5
    if name == "roc_auc":  # Mann and Whitney's U
        below = negatives.cumsum(axis=-1) - negatives / 2
        return ratio((positives * below).sum(axis=-1), n_positive * n_negative * both)
    found, false = (part[..., ::-1].cumsum(axis=-1) for part in (positives, negatives))
    if name == "average_precision":
        return ratio((positives[..., ::-1] * found / (found + false + 1e-300)).sum(axis=-1), n_positive)
    return ratio((found * (false <= fpr * n_negative[..., None] + 1e-9)).max(axis=-1), n_positive * both)


def sample_sizes(name: str, counts: Counts) -> Array:
    """For each class, the number of rows of which a metric is a share, roughly."""
    predicted, actual, _ = counts
    n = predicted.sum(axis=-1, keepdims=True)
    sizes = {
        "precision": predicted,
        "f1": (predicted + actual) / 2,
        "specificity": n - actual,
        "roc_auc": 2 * actual * (n - actual) / np.maximum(n, 1),
        "calibration_error": n + 0 * actual,
    }
    return np.asarray(sizes.get(name, actual / 2 if name in OF_SCORES else actual))


def ratio(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole >= 0.25, whole, np.nan))
