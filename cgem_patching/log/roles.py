"""The columns of a log that are no features."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ..errors import UserError
from ..sources.sheet import plain


@dataclass(frozen=True)
class Roles:
    """In ``scores``, the class None is one to be found. A pool has no ``prediction``."""

    __stored__ = "roles", "target prediction scores time chance"

    target: str
    prediction: Any = None
    scores: dict[Any, str] = field(default_factory=dict)
    time: str | None = None
    chance: str | None = None

    @classmethod
    def of(cls, target: Any, prediction: Any, scores: Any = None, time: Any = None, chance: Any = None) -> Self:
        """``scores`` maps classes to columns, or is one column's name."""
        if not isinstance(scores, Mapping | str | None):
            raise UserError("scores must map each class to its column, as in {'late': 'p_late'}, or name one column.")
        given = {None: scores} if isinstance(scores, str) else dict(scores or {})
        roles = cls(str(target), str(prediction), {k: str(name) for k, name in given.items()}, time, chance)
        if len(set(map(plain, roles.names))) < len(roles.names):
            raise UserError("--target, --prediction, --score, --time and --chance must name different columns.")
        return roles

    @property
    def names(self) -> list[str]:
        return [name for name in (self.target, self.prediction, *self.scores.values(), self.time, self.chance) if name]
