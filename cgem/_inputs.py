"""Checking, selecting and joining rows of any kind."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d, validate_data

from ._typing import Array, Rows, Seed


def as_rows(X: Rows) -> Rows:
    """X for passing on to a classifier: DataFrames and sparse matrices stay what they are."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series) or (isinstance(X, list) and X and isinstance(X[0], str)):
        return np.asarray(X, object)  # texts, for a pipeline that vectorises them
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "OU":
        return X
    return check_array(X, dtype=None, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=0)


def as_labels(y: Any, X: Rows) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if type(y) is np.ndarray and y.dtype.kind in "iubU" and y.shape == X.shape[:1]:
        return y
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    if missing := int(pd.isna(y).sum()):
        raise ValueError(f"y is missing in {missing} of {len(y)} rows; leave those rows out.")
    check_consistent_length(X, y)
    if not isinstance(y[0], str):
        check_classification_targets(np.unique(y).repeat(2))  # repeated: few rows a class are no cause for a warning
    return np.asarray(y)


def as_numbers(estimator: Any, X: Rows, *, reset: bool) -> Array:
    """X as dense finite floats, or an error that names the column."""
    owner, advice = type(estimator).__name__, "put an encoder or imputer before it in a pipeline"
    if isinstance(X, pd.DataFrame) and len(
        others := X.infer_objects().select_dtypes(exclude=["number", "bool"]).columns
    ):
        raise ValueError(f"{owner} needs numbers, but column {others[0]!r} holds something else; {advice}.")
    X = validate_data(estimator, X, reset=reset, dtype=np.float64, accept_sparse="csr", ensure_all_finite=False)
    X = X.toarray() if sparse.issparse(X) else np.ascontiguousarray(X)
    if not (finite := np.isfinite(X).all(axis=0)).all():
        name = getattr(estimator, "feature_names_in_", range(X.shape[1]))[int(finite.argmin())]
        raise ValueError(f"{owner} cannot use column {name!r}: it holds NaN or infinity; {advice}.")
    return np.asarray(X)


def take(X: Rows, rows: Array | slice) -> Rows:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def stack(first: Rows, second: Rows) -> Rows:
    if first.shape[1:] != second.shape[1:]:
        raise ValueError(f"Rows of shape {second.shape} cannot join rows of shape {first.shape}.")
    if isinstance(first, pd.DataFrame):
        second = second if isinstance(second, pd.DataFrame) else pd.DataFrame(second, columns=first.columns)
        if len(absent := first.columns.difference(second.columns)):
            raise ValueError(f"The new rows lack column {absent[0]!r}.")
        joined = pd.concat([first, second], ignore_index=True)
        return joined.astype(dict.fromkeys(first.select_dtypes("category").columns, "category"))
    return sparse.vstack([first, second], format="csr") if sparse.issparse(first) else np.concatenate([first, second])


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def generator(random_state: Seed) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy with ``seed`` wherever one is unset, in nested estimators too."""
    copy = clone(estimator)
    params = copy.get_params()
    return copy.set_params(**{k: seed for k in params if k.endswith("random_state") and params[k] is None})
