"""Rows that are alike are taken together, so that a million cost little."""

import numpy as np

from .._typing import Array


class Cells:
    """The rows whose ``keys`` are equal, once rounded down. Cells rise with the first key, and there must be a row."""

    def __init__(self, *keys: Array) -> None:
        key = np.zeros(len(keys[0]), np.int64)
        for part in keys:
            whole = np.floor(part).astype(np.int64) if part.dtype.kind == "f" else part.astype(np.int64)
            whole -= whole.min()
            key = key * (whole.max() + 1) + whole
        self._order = np.argsort(key.astype(np.min_scalar_type(key.max())), kind="stable")  # short keys sort by radix
        self._starts = np.flatnonzero(np.diff(key[self._order], prepend=-1))
        self.size = np.diff(self._starts, append=len(key))

    def first(self, values: Array) -> Array:
        return np.asarray(values[self._order[self._starts]])

    def sum(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values.take(self._order, 0), self._starts, axis=0, dtype=float))

    def mean(self, values: Array, weight: Array) -> Array:
        weight = weight.reshape(-1, *[1] * (values.ndim - 1))
        return np.asarray(self.sum(values * weight) / (self.sum(weight) + 1e-300))


def totals(values: Array, group: Array, n_groups: int) -> Array:
    """Sums over the last axis, by group."""
    flat = values.reshape(-1, values.shape[-1])
    at = (np.arange(len(flat))[:, None] * n_groups + group).ravel()
    return np.bincount(at, flat.ravel(), len(flat) * n_groups).reshape(*values.shape[:-1], n_groups)
