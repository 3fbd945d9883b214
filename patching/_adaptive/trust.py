"""How far to trust each opinion, from rows that were scored before they were learned."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._typing import Array
from .experts import softmax

_MAX_CELLS = 20_000  # a limit on time: 5,000 rows of up to four classes


@dataclass
class Evidence:
    """Recent rows: each expert's log probabilities, of shape (experts, classes, rows), the label and base's answer."""

    __stored__ = "evidence", "opinions labels answers counts"

    opinions: Array
    labels: Array
    answers: Array
    counts: Any = None  # the rows' weights

    def then(self, newer: Self) -> Self:
        """Both, cut to the latest rows."""
        n = max(_MAX_CELLS // max(newer.opinions.shape[1], 4), 500)
        parts: Any = zip(self._parts(), newer._parts(), strict=True)
        return type(self)(*(np.concatenate(pair, axis=-1)[..., -n:].copy() for pair in parts))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate(each, axis=-1) for each in zip(*(part._parts() for part in parts), strict=True)))

    def _parts(self) -> tuple[Array, ...]:
        return (
            self.opinions,
            self.labels,
            self.answers,
            np.ones(len(self.labels)) if self.counts is None else self.counts,
        )

    def recency(self, even: bool) -> Array:
        """What each row counts for. The experts were worse on the older rows, unless they were cross-validated."""
        return np.asarray((1 if even else np.arange(1, len(self.labels) + 1) / len(self.labels)) * self._parts()[3])

    def pooled(self, weights: Array) -> Array:
        """Probabilities, a row for each class."""
        return softmax(np.tensordot(weights, self.opinions, 1))

    def weights(self, counts: Array, prior: Array, prior_rows: float, signed: bool) -> Array:
        """The exponents under which the product of the opinions is most likely, with each row taken ``counts`` times.

        The ``prior`` counts for ``prior_rows`` rows. Unless they may be ``signed``, none is below 0.
        """
        heard, weights = np.ones(len(prior), bool), np.zeros(len(prior))
        while heard.any():
            weights[heard] = _likeliest(self.opinions[heard], self.labels, counts, prior[heard], prior_rows)
            if signed or weights.min() >= 0:
                break
            heard &= weights >= 0
            weights[~heard] = 0
        return weights


def _likeliest(opinions: Array, labels: Array, counts: Array, prior: Array, prior_rows: float) -> Array:
    """By Newton's method."""
    flat, truth = opinions.reshape(len(opinions), -1), labels * len(counts) + np.arange(len(counts))
    of_truth = flat[:, truth]

    def loss(weights: Array) -> tuple[float, Array]:
        chances = softmax((weights @ flat).reshape(opinions.shape[1:]))
        misses = -np.log(chances.ravel()[truth] + 1e-300)
        return counts @ misses + prior_rows / 2 * ((weights - prior) ** 2).sum(), chances

    weights, (value, chances) = prior, loss(prior)
    for _ in range(8):
        expected = (opinions * chances).sum(axis=1)
        gradient = (expected - of_truth) @ counts + prior_rows * (weights - prior)
        hessian = (flat * (chances * counts).ravel()) @ flat.T - (expected * counts) @ expected.T
        step = np.linalg.solve(hessian + prior_rows * np.eye(len(prior)), gradient)
        while (trial := loss(weights - step))[0] > value and abs(step).max() > 1e-3:
            step /= 2
        weights, (value, chances) = weights - step, trial
        if abs(step).max() < 0.02:
            break
    return np.asarray(weights)
