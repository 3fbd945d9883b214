"""Estimate a classifier's accuracy without new labels: CGEM (Limberg, Wersing and Ritter 2020) and its peers."""

from ._baselines import (
    AverageConfidence,
    CalibratedConfidence,
    CrossValidation,
    Curve,
    DifferenceOfConfidences,
    Holdout,
    InterleavedTestTrain,
    ThresholdedConfidence,
)
from ._bayes import OptimalBayes
from ._cgem import CGEM
from ._confidence import configram
from ._estimator import Estimate, History
from ._glvq import GLVQ
from ._knn import KNN
from ._plus import CGEMPlus
from ._simulation import Trace, simulate
from ._svm import SVM
from ._teacher import Teacher

__all__ = [
    "CGEM",
    "GLVQ",
    "KNN",
    "SVM",
    "AverageConfidence",
    "CGEMPlus",
    "CalibratedConfidence",
    "CrossValidation",
    "Curve",
    "DifferenceOfConfidences",
    "Estimate",
    "History",
    "Holdout",
    "InterleavedTestTrain",
    "OptimalBayes",
    "Teacher",
    "ThresholdedConfidence",
    "Trace",
    "configram",
    "simulate",
]
