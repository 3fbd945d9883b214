"""Compiled trees. Each kernel is compiled at its first use, and cached on disk."""

from ._forest import RandomForest
from ._hoeffding import HoeffdingTree

__all__ = ["HoeffdingTree", "RandomForest"]
