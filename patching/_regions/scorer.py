"""What the paper's patching ends in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._batches.encoding import Encoding
from .._batches.store import take
from .._incremental import probabilities_of
from .._typing import Array, Estimator, Rows
from .finders import Regions


@dataclass(frozen=True)
class RegionScorer:
    """A patch for each error region. Its other methods are those of adaptive patching's `Scorer`."""

    classes: Array
    encoding: Encoding
    regions: Regions
    patches: dict[int, Estimator]
    active: bool = True

    def routed(self, for_regions: Rows, for_patches: Rows) -> tuple[Array, Iterator[tuple[Estimator, Array, Rows]]]:
        """Each row's region, and each patch with its rows."""
        assigned = self.regions.assign(for_regions)
        members = ((patch, np.flatnonzero(assigned == region)) for region, patch in self.patches.items())
        return assigned, ((patch, rows, take(for_patches, rows)) for patch, rows in members if len(rows))

    def served(self, numbers: Array, codes: Array, scores: Array | None) -> tuple[Array, Array, Array]:
        numbers = self.encoding.given(numbers, self.classes[codes])
        probabilities = np.zeros((len(codes), len(self.classes)))
        for patch, rows, features in self.routed(numbers, numbers)[1]:
            probabilities[rows] = probabilities_of(patch, features, self.classes)
        rows = np.flatnonzero(probabilities.any(axis=1))
        return rows, probabilities[rows].argmax(axis=1), probabilities[rows]

    def doubt(self, numbers: Array, codes: Array, scores: Array | None) -> Array:
        return np.ones(len(codes))
