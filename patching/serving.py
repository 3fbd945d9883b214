"""A fitted patch on columns that are checked already, without pandas. For `cgem_patching`; not public."""

from dataclasses import replace
from typing import Any

import numpy as np

from ._batches.encoding import indicators, places_of
from ._patcher import Patcher
from ._typing import Array

_CELLS_A_BLOCK = 2**19  # 2 MB, to stay in a core's cache
_WORDED = ("words", "text")


class Server:
    """A model's frozen scorer, with the built-in learners. It holds no rows, and threads may share it.

    A column is an array of numbers, or each cell's position in a list of texts and that list. Answers are positions in
    ``classes_``, and scores are probabilities over those. A row whose answer is -1 is left alone.
    """

    def __init__(self, model: Patcher, active: bool | None = None) -> None:
        """``active`` overrules the model on whether it steps in at all."""
        self.scorer, encoding = model._scorer(), model.encoding_
        self.scorer = self.scorer if active is None else replace(self.scorer, active=active)
        widths = [max(len(levels), 1) for levels in encoding.levels]
        self.width, starts = sum(widths), np.cumsum([0, *widths[:-1]]).tolist()
        self.layout = [
            (start, {level: i for i, level in enumerate(levels)}, kind)
            for start, levels, kind in zip(starts, encoding.levels, encoding.kinds, strict=True)
        ]

    def _numbers(self, columns: list[Any], rows: Array) -> Array:
        numbers = np.zeros((len(rows), self.width), np.float32)
        for (start, places, kind), column in zip(self.layout, columns, strict=True):
            if not isinstance(column, tuple):
                numbers[:, start] = column[rows] if not places else np.isnan(column[rows])
            elif kind in _WORDED:
                numbers[:, start : start + len(places)] = indicators(
                    [column[1][i] for i in column[0][rows]], places, kind
                )
            else:
                at = column[1][column[0][rows]]
                numbers[np.flatnonzero(at >= 0), start + at[at >= 0]] = 1
        return numbers

    def _blocks(self, columns: list[Any], answers: Array, scores: Any) -> Any:
        """The rows with an answer, in blocks that stay in the cache."""
        columns = [
            (column[0], np.array([[*places_of(value, places, "category"), -1][0] for value in column[1]], int))
            if isinstance(column, tuple) and kind not in _WORDED
            else column
            for (_, places, kind), column in zip(self.layout, columns, strict=True)
        ]
        known, size = (
            np.flatnonzero(answers >= 0),
            max(_CELLS_A_BLOCK // max(self.width, 8 * len(self.scorer.classes)), 64),
        )
        for rows in (known[start : start + size] for start in range(0, len(known), size)):
            yield rows, (self._numbers(columns, rows), answers[rows], None if scores is None else scores[rows])

    def rows(self, columns: list[Any], answers: Array, scores: Array | None) -> tuple[Array, Array, Array]:
        """Every row's answer, the rows in which the patch stepped in, and, if there are scores, their probabilities."""
        chosen, stepped, found = answers.copy(), [np.empty(0, int)], [np.empty((0, len(self.scorer.classes)))]
        for rows, block in self._blocks(columns, answers, scores) if self.scorer.active else ():
            inside, theirs, probabilities = self.scorer.served(*block)
            chosen[rows[inside]] = theirs
            stepped.append(rows[inside])
            found += [] if scores is None else [probabilities]
        return chosen, np.concatenate(stepped), np.concatenate(found)

    def few(self, rows: list[Any], answers: Array, scores: Array | None) -> tuple[Array, Array, Array]:
        """For lists of numbers and texts: those in which the patch stepped in, their answers and probabilities."""
        numbers = np.zeros((len(rows), self.width), np.float32)
        for row, values in zip(numbers, rows, strict=True):
            for (start, places, kind), value in zip(self.layout, values, strict=True):
                if type(value) is float:
                    row[start] = value != value if places else value
                else:
                    for place in places_of(value, places, kind if kind in _WORDED else "category"):
                        row[start + place] = 1
        return self.scorer.served(numbers, answers, scores)  # type: ignore[no-any-return]

    def doubt(self, columns: list[Any], answers: Array, scores: Array | None) -> Array:
        """One less the gap between each row's two likeliest classes, whether or not the patch steps in."""
        doubts = np.ones(len(answers))
        for rows, block in self._blocks(columns, answers, scores):
            doubts[rows] = self.scorer.doubt(*block)
        return doubts
