"""Which rows to label, how accurate a classifier is, and when to stop: from nothing, or from an earlier table."""

from .estimates import Check, Fitting
from .estimator import Estimator
from .result import Labeling
from .rounds import label

__all__ = ["Check", "Estimator", "Fitting", "Labeling", "label"]
