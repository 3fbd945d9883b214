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
_SHARPNESS, _SHARPNESS_ALONE = 1.1, 1.5  # the sum of the prior's weights, beside a memory and without
_PRIOR_ROWS_ALONE, _PRIOR_ROWS = 3.0, 40.0  # what the prior counts for
_BLOCKS = 8  # of neighbouring rows, which go to the two halves of the cross-fitting in turn
_LEAST_CHANCE = 0.01  # bounds what one row adds to a log loss
_MIXED = 10  # rows beside the commonest class, from which the evidence counts in full

# Beside the offset model, labels are too few for a test of the answers. These bars were chosen on tweets, newsgroups
# and Caltech, and on embeddings of noise.
_Z_OF_LOG_LOSS_WHEN_FEW, _Z_WHEN_FEW = 0.0, -1.0


class Decision(NamedTuple):
    weights: Array
    gains: Array | None  # of each answer, by true class; None where the likeliest class is the best answer
    active: bool
    tested: Array | None  # the answers on the evidence's rows, by weights that were fitted on other rows


def chosen(probabilities: Array, gains: Array | None) -> Array:
    """The best answers, from probabilities with a row for each class."""
    return np.asarray((probabilities if gains is None else gains.T @ probabilities).argmax(axis=0))


def decided(
    evidence: Evidence,
    names: list[str],
    remembers: bool,
    dispersion: float,
    metric: Metric,
    active: bool,
    even: bool = False,
) -> Decision:
    """Where errors come in bursts, ``dispersion`` rows tell as much as one independent row.

    With ``even``, old rows count as much as new ones.
    """
    recency, k = evidence.recency(even), evidence.opinions.shape[1]
    counts = recency / dispersion
    if remembers:
        # Rows of one class, such as a weekend's, flatter any expert that knows no other.
        counts = counts * min((len(counts) - np.bincount(evidence.labels).max()) / _MIXED, 1)
        alias = {} if "scores" in names else {"meaning": "scores"}
        prior = np.array([_PRIOR.get(alias.get(name, name), 0) for name in names], float)
        prior = _alone(evidence, names, ["offset"], counts) if "offset" in names else prior * _SHARPNESS / prior.sum()
        settings = prior, _PRIOR_ROWS, False
        weights, tested = evidence.weights(counts, *settings), np.empty(evidence.opinions.shape[1:])
        # Weights that were fitted on a row would flatter the patch on it.
        first = np.arange(len(counts)) * _BLOCKS // len(counts) % 2 == 0
        for half in (first, ~first):
            tested[:, half] = evidence.pooled(evidence.weights(counts * ~half, *settings))[:, half]
    else:
        weights = evidence.weights(counts, np.full(len(names), _SHARPNESS_ALONE / len(names)), _PRIOR_ROWS_ALONE, True)
        tested = evidence.pooled(weights)
    gains = _gains(metric, tested, evidence.labels, recency)
    answers = chosen(tested, gains)
    lead, each = metric.lead(evidence.labels, answers, evidence.answers, k, recency)
    if metric.name == "accuracy":  # a sign test on the rows where the two differ
        each = ((answers == evidence.labels) * 1.0 - (evidence.answers == evidence.labels)) * recency
        lead = each.sum()
    needed = 0 if active else _Z_TO_START
    z = _lead_in_log_loss(evidence, names, tested, recency) if remembers else 0
    if "offset" in names and z > _Z_OF_LOG_LOSS_WHEN_FEW:
        needed = _Z_WHEN_FEW
    elif z > _Z_OF_LOG_LOSS:
        needed -= _Z_REBATE
    return Decision(weights, gains, bool(lead > needed * np.sqrt(each @ each)), answers if remembers else None)


def _alone(evidence: Evidence, names: list[str], some: list[str], counts: Array) -> Array:
    """The weights that calibrate ``some`` experts, with 0 for the others."""
    own, weights = np.isin(names, some), np.zeros(len(names))
    alone = replace(evidence, opinions=evidence.opinions[own])
    weights[own] = alone.weights(counts, np.full(own.sum(), 1 / own.sum()), 1, False)
    return weights


def _lead_in_log_loss(evidence: Evidence, names: list[str], tested: Array, counts: Array) -> float:
    """Of the pool over the base's calibrated probabilities, in standard errors. It shows sooner than better answers."""
    if not {"scores", "meaning"} & set(names):
        return 0
    calibrated = evidence.pooled(_alone(evidence, names, ["scores", "meaning"], counts))
    rows = np.arange(len(counts))
    each = (
        np.log((tested[evidence.labels, rows] + _LEAST_CHANCE) / (calibrated[evidence.labels, rows] + _LEAST_CHANCE))
        * counts
    )
    return float(each.sum() / max(np.sqrt(each @ each), 1e-12))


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
