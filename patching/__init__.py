"""Fix a classifier that cannot be retrained: Batchwise Patching (Kauschke and Fürnkranz 2018) and its competitors."""

from ._adaptive import AdaptivePatchingClassifier
from ._controls import Baseline, Retrain
from ._ensembles import AUE, AWE
from ._ozaboost import OzaBoost
from ._patching import PatchingClassifier

__all__ = ["AUE", "AWE", "AdaptivePatchingClassifier", "Baseline", "OzaBoost", "PatchingClassifier", "Retrain"]
