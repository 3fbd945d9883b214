"""`monitor`: how well a deployed model does, period by period. The statistics are in `cgem.monitoring`."""

from .watch import Watch
from .watching import monitor

__all__ = ["Watch", "monitor"]
