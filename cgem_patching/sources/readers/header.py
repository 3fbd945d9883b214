"""Finding the header below a title."""

from collections.abc import Sequence
from typing import Any

from ..sheet import plain

TOP = 100  # rows in which it is sought


def header_row(top: Sequence[Sequence[Any]], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How well the best row serves as the header, and its index. A title is narrower than the header."""
    names = set(map(plain, wanted))
    scores = [(len(names & set(map(plain, row))), sum(bool(str(cell).strip()) for cell in row)) for row in top]
    best = max(scores, default=(0, 0))
    if best[0]:
        return best, scores.index(best)
    at = next((i for i, (_, width) in enumerate(scores) if width >= max(best[1] - 1, min(best[1], 2))), 0)
    return (0, best[1] * (TOP + 1) - at), at  # with no name to go by: the first row of about full width
