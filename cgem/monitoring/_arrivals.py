"""How long outcomes take: for each pending row and class, the probability that no label has come yet.

It is the survival function of the wait, from the mature rows (Chapelle 2014). Where the features predict a class's
wait, it is an accelerated failure time model: boosted trees for the log of the wait, and their held-out residuals.
"""

import numpy as np

from .._typing import Array

_HALF_LIFE = 1.5  # of a mature row's weight, in times to maturity, so that waits may change
_LEAST_WAITS, _WAITS_FOR_TREES, _MOST_WAITS = 10, 300, 10_000
_WORTHWHILE = 0.85  # the trees are used if they leave less than this share of the variance
_FLOOR = 0.01  # no outcome is taken as sure to have come
_SOON = 0.01  # of the time to maturity; added to a wait, which may be 0, before its log is taken
_TREES = {"num_leaves": 12, "learning_rate": 0.15, "deterministic": True, "num_threads": 1, "verbose": -1}


def survival(
    prediction: Array, y: Array, weight: Array, age: Array, wait: Array, X: Array, categorical: list[int], n: int
) -> Array | None:
    """Of shape (n_pending, n), or None if too few mature rows have a dated label. Times are shares of maturity."""
    mature, young = age >= 1, np.flatnonzero(age < 1)
    if np.count_nonzero(mature & (y >= 0) & np.isfinite(wait)) < _LEAST_WAITS:
        return None
    weight = weight * mature * 0.5 ** (np.minimum(age - age[mature].min(), 50).clip(0) / _HALF_LIFE)
    wait, labeled = np.log(np.nan_to_num(wait, nan=1) + _SOON), mature & (y >= 0)  # a default comes at maturity
    now, arrived = np.log(age[young] + _SOON) + 1e-9, np.zeros((len(young), n))
    pooled = _share_below(wait[labeled], weight[labeled], now)
    for k in range(n):
        rows = np.flatnonzero(labeled & (y == k))[-_MOST_WAITS:]
        own = _share_below(wait[rows], weight[rows], now) if len(rows) else pooled
        if len(rows) >= _WAITS_FOR_TREES and X.shape[1] and wait[rows].std() > 0.05:
            own = _from_features(X[rows], wait[rows], weight[rows], X[young], now, categorical, own)
        arrived[:, k] = (len(rows) * own + 0.5 * pooled) / (len(rows) + 0.5)
    reach = (np.bincount(prediction, weight * labeled, n) + 1e-9) / (np.bincount(prediction, weight, n) + 1e-9)
    return np.asarray(np.maximum(1 - reach[prediction[young], None] * arrived, _FLOOR))


def _share_below(values: Array, weight: Array, limits: Array) -> Array:
    order = np.argsort(values)
    return np.asarray(np.r_[0, weight[order].cumsum() / weight.sum()][np.searchsorted(values[order], limits, "right")])


def _from_features(
    X: Array, wait: Array, weight: Array, new: Array, now: Array, categorical: list[int], plain: Array
) -> Array:
    import lightgbm

    held = np.arange(len(wait)) % 3 == 0
    rows = lightgbm.Dataset(X[~held], wait[~held], weight=weight[~held], categorical_feature=categorical)
    trees = lightgbm.train(_TREES | {"objective": "l2", "force_col_wise": True}, rows, 40)
    fitted, expected = (np.asarray(trees.predict(part, num_threads=1)) for part in (X[held], new))
    residuals = wait[held] - fitted
    if residuals.var() > _WORTHWHILE * wait[held].var():
        return plain
    # Short and long waits scatter differently, so each fifth of the fitted values has its own residuals.
    edges, found = np.quantile(fitted, [0.2, 0.4, 0.6, 0.8]), plain.copy()
    for fifth in np.unique(np.searchsorted(edges, fitted)):
        old, young = np.searchsorted(edges, fitted) == fifth, np.searchsorted(edges, expected) == fifth
        found[young] = _share_below(residuals[old], weight[held][old], (now - expected)[young])
    return found
