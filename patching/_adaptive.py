"""Our successor to Patching."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._encoding import Encoding
from ._experts import Linear, Meaning, Member, forest_opinion, softmax, with_answers
from ._patching import Patcher
from ._regions import find_regions
from ._store import Batch, default_forest, fitted, joined, keep, take
from ._trust import Evidence, latest_change
from ._typing import Array, Estimator, Rows, Seed
from ._validation import check_count

IDEAS = ("forgetting", "meaning", "answer as feature", "linear", "caution")
_TREES, _NEW_TREES = 120, 20
_FEW_ROWS = 2000  # so many are cheap to learn from, however small the batches
_LINEAR_CELLS = 2**20
_SAMPLED_BATCHES, _STORED_BATCHES = 8, 32
_FLOOR = 0.02  # the share of each opinion that is spread over all classes


@dataclass
class _Panel:
    """The experts, all on one encoding and one list of classes."""

    encoding: Encoding
    classes: Array
    members: list[Member]
    meaning: Meaning
    linear: Linear | None


class AdaptivePatchingClassifier(Patcher):
    """Patching with no window to tune, which learns how far to trust the base.

    Three experts give an opinion on each row: a forest that also sees the base's answer, a linear model, and the
    base's confusion matrix, which says what its answers mean now. Their product is weighted by how each did on recent
    rows before it had learned them. The base's answers stand until that product has clearly beaten them. Stored
    batches are dropped when the error of the base or of the forest changes, and an update regrows only a sixth of
    the trees.

    Parameters
    ----------
    base : fitted estimator, function, torch module or None, default=None
        As in :class:`PatchingClassifier`.
    regions : {"forest", "tree", "rules", "clusters"} or classifier, default="forest"
        With "forest", any answer may be corrected. Any other choice finds error regions as
        :class:`PatchingClassifier` does, and confines the corrections to them.
    patch : classifier or None, default=None
        Takes the forest's place, gets X as you give it, and is fitted anew in each update.
    window : int or None, default=None
        An upper limit on the batches kept.
    max_rows : int, default=100_000
        An upper limit on the rows kept. The latest batch is always kept whole.
    without : sequence of str, default=()
        Ideas to turn off: "forgetting", "meaning", "answer as feature", "linear" or "caution".
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    active_ : bool
        Whether corrections are made at all.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> X, y = load_digits(return_X_y=True)
    >>> base = SVC().fit(X[::3], y[::3])
    >>> y = (y + 1) % 10  # every class is renamed after deployment
    >>> model = AdaptivePatchingClassifier(base, random_state=0).fit(X[1::18], y[1::18])
    >>> model.score(X[2::3], y[2::3]) > 0.9
    True
    """

    def __init__(
        self,
        base: Any = None,
        *,
        regions: Any = "forest",
        patch: Estimator | None = None,
        window: int | None = None,
        max_rows: int = 100_000,
        without: Sequence[str] = (),
        random_state: Seed = None,
    ) -> None:
        self.base = base
        self.regions = regions
        self.patch = patch
        self.window = window
        self.max_rows = max_rows
        self.without = without
        self.random_state = random_state

    def _learn(self, batch: Batch, classes: Array, seed: int) -> None:
        if not set(self.without) <= set(IDEAS):
            raise ValueError(f"without may name {', '.join(map(repr, IDEAS))}; got {self.without!r}.")
        rng = np.random.default_rng(seed)
        batches = self._bounded(keep(getattr(self, "batches_", []), batch, self.window))
        panel, evidence = getattr(self, "panel_", None), getattr(self, "evidence_", None)
        tallies = getattr(self, "tallies_", np.empty((0, 3)))
        if panel is not None:
            newest = self._evidence(panel, batch, classes)
            errors = [np.sum(labels != newest.labels) for labels in (newest.answers, newest.opinions[0].argmax(axis=0))]
            tallies = np.vstack([tallies, [len(batch.y), *errors]])[-len(batches) :]
            if "forgetting" not in self.without and (change := latest_change(tallies)):
                batches, tallies, panel = batches[change - len(tallies) :], tallies[:0], None
            known = panel is not None and evidence is not None and len(classes) == len(panel.classes)
            evidence = evidence.then(newest) if known else None  # type: ignore[union-attr]
        sample = _sample(batches, max(_SAMPLED_BATCHES * len(batch.y), _FEW_ROWS), rng)
        if evidence is None and len(sample.y) > 1:  # nothing has been scored yet, so hold some rows out
            held, rest = np.split(rng.permutation(len(sample.y)), [max(1, min(len(sample.y) // 3, 5000))])
            trial = self._refreshed(None, _rows(sample, rest), len(rest), classes, seed + 1, 2 * _NEW_TREES)
            evidence = self._evidence(trial, _rows(sample, held), classes)
        panel = self._refreshed(panel, sample, len(batch.y), classes, seed, _TREES)
        weights = np.zeros(0) if evidence is None else evidence.weights()
        active = evidence is not None and ("caution" in self.without or evidence.beats_base(weights))
        if self.regions != "forest":
            for_regions = self._inputs(panel.encoding, sample.X, sample.answers)[0]
            self.regions_ = find_regions(self.regions, for_regions, sample.answers != sample.y, None, seed)
        self.batches_, self.tallies_, self.evidence_, self.panel_ = batches, tallies, evidence, panel
        self.encoding_, self.weights_, self.active_ = panel.encoding, weights, active

    def _bounded(self, batches: list[Batch]) -> list[Batch]:
        rows = np.cumsum([len(batch.y) for batch in reversed(batches)])
        wanted = (np.arange(len(rows)) < _STORED_BATCHES) | (rows <= _FEW_ROWS)
        return batches[-max(1, int(np.sum(wanted & (rows <= check_count("max_rows", self.max_rows))))) :]

    def _refreshed(
        self, old: _Panel | None, sample: Batch, n_new: int, classes: Array, seed: int, n_trees: int
    ) -> _Panel:
        """New experts, which keep the younger trees of ``old`` and start from its linear model."""
        encoding = Encoding.of(sample.X)
        if old is not None and (old.encoding != encoding or len(old.classes) != len(classes)):
            old = None
        panel = _Panel(encoding, classes, [], Meaning.fit(sample.answers, sample.y, classes), None)
        numbers = encoding.numbers(sample.X)
        members = old.members if old and self.patch is None else []
        # While rows are few, a batch changes much and trees cost little.
        n_grown = min(n_trees, max(_NEW_TREES, _NEW_TREES * _FEW_ROWS // 2 // len(sample.y))) if members else n_trees
        model = default_forest(numbers, n_estimators=n_grown) if self.patch is None else self.patch
        features = self._features(panel, sample.X, numbers, sample.answers)
        panel.members = [Member(fitted(model, features, sample.y, None, seed), n_grown)]
        for member in members:
            if (room := n_trees - sum(m.n_trees for m in panel.members)) > 0:
                panel.members.append(member._replace(n_trees=min(member.n_trees, room)))
        if "linear" in self.without:
            return panel
        recent = slice(-max(n_new, min(_FEW_ROWS, _LINEAR_CELLS // numbers.shape[1])), None)
        return replace(panel, linear=Linear.fit(numbers[recent], sample.y[recent], classes, old and old.linear))  # type: ignore[arg-type]

    def _features(self, panel: _Panel, X: Rows, numbers: Rows, answers: Array) -> Rows:
        if self.patch is not None:
            return X
        return numbers if "answer as feature" in self.without else with_answers(numbers, answers, panel.classes)

    def _opinions(self, panel: _Panel, X: Rows, answers: Array, classes: Array) -> Array:
        """Log probabilities of shape (experts, classes, rows); the forest's come first."""
        numbers = panel.encoding.numbers(X)
        opinions = [forest_opinion(panel.members, self._features(panel, X, numbers, answers), classes)]
        if "meaning" not in self.without:
            opinions.append(panel.meaning.opinion(answers, classes))
        if panel.linear is not None:
            opinions.append(panel.linear.opinion(numbers, classes))
        return np.log(np.array([opinion.T for opinion in opinions], order="C") + _FLOOR / len(classes))

    def _evidence(self, panel: _Panel, batch: Batch, classes: Array) -> Evidence:
        opinions = self._opinions(panel, batch.X, batch.answers, classes)
        return Evidence(opinions, np.searchsorted(classes, batch.y), np.searchsorted(classes, batch.answers))

    def _pooled(self, X: Rows, answers: Array) -> tuple[Array, Array, Array]:
        """The rows that may be corrected, their probabilities, and each row's region if there is a model of those."""
        allowed = np.isin(answers, self.classes_) & self.active_  # nothing is known of an answer never seen
        assigned = np.full(len(answers), -1)
        if self.regions != "forest":
            assigned = self.regions_.assign(self._inputs(self.encoding_, X, answers)[0])
            allowed &= assigned >= 0
        if not len(rows := np.flatnonzero(allowed)):
            return rows, np.empty((0, len(self.classes_))), assigned
        opinions = self._opinions(self.panel_, X if allowed.all() else take(X, rows), answers[rows], self.classes_)
        return rows, softmax((self.weights_[:, None, None] * opinions).sum(axis=0)).T, assigned

    def _corrected(self, X: Rows, answers: Array) -> tuple[Array, Array]:
        labels = self._labels_like(answers)
        rows, probabilities, assigned = self._pooled(X, answers)
        labels[rows] = self.classes_[probabilities.argmax(axis=1)]
        return labels, np.where(labels != answers, 0, -1) if self.regions == "forest" else assigned

    def _probabilities(self, X: Rows, answers: Array, of_base: Array) -> Array:
        probabilities = of_base.copy()
        rows, probabilities[rows], _ = self._pooled(X, answers)
        return probabilities


def _rows(batch: Batch, rows: Array) -> Batch:
    return Batch(take(batch.X, rows), batch.y[rows], batch.answers[rows])


def _sample(batches: list[Batch], size: int, rng: np.random.Generator) -> Batch:
    """About ``size`` stored rows, oldest first: the latest quarter whole, and the rest drawn evenly."""
    later = np.cumsum([0, *(len(batch.y) for batch in reversed(batches))])[::-1]
    n_older = int(np.sum(later[1:] >= size / 4))
    share = (size - later[n_older]) / max(later[0] - later[n_older], 1)
    if share < 1:
        older = (_rows(batch, np.flatnonzero(rng.random(len(batch.y)) < share)) for batch in batches[:n_older])
        batches = [*older, *batches[n_older:]]
    return joined(batches)
