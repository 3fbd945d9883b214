"""A patch's error regions, in words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..render import patches as text
from .state import State


@dataclass(frozen=True)
class Change:
    """In a region, the patch turns the deployed model's answer ``old`` into ``new``."""

    old: str
    new: str
    n_rows: int


@dataclass(frozen=True)
class Region:
    region: int
    rule: str
    support: int
    errors_before: int
    errors_after: int
    fidelity: float  # the share of all rows on which the rule and the region agree
    changes: list[Change]

    __str__ = text.region


@dataclass(frozen=True)
class Explanation:
    """The regions on the latest ``n_rows`` rows. Errors are those of answers given before a row was learned."""

    n_rows: int
    regions: list[Region]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each region."""
        return pd.DataFrame(map(vars, self.regions), columns=list(Region.__annotations__)).set_index("region")

    __str__ = text.explanation


def explained(state: State) -> Explanation:
    recent = state.recent
    table: Any = state.learner.explain(recent.X, recent.y, patched=recent.patched, **recent.given).query("support > 0")
    regions, spelled = [], state.spellings
    for row in table.reset_index().to_dict("records"):
        changes = [
            Change(spelled.get(old, old), spelled.get(new, new), n) for (old, new), n in row.pop("changes").items()
        ]
        regions.append(Region(**row, changes=changes))
    return Explanation(len(recent), regions)
