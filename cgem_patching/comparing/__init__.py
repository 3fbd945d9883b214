"""Which of several models is better, from the fewest labels."""

from .result import Comparison, compare

__all__ = ["Comparison", "compare"]
