"""Shorthands for annotations."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Rows: TypeAlias = Any  # an array, a sparse matrix or a DataFrame, one row an instance
Estimator: TypeAlias = Any  # anything with scikit-learn's interface
Seed: TypeAlias = int | np.random.RandomState | None
