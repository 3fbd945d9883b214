"""A patch's error regions, in words."""

from copy import copy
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
    """The regions on the latest ``n_rows`` rows. Errors are those of the answers that the verdict judged."""

    n_rows: int
    regions: list[Region]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each region."""
        return pd.DataFrame(map(vars, self.regions), columns=list(Region.__annotations__)).set_index("region")

    __str__ = text.explanation


def explained(state: State) -> Explanation:
    """The rules describe all recent rows; the counts are of those that the verdict rests on."""
    recent, learner, verdict = state.recent, copy(state.learner), state.version.verdict
    rows = recent[pd.notna(recent.patched)]
    if rows.versions is not None:
        rows = rows[rows.versions == rows.versions[-1]]
    rows = rows[-(verdict.n_judged if verdict else 0) :]
    if not state.in_use:
        return Explanation(len(rows), [])
    learner.active_ = True
    rules = learner.explain(recent.X, recent.y, **recent.given).query("support > 0")[["rule", "fidelity"]]
    counts = learner.explain(rows.X, rows.y, patched=rows.patched, **rows.given).drop(columns=list(rules))
    table: Any = rules.join(counts, how="inner")
    regions, spelled = [], state.spellings
    for row in table.reset_index().to_dict("records"):
        changes = [
            Change(spelled.get(old, old), spelled.get(new, new), n) for (old, new), n in row.pop("changes").items()
        ]
        regions.append(Region(**row, changes=changes))
    return Explanation(len(rows), regions)
