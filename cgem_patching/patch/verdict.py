"""Does patching help? The patch's answers beside the deployed model's, on rows that it had not learned."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import bdtrc

from patching.metrics import Metric, confusion

from ..findings import Finding, Findings, notes_of
from ..render import patches as text
from .rows import Rows

_DEVIATIONS = 1.645  # one-sided, at 5 %
_WORDS = {"balanced_accuracy": "balanced accuracy", "f1_macro": "macro F1", "cost": "cost a row"}


@dataclass(frozen=True)
class ClassScores:
    """A score is None where it is undefined."""

    __stored__ = "class scores", "label n_rows precision_before precision_after recall_before recall_after"

    label: str
    n_rows: int
    precision_before: float | None
    precision_after: float | None
    recall_before: float | None
    recall_after: float | None

    __str__ = text.class_scores


@dataclass(frozen=True)
class Verdict:
    """How a patch did on rows that it had not learned.

    ``before``, ``after`` and ``majority`` are the ``metric`` of the deployed model, of the patched one, and of always
    answering the commonest class. With no new row to judge on, they are None.
    """

    __stored__ = (
        "verdict",
        "n_rows metric before after majority accuracy_before accuracy_after mended broken helps classes with_updates "
        "held_out notes findings",
    )

    n_rows: int = 0
    metric: str = "accuracy"
    before: Any = None
    after: Any = None
    majority: Any = None
    accuracy_before: Any = None
    accuracy_after: Any = None
    mended: int = 0
    broken: int = 0
    helps: bool = False  # beyond chance
    classes: list[ClassScores] = field(default_factory=list)
    with_updates: float | None = None  # the metric, had the patch learned each batch of these rows in turn
    held_out: bool = False  # the rows are the end of a log, and not a whole update
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def on(cls, rows: Rows, patched: Any, along: Any, chosen: Any, found: Findings, held_out: bool) -> Self:
        """``along`` are the answers with an update after each batch, if there were several."""
        every = [rows.y, rows.answers, patched, patched if along is None else along]
        labels = np.array(sorted(set().union(*every)), object)
        y, before, after, updated = (np.searchsorted(labels, each) for each in every)
        metric, k = Metric.of(chosen, labels), len(labels)
        weights = np.ones(len(y)) if rows.weights is None else rows.weights / rows.weights.mean()
        commonest = np.full(len(y), np.bincount(y, weights).argmax())
        matrices = [confusion(y, answers, k, weights) for answers in (before, after, commonest, updated)]
        scores = [abs(metric(matrix)) if metric.name != "cost" else -metric(matrix) + 0.0 for matrix in matrices]
        mended, broken = int(np.sum((after == y) & (before != y))), int(np.sum((before == y) & (after != y)))
        lead, error = metric.lead(y, after, before, k, weights)
        if metric.name == "accuracy" and rows.weights is None:  # the sign test is exact
            helps = mended > broken and bdtrc(mended - 1, mended + broken, 0.5) <= 0.05
        else:
            helps = lead > _DEVIATIONS * error and mended >= 5
        classes = [_scores(str(label), i, int(np.sum(y == i)), matrices[:2]) for i, label in enumerate(labels)]
        for lost in filter(_is_given_up, classes):
            found.add("class_given_up", label=lost.label, before=lost.recall_before, after=lost.recall_after)
        name = f"F1 of {chosen.partition(':')[2]!r}" if metric.name == "f1" else _WORDS.get(metric.name, metric.name)
        accuracies = [float(np.trace(matrix) / matrix.sum()) for matrix in matrices[:2]]
        later = None if along is None else scores[3]
        return cls(
            n_rows=len(y),
            metric=name,
            before=scores[0],
            after=scores[1],
            majority=scores[2],
            accuracy_before=accuracies[0],
            accuracy_after=accuracies[1],
            mended=mended,
            broken=broken,
            helps=bool(helps),
            classes=classes,
            with_updates=later,
            held_out=held_out,
            notes=notes_of(found),
            findings=list(found),
        )

    __str__ = text.verdict

    def __restored__(self, version: int) -> None:
        if version < 4:
            found = [Finding._of("earlier_release", {"text": note}) for note in self.notes]
            object.__setattr__(self, "findings", found)


def _scores(label: str, i: int, n_rows: int, matrices: list[Any]) -> ClassScores:
    totals = [(matrix[i, i], matrix.sum(axis=axis)[i]) for axis in (0, 1) for matrix in matrices]
    return ClassScores(label, n_rows, *(float(hits / total) if total else None for hits, total in totals))


def _is_given_up(scores: ClassScores) -> bool:
    before, after = scores.recall_before or 0, scores.recall_after or 0
    return after <= before / 2 and (before - after) * scores.n_rows >= 3
