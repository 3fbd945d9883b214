"""From evidence to the experts' weights, to a rule that serves the metric, and to whether the patch steps in at all."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._typing import Array
from ..metrics import Metric, confusion
from .trust import Evidence

# The next constants were chosen on the development streams and logs. Lower bars gain a little right after a change,
# and step in more often where nothing can be gained.
_Z_TO_START = 1.5  # standard errors by which the pooled opinion must have beaten the base, before it first replaces it
_Z_OF_LOG_LOSS, _Z_REBATE = 2.0, 1.0  # a lead in log loss of the first lowers that bar by the second
# Beside a memory, the weights start at the experts that err least when the evidence misleads.
_PRIOR = {"scores": 0.15, "long boosting": 0.5, "long linear": 0.15, "forest": 0.15}
_PRIOR_ROWS_ALONE, _PRIOR_ROWS = 3.0, 40.0  # what the prior counts for
_MIXED = 10  # rows beside the commonest class, from which the evidence counts in full


class Decision(NamedTuple):
    weights: Array
    gains: Array | None  # of each answer, by true class; None where the likeliest class is the best answer
    active: bool


def chosen(probabilities: Array, gains: Array | None) -> Array:
    """The best answers, from probabilities with a row for each class."""
    return np.asarray((probabilities if gains is None else gains.T @ probabilities).argmax(axis=0))


def decided(
    evidence: Evidence, names: list[str], remembers: bool, dispersion: float, metric: Metric, active: bool
) -> Decision:
    """Where errors come in bursts, ``dispersion`` rows tell as much as one independent row."""
    recency, k = evidence.recency, evidence.opinions.shape[1]
    counts = recency / dispersion
    if remembers:
        # Rows of one class, such as a weekend's, flatter any expert that knows no other.
        counts = counts * min((len(counts) - np.bincount(evidence.labels).max()) / _MIXED, 1)
        alias = {} if "scores" in names else {"meaning": "scores"}
        prior = np.array([_PRIOR.get(alias.get(name, name), 0) for name in names], float)
        settings = prior * 1.1 / prior.sum(), _PRIOR_ROWS, False
        weights, tested = evidence.weights(counts, *settings), np.empty(evidence.opinions.shape[1:])
        # Weights that were fitted on a row would flatter the patch on it.
        first = np.arange(len(counts)) * 8 // len(counts) % 2 == 0
        for half in (first, ~first):
            tested[:, half] = evidence.pooled(evidence.weights(counts * ~half, *settings))[:, half]
    else:
        weights = evidence.weights(counts, np.full(len(names), 1.5 / len(names)), _PRIOR_ROWS_ALONE, True)
        tested = evidence.pooled(weights)
    gains = _gains(metric, tested, evidence.labels, recency)
    lead, error = metric.lead(evidence.labels, chosen(tested, gains), evidence.answers, k, recency)
    if metric.name == "accuracy":  # a sign test on the rows where the two differ
        each = ((chosen(tested, None) == evidence.labels) * 1.0 - (evidence.answers == evidence.labels)) * recency
        lead, error = each.sum(), np.sqrt(each @ each)
    needed = 0 if active else _Z_TO_START
    if remembers and _knows_more(evidence, names, tested, recency):
        needed -= _Z_REBATE
    return Decision(weights, gains, bool(lead > needed * error))


def _knows_more(evidence: Evidence, names: list[str], tested: Array, counts: Array) -> bool:
    """Whether the pooled probabilities clearly beat the base's, calibrated. That shows sooner than better answers."""
    if not (own := np.isin(names, ["scores", "meaning"])).any():
        return False
    alone = replace(evidence, opinions=evidence.opinions[own])
    calibrated = alone.pooled(alone.weights(counts, np.full(own.sum(), 1 / own.sum()), 1, False))
    rows = np.arange(len(counts))
    each = np.log((tested[evidence.labels, rows] + 0.01) / (calibrated[evidence.labels, rows] + 0.01)) * counts
    return bool(each.sum() > _Z_OF_LOG_LOSS * np.sqrt(each @ each))


def _gains(metric: Metric, probabilities: Array, labels: Array, counts: Array) -> Array | None:
    """What an answer gains depends on the confusion matrix, and that on the answers, so the two are found in turn."""
    if metric.name == "accuracy":
        return None
    k = len(probabilities)
    matrix = confusion(labels, chosen(probabilities, None), k, counts) + np.eye(k) / 2
    for _ in range(6):
        matrix = (
            matrix + confusion(labels, chosen(probabilities, metric.gains(matrix)), k, counts) + np.eye(k) / 2
        ) / 2
    return metric.gains(matrix)
