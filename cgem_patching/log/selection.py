"""Are the labeled rows a fair sample? What the unlabeled rows beside them can show, for every job."""

import numpy as np
import pandas as pd

from ..shorthands import Array
from .log import Log

_DEVIATIONS = 4  # strict, since several traits are tried, and neighbouring rows are not independent
_LEAST_GAP = 0.03  # in the mean rank: less than that biases an estimate by under a point
_BLOCKS = 24  # of a log without periods, as in the protocol for real logs
_NEARLY_ALL = 0.01  # unlabeled rows for each labeled one: fewer cannot move a share by a point


def rank_gap(values: Array, block: Array, drawn: Array, unlabeled: Array) -> float:
    """How much higher the ``drawn`` rows rank in ``values`` than their blocks' rows; 0 if that could be luck.

    It is Wilcoxon's rank-sum test, stratified by block.
    """
    n_drawn, n_left = (np.bincount(block, part) for part in (drawn, unlabeled))
    rows = (drawn | unlabeled) & (n_drawn * n_left > 0)[block]
    groups = pd.Series(values[rows]).groupby(block[rows])
    ranks = (groups.rank() - 0.5) / groups.transform("size") - 0.5
    gap, share = ranks[drawn[rows]].sum(), (n_drawn / np.maximum(n_drawn + n_left, 1))[block[rows]]
    bar = max(_DEVIATIONS * np.sqrt((share * (1 - share) * ranks**2).sum()), _LEAST_GAP * drawn[rows].sum())
    return float(gap / drawn[rows].sum()) if abs(gap) > bar else 0.0


def unfair_traits(log: Log, block: Array, timed: bool = True) -> list[str]:
    """In what the labels without a chance differ from the unlabeled rows of their blocks."""
    answered, labeled = log.answers != "", log.y != ""
    drawn, unlabeled = answered & labeled & np.isnan(log.chances), answered & ~labeled
    if not (np.bincount(block, drawn) * np.bincount(block, unlabeled)).any():
        return []
    traits = {"prediction": log.numbered(log.answers)}
    traits |= {} if log.scores is None else {"score": log.scores.to_numpy().max(axis=1)}
    traits |= {} if log.times is None or not timed else {"time": log.times}
    return [name for name, values in traits.items() if rank_gap(values, block, drawn, unlabeled)]


def leaning_rows(log: Log, block: Array | None = None) -> Array:
    """The rows of the latest blocks, if the labels that came there by themselves favour a class. It adds the finding.

    A class's share may also move because the world has, so the labeled rows must show that they were selected: they
    are older than the unlabeled ones, or score higher for that class, or no other class was ever reported.
    """
    block = np.arange(len(log)) * _BLOCKS // len(log) if block is None else block
    answers, y, none = log.numbered(log.answers), log.numbered(log.y), np.zeros(len(log), bool)
    own, unlabeled = (y >= 0) & (answers >= 0) & np.isnan(log.chances), (y < 0) & (answers >= 0)
    n_own, n_left = np.bincount(block, own), np.bincount(block, unlabeled)
    partial = (n_own > 0) & (n_left > _NEARLY_ALL * n_own)
    if log.outcomes is not None or not partial.any():
        return none
    n, settled = len(log.classes.known), own & ~partial[block]
    confusions = np.eye(n)  # one right answer for each class, so that without settled labels the model is believed
    np.add.at(confusions, (answers[settled], y[settled]), 1)
    answered = _counts(block, answers, answers >= 0, n)
    expected = answered / np.maximum(answered.sum(axis=1, keepdims=True), 1) @ (confusions.T / confusions.sum(axis=1)).T
    excess = (_counts(block, y, own, n) - n_own[:, None] * expected) * partial[:, None]
    variance = (n_own[:, None] * expected * (1 - expected) + 0.25) * partial[:, None]
    z = excess[::-1].cumsum(axis=0)[::-1] / np.sqrt(variance[::-1].cumsum(axis=0)[::-1] + 1e-9)
    first, k = np.unravel_index(np.argmax(z), z.shape)
    if z[first, k] < _DEVIATIONS:
        return none
    label, recent = sorted(log.classes.known)[k], partial[block] & (block >= first)
    scored = log.scores is not None and label in log.scores
    traits = [np.nan_to_num(log.scores[label].to_numpy()) if scored else answers == k]  # type: ignore[index]
    traits += [] if log.times is None else [-np.arange(len(log))]
    alone = (y[y >= 0] == k).all()
    if not alone and not any(rank_gap(trait, block, own & recent, unlabeled & recent) > 0 for trait in traits):
        return none
    while first and (alone or not n_own[first - 1] or excess[first - 1, k] > np.sqrt(variance[first - 1, k])):
        first -= 1
    rows = (block >= first) & (partial | (n_own == 0))[block]
    log.findings.add("leaning_labels", n=int(np.sum(own & rows)), n_rows=int(rows.sum()), label=label)
    return np.asarray(rows)


def _counts(block: Array, classes: Array, rows: Array, n: int) -> Array:
    return np.bincount(block[rows] * n + classes[rows], minlength=(block.max() + 1) * n).reshape(-1, n)
