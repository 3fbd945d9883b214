"""A log, period by period, as `cgem.monitoring` takes it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cgem.monitoring import MOST_CLASSES, Monitor

from ..errors import UserError
from ..log.encoding import Encoded
from ..log.log import Log
from ..log.periods import periods_of
from ..log.schema import Choices
from ..log.selection import unfair_traits
from ..shorthands import Array
from ..sources.cells import canonical, distinct
from ..sources.sheet import plain

_ROUGH = 100  # with fewer labels, the reference's accuracy is uncertain by over three points


class Timeline:
    """The rows that have a prediction. ``rows`` are positions in the log, and classes are positions in ``classes``."""

    def __init__(self, log: Log, period: Any, reference: Any, choices: Choices) -> None:
        self.log, self.periods, self.classes = log, periods_of(log, period, log.roles.time), sorted(log.classes.known)
        if (n := len(self.classes)) > MOST_CLASSES:
            raise UserError(f"{log.table.sheet.path} has {n} classes, and at most {MOST_CLASSES} can be monitored.")
        prediction, rows = log.numbered(log.answers), np.argsort(self.periods.of_row, kind="stable")
        log.findings.count("no_prediction", np.sum(prediction < 0))
        self.rows = rows = rows[prediction[rows] >= 0]
        self.period, self.n_reference = self.periods.of_row[rows], self.periods.before(reference)
        if not len(rows) or self.period[0] >= self.n_reference:
            raise UserError(
                f"The reference periods have no prediction in column {log.roles.prediction!r}. Leave them out or, "
                "where a patch was not yet in use, fill in the deployed model's answers."
            )
        self.prediction, self.y, self.chance = prediction[rows], log.numbered(log.y)[rows], log.chances[rows]
        schema = log.schema(choices, [self.periods.column], needed=False)
        self.features = Encoded.of(schema, schema.columns(log.table), len(log)).take(rows)
        self._check()

    def count(self, rows: Array | slice = slice(None)) -> Array:
        return np.bincount(self.period[rows], minlength=len(self.periods.names))

    @cached_property
    def scores(self) -> Array | None:
        """A column for each class. A row without scores gets the mean of those with its prediction."""
        if (given := self.log.scores) is None:
            return None
        scores = np.zeros((len(self.rows), max(len(self.classes), 2)))
        scores[:, [self.classes.index(label) for label in given]] = given.to_numpy()[self.rows]
        if given.shape[1] == 1:  # the other class has not appeared yet
            scores[:, 1] = 1 - scores[:, 0]
        if (missing := ~(scores.sum(axis=1) > 0.5)).any():
            self.log.findings.count("no_score", missing.sum())
            means = pd.DataFrame(scores[~missing]).groupby(self.prediction[~missing]).mean()
            scores[missing] = means.reindex(self.prediction[missing]).fillna(1 / scores.shape[1])
        return scores

    def monitor(self, seed: int) -> Monitor:
        given: Any = {"scores": self.scores, "X": self.features.X, "categorical": list(self.features.levels)}
        return Monitor(
            self.prediction, self.y, self.count(), self.n_reference, chance=self.chance, random_state=seed, **given
        )

    def with_answers(self, scores: bool) -> Encoded:
        """The features, the prediction, and perhaps the score of the predicted class."""
        features = self.features.with_column(self.log.roles.prediction, self.prediction, self.classes)
        if scores and self.scores is not None:
            return features.with_column("score of the prediction", self.scores[np.arange(len(self.y)), self.prediction])
        return features

    def _check(self) -> None:
        log, first = self.log, self.rows[(self.period < self.n_reference) & (self.y >= 0)]
        if not len(first) and self.scores is None:
            raise UserError(
                f"The {self.n_reference} reference periods have no label in column {log.roles.target!r}, and there "
                "are no scores. Label some of their rows, give a longer --reference, or give --score."
            )
        if len(first) < _ROUGH:
            log.findings.add("small_reference" if len(first) else "unlabeled_reference", n=len(first))
        if traits := unfair_traits(log, self.periods.of_row):
            log.findings.add("unfair_labels", traits=traits)
        patched = plain(log.roles.prediction) == "patched" and len(log.table.sheet.positions("changed")) == 1
        if patched and "True" in map(canonical, distinct(log.table["changed"].take(first))[1]):
            log.findings.add("patched_reference")
