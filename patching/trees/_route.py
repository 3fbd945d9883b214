"""Kernels that send rows down trees."""

import numpy as np

from .._typing import Array
from ._grow import WIDTH, Trees
from ._simd import filled, inlined, kernel, load32, store, where_eq, where_le

BLOCK = 256
_U = np.uint64


@inlined
def route(X: Array, root: int, feature: Array, threshold: Array, child: Array, reached: Array, active: Array) -> None:
    """Find each row's leaf. All rows descend a level at a time, so no step waits for a branch."""
    for i in range(len(X)):
        reached[i], active[i] = root, i
    n = _U(len(X) if feature[root] >= 0 else 0)
    while n:
        kept = _U(0)
        for j in range(n):
            row = active[j]
            node = reached[row]
            node = np.uint32(child[node] + np.uint32(not X[row, np.uint32(feature[node])] <= threshold[node]))
            reached[row], active[kept] = node, row
            kept += _U(feature[node] >= 0)
        n = kept


@inlined
def _add_leaf(trees: Trees, node: int, votes: Array, row: int) -> None:
    first = _U(trees.child[node])
    votes[row, trees.leaf_class[first]] += trees.leaf_share[first]
    if trees.feature[node] < -1:
        for entry in range(first + _U(1), first + _U(-trees.feature[node])):
            votes[row, trees.leaf_class[entry]] += trees.leaf_share[entry]


@kernel
def vote(X: Array, trees: Trees, votes: Array, reached: Array, active: Array) -> None:
    """Add the class shares of each row's leaves to ``votes``."""
    block = len(reached)
    for root in trees.roots:
        for start in range(0, len(X), block):
            rows = X[start : start + block]
            route(rows, root, trees.feature, trees.threshold, trees.child, reached, active)
            for i in range(len(rows)):
                _add_leaf(trees, reached[i], votes, _U(start + i))


@kernel
def vote_small(columns: Array, trees: Trees, votes: Array, splits: Array, places: Array) -> None:
    """As `vote`, for small trees: 32 rows visit every split together.

    ``columns`` and ``votes`` are transposed, and padded to whole vectors.
    """
    n_classes, n = votes.shape
    for tree in range(len(trees.roots)):
        root = np.int64(trees.roots[tree])
        end = np.int64(trees.roots[tree + 1]) if tree + 1 < len(trees.roots) else len(trees.feature)
        # A row's place is its node, or minus one minus its class once it is in a pure leaf.
        n_splits, n_mixed = 0, 0
        for node in range(root, end):
            pure = trees.feature[node] == -1
            places[node - root] = -1 - np.int64(trees.leaf_class[trees.child[node]]) if pure else node - root
            if trees.feature[node] >= 0:  # a parent precedes its children
                splits[n_splits] = node
                n_splits += 1
            elif not pure:
                n_mixed += 1
                splits[len(splits) - n_mixed] = node
        for start in range(0, n, WIDTH):
            place = filled(load32(columns, start), places[0])
            for k in range(n_splits):
                node = int(np.int64(splits[k]))
                x = load32(columns, trees.feature[node] * n + start)
                left = _U(trees.child[node]) - _U(root)
                side = where_le(x, trees.threshold[node], places[left], places[left + _U(1)])
                place = where_eq(place, places[_U(node - root)], side, place)
            for label in range(n_classes):
                before = load32(votes, label * n + start)
                store(votes, label * n + start, where_eq(place, -1 - label, before + 1, before))
            for k in range(len(splits) - n_mixed, len(splits)):
                node = int(np.int64(splits[k]))
                for entry in range(np.int64(trees.child[node]), np.int64(trees.child[node]) - trees.feature[node]):
                    at = trees.leaf_class[entry] * n + start
                    before = load32(votes, at)
                    store(votes, at, where_eq(place, node - root, before + trees.leaf_share[entry], before))


@kernel
def transpose(X: Array, order: Array, columns: Array) -> None:
    """Write the rows ``order`` of X as columns, with +inf for a missing value."""
    for start in range(0, len(order), 16):
        for feature in range(X.shape[1]):
            for i in range(_U(start), _U(min(start + 16, len(order)))):
                value = X[_U(order[i]), feature]
                columns[feature, i] = value if value == value else np.inf


@kernel
def are_bytes(columns: Array) -> bool:
    for column in columns:
        misses = 0
        for j in range(len(column)):
            misses += (column[j] < 0) | (column[j] > 255) | (np.floor(column[j]) != column[j])
        if misses:
            return False
    return True
