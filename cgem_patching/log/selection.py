"""Are the labeled rows a fair sample? What the unlabeled rows beside them can show, for every job."""

import numpy as np
import pandas as pd

from ..shorthands import Array
from .log import Log

_DEVIATIONS = 4  # strict, since several traits are tried, and neighbouring rows are not independent
_LEAST_GAP = 0.03  # in the mean rank: less than that biases an estimate by under a point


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
