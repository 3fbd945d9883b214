"""How adaptive patching learns a batch: score the experts on it, test for a change, refresh them, and weigh them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._batches.store import Logged, joined, keep, relabeled, rows_of, with_labels
from .._incremental import derived_seed
from .._patcher import Patcher
from .._regions.finders import find_regions
from .._typing import Array
from .._validation import check_count
from ..metrics import Metric
from .change import Tallies
from .decision import Decision, decided
from .memory import Memory
from .panel import FEW_ROWS, SAMPLED_BATCHES, Panel, Recipe
from .trust import Evidence

IDEAS = ("forgetting", "dispersion", "meaning", "answer as feature", "linear", "recent forest", "caution")
IDEAS_FOR_LOGS = ("scores", "long boosting", "recent boosting", "long linear", "offset")
_STORED_BATCHES = 32  # a limit on memory, at four times the paper's window
# Limits on time, chosen so that small updates cost no more than the paper's method's.
_MOST_WAITING = 250  # new rows, or half of the sample, make it worth refreshing the experts
_LEAST_CREDIT = 50  # the rows that even the smallest batch counts for
_CROSS_VALIDATED, _FOLDS = 600, 4  # rows: with more, the later half alone gives the 300 that a verdict wants
_FEW_REVISED = 0.05  # of the evidence. With more, its experts had learned too many wrong labels to be judged by it


class Learning(Patcher):
    """Each step replaces what has been learned, and changes nothing in place."""

    window: int | None
    max_rows: int
    without: Sequence[str]
    metric: Any
    text: Sequence[Any]

    panel_: Panel
    memory_: Memory | None
    scored_: Any  # the classes of the base's probabilities, if those are used
    tallies_: Tallies
    evidence_: Any
    experts_: list[str]
    weights_: Array
    gains_: Array | None
    active_: bool
    tested_: Array | None
    n_waiting_: int

    @property
    def _recipe(self) -> Recipe:
        return Recipe(self.patch, self.without, [self.text] if isinstance(self.text, str) else self.text)

    def _learn(self, batch: Logged, classes: Array, scored: Any, seed: int) -> None:
        if not set(self.without) <= {*IDEAS, *IDEAS_FOR_LOGS}:
            raise ValueError(f"without may name {', '.join(map(repr, IDEAS + IDEAS_FOR_LOGS))}; got {self.without!r}.")
        batches = self._bounded(keep(getattr(self, "batches_", []), batch, self.window))
        memory = self._remembered(batches, classes, scored, seed)
        batches, tallies, panel, evidence = self._reviewed(batches, classes, memory)
        self._settle(batches, tallies, panel, evidence, memory, classes, scored, seed)

    def _revise(self, labels: dict[int, Any], classes: Array, seed: int) -> None:
        memory, evidence, scored = self.memory_, self.evidence_, self.scored_
        if memory:
            rows = memory.rows._replace(y=relabeled(memory.rows.y, memory.later, labels))
            memory = replace(memory, rows=rows, scored=None if scored is None else np.searchsorted(classes, scored))
        n = len(evidence.labels) if evidence and len(classes) == len(self.classes_) else 0
        if memory and self._recipe.fits(self.panel_, memory) and sum(i < n for i in labels) < _FEW_REVISED * n:
            y = relabeled(classes[evidence.labels], np.arange(n)[::-1], labels)
            evidence = replace(evidence, labels=np.searchsorted(classes, y))
        else:
            evidence = None
        tallies = self.tallies_ if evidence else self.tallies_._replace(n_current=0)
        self._settle(with_labels(self.batches_, labels), tallies, None, evidence, memory, classes, scored, seed)

    def _settle(
        self,
        batches: list[Logged],
        tallies: Tallies,
        panel: Panel | None,
        evidence: Evidence | None,
        memory: Memory | None,
        classes: Array,
        scored: Any,
        seed: int,
    ) -> None:
        """Refresh the experts if that is due, and weigh them."""
        metric = Metric.of(self.metric, classes)
        active = evidence is not None and self.active_
        n_waiting = getattr(self, "n_waiting_", 0) + 1
        due = _credit(batches[-n_waiting:]) >= min(_sample_size(batches) / 2, _MOST_WAITING)
        if panel is None or evidence is None or due:
            sample = _sample(batches, seed)
            if evidence is None and len(sample.y) > 1:
                evidence = self._recipe.held_out(sample, classes, seed + 1, memory, _n_rows(batches))
            panel, n_waiting = self._refreshed(panel, sample, batches, n_waiting, classes, seed, memory), 0
        names = self._recipe.names(panel)
        decision = self._decided(evidence, names, memory, tallies, metric, active, even=False)
        self.batches_, self.tallies_, self.evidence_, self.panel_ = batches, tallies, evidence, panel
        self.encoding_, self.n_waiting_, self.scored_, self.experts_ = panel.encoding, n_waiting, scored, names
        self.memory_, (self.weights_, self.gains_, self.active_, self.tested_) = memory, decision

    def _decided(
        self, evidence: Any, names: list[str], memory: Any, tallies: Tallies, metric: Metric, active: bool, even: bool
    ) -> Decision:
        if evidence is None:
            return Decision(np.zeros(0), None, False, None)
        decision = decided(evidence, names, memory is not None, self._dispersion(tallies)[1], metric, active, even)
        return decision._replace(active=decision.active or "caution" in self.without)

    def _cross_validate(self) -> bool:
        """While a log's labels are few, judge the experts on all of them, in blocks of neighbouring rows."""
        memory, n, seed = self.memory_, _n_rows(self.batches_), derived_seed(self.seed_, self.n_batches_, 2)
        if not memory or len(memory.ages) > _CROSS_VALIDATED or n < 2 * _FOLDS:
            return False
        rows, folds = joined(self.batches_), np.array_split(np.arange(n), _FOLDS)
        parts = [self._recipe.tried(rows, held, self.classes_, seed, memory, n) for held in folds]
        if any(len(part.opinions) != len(self.experts_) for part in parts):
            return False
        self.evidence_, metric = Evidence.joined(parts), Metric.of(self.metric, self.classes_)
        decision = self._decided(self.evidence_, self.experts_, memory, self.tallies_, metric, False, even=True)
        self.weights_, self.gains_, self.active_, self.tested_ = decision
        return True

    def catch_up(self) -> None:
        if self.n_waiting_:
            seed, batches = derived_seed(self.seed_, self.n_batches_, 1), self.batches_
            sample = _sample(batches, seed)
            panel = self._refreshed(self.panel_, sample, batches, self.n_waiting_, self.classes_, seed, self.memory_)
            self.panel_, self.encoding_, self.n_waiting_ = panel, panel.encoding, 0

    def _remembered(self, batches: list[Logged], classes: Array, scored: Any, seed: int) -> Memory | None:
        """The long memory, for logs. A `window` bounds it as well."""
        if self.patch is not None or (scored is None and not isinstance(batches[-1].X, pd.DataFrame)):
            return None
        memory = getattr(self, "memory_", None)
        room = self.max_rows if self.window is None else _n_rows(batches)
        for batch in batches if memory is None or self.window is not None else batches[-1:]:
            before = None if self.window is not None and batch is batches[0] else memory
            memory = Memory.of(before, batch, None if scored is None else np.searchsorted(classes, scored), room, seed)
        return memory

    def _refreshed(
        self,
        old: Panel | None,
        sample: Logged,
        batches: list[Logged],
        n_waiting: int,
        classes: Array,
        seed: int,
        memory: Memory | None,
    ) -> Panel:
        waiting = batches[-n_waiting:]
        # A tree's cost goes with the sample's size, so this keeps an update's cost in step with its new rows.
        share = 1 if old is None else _credit(waiting) / _sample_size(batches)
        panel = self._recipe.refreshed(old, sample, _n_rows(waiting), classes, seed, share, memory, _n_rows(batches))
        if self.regions != "forest":
            for_regions = self._inputs(panel.encoding, sample.X, sample.answers)[0]
            self.regions_ = find_regions(self.regions, for_regions, sample.answers != sample.y, sample.weights, seed)
        return panel

    def _bounded(self, batches: list[Logged]) -> list[Logged]:
        rows = np.cumsum([len(batch.y) for batch in reversed(batches)])
        wanted = (np.arange(len(rows)) < _STORED_BATCHES) | (rows <= FEW_ROWS)
        return batches[-max(1, int(np.sum(wanted & (rows <= check_count("max_rows", self.max_rows))))) :]

    def _dispersion(self, tallies: Tallies) -> Array:
        return np.ones(2) if "dispersion" in self.without else tallies.dispersion()

    def _reviewed(
        self, batches: list[Logged], classes: Array, memory: Memory | None
    ) -> tuple[list[Logged], Tallies, Panel | None, Evidence | None]:
        """Score the experts on the latest batch, and give what of the stored state still holds after it."""
        if not hasattr(self, "panel_"):
            return batches, Tallies(np.empty((0, 3)), 0), None, None
        newest = self._recipe.evidence(self.panel_, batches[-1], classes)
        alike = self._recipe.names(self.panel_) == self.experts_ and self.evidence_ is not None
        watched = newest.answers, newest.opinions[0].argmax(axis=0)
        if memory and alike:  # then only a failure of the pooled opinion is worth forgetting for
            watched = newest.labels, newest.pooled(self.weights_).argmax(axis=0)
        counts = 1 if newest.counts is None else newest.counts
        tallies = self.tallies_.then(
            [len(newest.labels), *(np.sum(counts * (each != newest.labels)) for each in watched)], len(batches)
        )
        if "forgetting" not in self.without and (n_since := tallies.since_change(self._dispersion(tallies))):
            return batches[-n_since:], tallies._replace(n_current=0), None, None
        same_experts = self._recipe.fits(self.panel_, memory)
        known = alike and same_experts and self.evidence_.opinions.shape[:2] == newest.opinions.shape[:2]
        return batches, tallies, self.panel_, self.evidence_.then(newest) if known else None


def _n_rows(batches: list[Logged]) -> int:
    return sum(len(batch.y) for batch in batches)


def _credit(waiting: list[Logged]) -> int:
    return sum(max(len(batch.y), _LEAST_CREDIT) for batch in waiting)


def _sample_size(batches: list[Logged]) -> int:
    return min(max(SAMPLED_BATCHES * len(batches[-1].y), FEW_ROWS), _n_rows(batches))


def _sample(batches: list[Logged], seed: int) -> Logged:
    """Stored rows, oldest first: the latest quarter of the sample whole, and the rest drawn evenly."""
    size, rng = _sample_size(batches), np.random.default_rng(seed)
    later = np.cumsum([0, *(len(batch.y) for batch in reversed(batches))])[::-1]
    n_older = int(np.sum(later[1:] >= size / 4))
    share = (size - later[n_older]) / max(later[0] - later[n_older], 1)
    if share < 1:
        older = (rows_of(batch, np.flatnonzero(rng.random(len(batch.y)) < share)) for batch in batches[:n_older])
        batches = [*older, *batches[n_older:]]
    return joined(batches)
