"""A period's labels, and the silence of its pending rows, as the regression takes them."""

import numpy as np

from .._typing import Array
from ._cells import Cells
from ._period import Period
from ._regression import OPINION, Observations

_BIN = 0.35  # in log-odds: rows so close are one cell
_ARRIVAL_NOISE = 0.1  # how far a period's rate of arrivals strays from the curve, as a share; from the development logs


def weights_of(period: Period, log_odds: Array) -> Array:
    """How much each row's outcome counts. The weights of a sample sum to its effective size (Kish 1965)."""
    design, weight = period.design, np.zeros(len(period))
    if (rows := design.drawn & (design.stands_for > 0)).any():
        weight[rows] = _effective(_beyond_the_model(design.stands_for[rows], log_odds[rows], period.prediction[rows]))
    if (rows := (design.complete | (design.stands_for > 0)) & (weight == 0)).any():
        weight[rows] = _effective(
            period.weight[rows] / np.nan_to_num(period.chance[rows], nan=1) ** ~design.complete[rows]
        )
    if period.survival is not None and (rows := period.pending & (weight == 0)).any():
        # A quasi-likelihood: however many outcomes arrive, they say no more than the curve of arrivals is worth.
        arrivals = period.weight[rows & (period.y >= 0)].sum()
        weight[rows] = period.weight[rows] / (np.mean(period.weight[rows]) + _ARRIVAL_NOISE**2 * arrivals)
    return np.asarray(weight * ~period.stray)


def silence(period: Period, hidden: Array) -> tuple[Array, Array]:
    """The probability that a row has no label so far: if its answer is wrong, and if it is right."""
    if period.survival is None:
        return np.ones(len(period)), np.ones(len(period))
    return (period.survival * hidden).sum(axis=1), period.survival[np.arange(len(period)), period.prediction]


def observations(
    period: Period, weight: Array, terms: Array, offset: Array, hidden: Array
) -> tuple[Observations | None, Cells | None, Array]:
    """Also the cells, and the rows that they are made of."""
    if not len(rows := np.flatnonzero(weight)):
        return None, None, rows
    waited = period.pending & ~period.design.drawn & ~period.design.complete
    if_wrong, if_right = ((part * waited)[rows] for part in silence(period, hidden))
    y, answer, weight, terms, offset = period.y[rows], period.prediction[rows], weight[rows], terms[rows], offset[rows]
    keys = offset / _BIN, terms[:, OPINION] / (2 * _BIN), 4 * terms[:, OPINION + 1]
    keys += (np.log(if_wrong + 0.01) / _BIN, np.log(if_right + 0.01) / _BIN) if waited.any() else ()
    cells = Cells(answer, period.segment[rows], *keys)
    counts = cells.sum(weight[:, None] * np.column_stack([(y >= 0) & (y != answer), y == answer, y < 0]))
    means = cells.mean(np.column_stack([offset, if_wrong, if_right, terms]), weight)
    return Observations(means[:, 3:], means[:, 0], *counts.T, means[:, 1], means[:, 2]), cells, rows  # type: ignore[call-arg]


def _effective(weight: Array) -> Array:
    return np.asarray(weight * weight.sum() / (weight @ weight))


def _beyond_the_model(stands_for: Array, log_odds: Array, answer: Array) -> Array:
    """Design weights without the part that the regression's own terms explain (Pfeffermann and Sverchkov 1999).

    That part biases nothing, and would only lower the effective size.
    """
    common = np.flatnonzero(np.bincount(answer) >= 5)
    X = np.column_stack([np.minimum(np.abs(log_odds), 4), answer[:, None] == common])
    X, logs = X - X.mean(axis=0), np.log(stands_for)
    ridge = 0.5 * np.eye(X.shape[1])  # so that a few labels do not explain everything
    return np.asarray(np.exp(logs - logs.mean() - X @ np.linalg.solve(X.T @ X + ridge, X.T @ logs)))
