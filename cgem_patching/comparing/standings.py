"""Each model's metric, its difference from the first's, and the winner."""

from typing import Any

import numpy as np

from .contest import NONE, Contest
from .design import Design
from .estimation import Estimate, estimate
from .winner import ALPHA, is_decided


class Standings:
    """Of all rows or of one segment. ``alpha`` is the share of contests of equal models that may name a winner."""

    def __init__(self, contest: Contest, design: Design, alpha: float = ALPHA) -> None:
        self.contest, self.design, models = contest, design, range(len(contest.answers))
        self.differences = [Estimate(0.0, 0.0, 0.0, is_exact=True), *(self._against(m, 0) for m in models[1:])]
        sign = 1 if contest.costs is None else -1
        best = int(np.nanargmax([sign * difference.value for difference in self.differences]))
        self.leads = [self._lead(best, m) for m in models if m != best]
        # It must beat each of the others. Any of the models might do that by luck, on one side of a two-sided test.
        won = all(sign * lead.z > 0 and is_decided(lead, 2 * alpha / len(models)) for lead in self.leads)
        self.winner = best if won else None

    def _lead(self, model: int, other: int) -> Estimate:
        if model:
            return self._against(model, other) if other else self.differences[model]
        behind = self.differences[other]
        return behind._replace(value=-behind.value, low=-behind.high, high=-behind.low, z=-behind.z)

    def _against(self, model: int, baseline: int) -> Estimate:
        """In a mean over rows, those with equal answers cancel, and are left out for speed."""
        differ = self.contest.answers[model] != self.contest.answers[baseline]
        if not self.contest.is_additive or not len(rows := np.flatnonzero(differ)):
            return estimate(self.contest, self.design, model, baseline)
        found, share = estimate(self.contest.take(rows), self.design.take(rows), model, baseline), float(differ.mean())
        return found._replace(value=share * found.value, low=share * found.low, high=share * found.high)

    def rows(self, names: list[str], metric: str) -> list[dict[str, Any]]:
        """A model's wins are labeled rows that it gets right and the first wrong."""
        contest, found = self.contest, []
        labeled = contest.y != NONE
        right = (contest.answers == contest.y) & labeled
        for m, (name, difference) in enumerate(zip(names, self.differences, strict=True)):
            own = estimate(contest, self.design, m)
            row: dict[str, Any] = {"model": name, "metric": metric}
            row |= zip(("estimate", "low", "high"), own[:3], strict=True)
            row |= zip(("difference", "difference_low", "difference_high"), difference[:3], strict=True)
            counts = {"n_labels": labeled, "n_wins": right[m] & ~right[0], "n_losses": right[0] & ~right[m]}
            counts["n_abstentions"] = contest.answers[m] == NONE
            row |= {"winner": m == self.winner, "n_rows": len(contest)}
            found.append(row | {key: int(rows.sum()) for key, rows in counts.items()})
        return found
