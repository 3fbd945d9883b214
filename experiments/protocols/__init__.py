"""What protocol configs name: pure functions from a cell's config and data to a record."""

from ._chunks import interleaved_chunks
from ._estimation import estimation_errors, labeling_runs
from ._learners import MoaLearner, SklearnForest

__all__ = ["MoaLearner", "SklearnForest", "estimation_errors", "interleaved_chunks", "labeling_runs"]
