"""The classes that a saved model may hold, for `cgem_patching.store`, which explains ``__stored__``. Not public."""

from . import AdaptivePatchingClassifier, PatchingClassifier
from ._adaptive.boosted import Boosted
from ._adaptive.change import Tallies
from ._adaptive.experts import Linear, Meaning, Member
from ._adaptive.memory import Memory
from ._adaptive.offset import Offset
from ._adaptive.panel import Panel
from ._adaptive.trust import Evidence
from ._batches.encoding import Encoding
from ._batches.store import Constant, Logged
from ._regions.finders import ClusterRegions, ModelRegion, RuleRegions
from .rules import Condition
from .trees import RandomForest

CLASSES = (
    AdaptivePatchingClassifier,
    Logged,
    Boosted,
    Memory,
    ClusterRegions,
    Condition,
    Constant,
    Encoding,
    Evidence,
    Linear,
    Meaning,
    Member,
    ModelRegion,
    Offset,
    Panel,
    PatchingClassifier,
    RandomForest,
    RuleRegions,
    Tallies,
)
