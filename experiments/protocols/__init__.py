"""What protocol configs name: pure functions from a cell's config and data to a record."""

from ._chunks import interleaved_chunks
from ._learners import MoaLearner, SklearnForest

__all__ = ["MoaLearner", "SklearnForest", "interleaved_chunks"]
