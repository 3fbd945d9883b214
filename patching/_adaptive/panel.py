"""Adaptive patching's experts as one panel: how they are refreshed, and asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._batches.encoding import Encoding
from .._batches.store import Logged, default_forest, fitted, rows_of
from .._incremental import widen
from .._typing import Array, Estimator, Rows
from .experts import Linear, Meaning, Member, forest_opinion, rolled, with_answers
from .memory import Memory, beside, score_columns
from .trust import Evidence

SAMPLED_BATCHES = 8  # the paper's window
FEW_ROWS = 2000  # so many are worth learning from, however small the batches
_TRIAL_SHARE, _LINEAR_CELLS = 0.3, 2**20  # limits on time: of the trees in a trial, and of the linear model's rows
_MOST_HELD = 5000  # rows: as many as the evidence keeps
# The forest's trees: the paper's number, and fewer where boosting does most of the work.
_TREES, _TREES_BESIDE_MEMORY = 100, 30
_RECENT_TREES, _NEW_RECENT_TREES = 48, 16  # so the recent forest spans three updates
_FLOOR_BESIDE_MEMORY = 0.03  # chosen on the development logs, as the next was
_DOUBT = 0.15  # added to those small forests' opinions, which are too sure after a few one-sided batches


@dataclass
class Panel:
    """The experts, all on one encoding and one list of classes."""

    __stored__ = "panel", "encoding classes members meaning linear recent floor memory"

    encoding: Encoding
    classes: Array
    members: list[Member]
    meaning: Meaning
    linear: Linear | None
    recent: list[Member]
    floor: float = 0.1  # added to each opinion, spread over all classes; chosen on the development streams
    memory: Memory | None = None


class Recipe(NamedTuple):
    """The user's choices of experts."""

    patch: Estimator | None
    without: Sequence[str]
    text: Sequence[Any]

    def names(self, panel: Panel) -> list[str]:
        """The experts that give an opinion. The forest comes first."""
        short = {"forest": True, "meaning": True, "linear": panel.linear, "recent forest": panel.recent}
        names = [*(name for name, expert in short.items() if expert), *(panel.memory.names if panel.memory else [])]
        return [name for name in names if name not in self.without]

    def fits(self, panel: Panel, memory: Memory | None) -> bool:
        """Whether a panel that is refreshed with ``memory`` would have the same experts as this one."""
        built: dict[str, Any] = {} if panel.memory else {"linear": panel.linear, "recent forest": panel.recent}
        if (old := panel.memory) and memory:
            built |= {"long linear": old.linear or old.offset, "long boosting": old.long or not old.can_boost}
            if old.recent or panel.recent:  # of a saved model of format 3
                return False
            if bool(old.offset) != memory.wants_offset(self.without):
                return False
        return bool(memory) == bool(old) and all(expert or name in self.without for name, expert in built.items())

    def refreshed(
        self,
        old: Panel | None,
        sample: Logged,
        n_new: int,
        classes: Array,
        seed: int,
        share: float,
        memory: Memory | None,
        n_since: int,
    ) -> Panel:
        """New experts, which keep the younger trees of ``old`` and start from its linear models.

        The last ``n_new`` rows of the sample are new to ``old``. A ``share`` of the trees is grown. ``n_since`` rows
        came since the last change.
        """
        encoding = Encoding.of((memory.rows if memory else sample).X, text=self.text)
        if old is not None and memory and old.encoding.serves(encoding, sample.X):
            encoding = old.encoding
        if old is not None and (
            old.encoding != encoding or len(old.classes) != len(classes) or bool(old.memory) != bool(memory)
        ):
            old, share = None, 1
        most = _TREES_BESIDE_MEMORY if memory else _TREES
        n_trees = int(np.clip(most * share + 1e-9, 1, most))
        y, weights = sample.y, sample.weights
        panel = Panel(encoding, classes, [], Meaning.fit(sample.answers, y, classes, weights), None, [])
        numbers = encoding.numbers(sample.X)
        model = default_forest(numbers, n_estimators=n_trees) if self.patch is None else self.patch
        features = self._features(
            len(classes), sample.X, numbers, np.searchsorted(classes, sample.answers), sample.scores
        )
        grown = Member(fitted(model, features, y, weights, seed), n_trees)
        panel.members = rolled(grown, old.members if old and self.patch is None else [], most)
        if "linear" not in self.without and not memory:
            rows = slice(-max(n_new, min(FEW_ROWS, _LINEAR_CELLS // numbers.shape[1])), None)
            before = old.linear if old else None
            panel.linear = Linear.fit(
                numbers[rows], y[rows], classes, before, None if weights is None else weights[rows]
            )
        if "recent forest" not in self.without and not memory:
            rows = slice(-max(n_new, len(y) // SAMPLED_BATCHES), None)
            model = default_forest(numbers, n_estimators=_NEW_RECENT_TREES)
            forest = fitted(model, numbers[rows], y[rows], None if weights is None else weights[rows], seed, 1)
            panel.recent = rolled(Member(forest, _NEW_RECENT_TREES), old.recent if old else [], _RECENT_TREES)
        if memory:
            memory = replace(memory, linear=old.memory.linear if old and old.memory else None)
            panel.memory = memory.refreshed(encoding.numbers(memory.rows.X), classes, self.without, n_since, seed)
            panel.floor = _FLOOR_BESIDE_MEMORY
        return panel

    def opinions(
        self,
        panel: Panel,
        X: Rows,
        numbers: Rows,
        codes: Array,
        scores: Array | None,
        classes: Array,
        wanted: Sequence[str],
    ) -> Array:
        """Log probabilities of shape (experts, classes, rows). ``codes`` are the base's answers, as positions."""
        own, grown = codes, len(classes) > len(panel.classes)
        if grown:
            own = np.searchsorted(panel.classes, classes).clip(max=len(panel.classes) - 1)[codes]
        found = panel.memory.opinions(numbers, own, scores, wanted) if panel.memory else {}
        if grown:
            found = {name: widen(opinion.T, panel.classes, classes).T for name, opinion in found.items()}
        if "forest" in wanted:
            features = self._features(len(panel.classes), X, numbers, own, scores)
            found["forest"] = forest_opinion(panel.members, features, classes).T
        if "meaning" in wanted:
            found["meaning"] = panel.meaning.table(classes)[codes].T
        if "linear" in wanted and panel.linear:
            found["linear"] = panel.linear.opinion(numbers, classes).T
        if "recent forest" in wanted:
            found["recent forest"] = forest_opinion(panel.recent, numbers, classes).T
        if panel.memory:
            found |= {name: found[name] + _DOUBT / len(classes) for name in found if name.endswith("forest")}
        return np.log(np.array([found[name] for name in wanted], float, order="C") + panel.floor / len(classes))

    def evidence(self, panel: Panel, batch: Logged, classes: Array) -> Evidence:
        labels, codes = (np.searchsorted(classes, each) for each in (batch.y, batch.answers))
        numbers = panel.encoding.numbers(batch.X)
        opinions = self.opinions(panel, batch.X, numbers, codes, batch.scores, classes, self.names(panel))
        return Evidence(opinions, labels, codes, batch.weights)

    def held_out(self, sample: Logged, classes: Array, seed: int, memory: Memory | None, n_since: int) -> Evidence:
        """Evidence from a third of the rows, of smaller experts that learned the rest.

        In a log, neighbouring rows are alike, so that a random third would flatter the experts. There it is the last.
        """
        n = len(sample.y)
        if not memory:
            held = np.random.default_rng(seed).permutation(n)[: max(1, min(n // 3, _MOST_HELD))]
            return self.tried(sample, np.sort(held), classes, seed, None, n_since)
        n_held = max(1, min(n // (5 if n < n_since else 4 if n > 4000 else 3), _MOST_HELD))  # none of them thinned out
        return self.tried(sample, np.arange(n - n_held, n), classes, seed, memory, n_since)

    def tried(
        self, sample: Logged, held: Array, classes: Array, seed: int, memory: Memory | None, n_since: int
    ) -> Evidence:
        """Evidence from the ``held`` rows of the sample, of experts that learned all others."""
        rest = rows_of(sample, np.delete(np.arange(len(sample.y)), held))
        if memory:
            others = np.flatnonzero(~np.isin(memory.later, len(sample.y) - 1 - held))
            memory = memory.only(others if len(others) else np.zeros(1, int))
        share, n_since = 1 if memory else _TRIAL_SHARE, max(n_since - len(held), 1)
        trial = self.refreshed(None, rest, len(rest.y), classes, seed, share, memory, n_since)
        return self.evidence(trial, rows_of(sample, held), classes)

    def _features(self, n_classes: int, X: Rows, numbers: Rows, codes: Array, scores: Array | None) -> Rows:
        if self.patch is not None:
            return X
        if "answer as feature" in self.without:
            return numbers
        features, said = with_answers(numbers, codes, n_classes), score_columns(scores)
        return (
            features
            if said is None
            else beside(features, *[said] * min(-(-numbers.shape[1] // (16 * said.shape[1])), 16))
        )
