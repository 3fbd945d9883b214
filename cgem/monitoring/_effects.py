"""What sets a class or a segment apart from the rest: a log odds ratio for each, as a hidden Markov model on a grid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._typing import Array

_STEP = 0.25
GRID = np.arange(-4, 6 + _STEP, _STEP)
_JUMPS = 0.12  # a period, in all groups together: about as many as the regression allows for the whole
_LEAST_JUMP, _MOST_JUMP = 0.004, 0.02  # for one group
_RETURN = 0.05  # a period, to what the group was like in the reference
_SUSPECT = 0.4  # the probability of a jump in a class whose share of the predictions has just fallen


def normal(mean: float, deviation: float) -> Array:
    density = np.exp(-(((GRID - mean) / deviation) ** 2) / 2)
    return np.asarray(density / density.sum())


_AFTER_JUMP = 0.8 * normal(1.7, 0.9) + 0.2 * normal(0, 2.5)  # mostly a failure, at 2 to 20 times the odds


@dataclass(frozen=True)
class Effects:
    """Probabilities of shape (n_groups, len(GRID)): now, and as they were in the reference."""

    belief: Array
    home: Array

    @classmethod
    def start(cls, n_groups: int, prior: Array) -> Self:
        belief = np.tile(prior, (n_groups, 1))
        return cls(belief, belief)

    def predict(self, suspect: Array | bool = False) -> Self:
        jump = np.where(suspect, _SUSPECT, np.clip(_JUMPS / len(self.belief), _LEAST_JUMP, _MOST_JUMP))[..., None]
        return replace(self, belief=(1 - jump - _RETURN) * self.belief + _RETURN * self.home + jump * _AFTER_JUMP)

    def update(self, log_likelihood: Array, in_reference: bool) -> Self:
        belief = (self.belief + 1e-200) * np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        return type(self)(belief, belief if in_reference else self.home)

    @property
    def mean(self) -> Array:
        return np.asarray(self.belief @ GRID)

    def sample(self, n: int, rng: np.random.Generator, groups: Array | slice = slice(None)) -> Array:
        """Of shape (n, n_groups). Each point of the grid but 0 stands for the values around it."""
        belief = self.belief[groups]
        offsets = np.arange(len(belief))
        at = np.searchsorted((belief.cumsum(axis=1) + offsets[:, None]).ravel(), offsets + rng.random((n, len(belief))))
        values = GRID[(at - offsets * len(GRID)).clip(0, len(GRID) - 1)]
        return np.asarray(values + (values != 0) * _STEP * (rng.random(values.shape) - 0.5))
