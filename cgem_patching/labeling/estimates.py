"""What `Estimator` answers."""

from dataclasses import dataclass

from ..findings import Finding
from ..render import labeling as text


@dataclass(frozen=True)
class Fitting:
    """How an estimator did on one half of its table, when fitted on the other."""

    error: float
    coverage: float | None
    n_rows: int
    max_labels: int
    notes: list[str]
    findings: list[Finding]

    __str__ = text.fitting


@dataclass(frozen=True)
class NewRows:
    """The estimated accuracy on new rows like the table's, labeled ones included."""

    accuracy: float
    low: float | None
    high: float | None
    goal_reached: bool


@dataclass(frozen=True)
class Check:
    """The estimated accuracy on a table's unlabeled rows, and on ``new_rows``; None while nothing is labeled."""

    accuracy: float | None
    goal_reached: bool
    next_rows: list[int]
    low: float | None
    high: float | None
    reliable: bool | None
    n_labeled: int
    n_unlabeled: int
    goal: float
    new_rows: NewRows | None
    notes: list[str]
    findings: list[Finding]

    __str__ = text.check
