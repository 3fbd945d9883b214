"""What early reports say of a patch, where one of two classes is reported sooner and final labels are weeks old."""

from dataclasses import replace

import numpy as np

from patching.metrics import confusion

from .gain import Measure, coded
from .rows import Rows

_LEAST_ROWS = 30  # in the group that shows how many reports have come: its rate is then known to about a quarter


def early_lead(early: Rows, final: Rows, measure: Measure) -> float:
    """The patch's lead on the ``early`` rows, in standard errors; 0 if they cannot tell.

    A row counts as of the sooner class with its report, divided by the share of such reports that have come (Horvitz
    and Thompson). That share is read from rows which the patch leaves in that class, or else from all that it leaves
    alone: their rate of reports, over their rate of that class among the ``final`` rows.
    """
    reported = early.y != ""
    both = final.then(replace(early, y=np.where(reported, early.y, early.answers)))
    metric, labels, (y, before, after) = coded(both, measure)
    if len(labels) != 2 or not reported.any() or not len(final):
        return 0.0
    old = np.arange(len(y)) < len(final)
    sooner = int(y[~old][reported].mean() > y[old].mean())
    hit, group = (y == sooner) & np.append(np.ones(len(final), bool), reported), (before == after) & (after == sooner)
    if min(np.sum(group & old), np.sum(group & ~old)) < _LEAST_ROWS:
        group = before == after
    if not ((hit & group & old).any() and (hit & group & ~old).any()):
        return 0.0
    chance = hit[~old] / min(hit[group & ~old].mean() / hit[group & old].mean(), 1)
    gains = metric.gains(confusion(y[old], before[old], 2))
    lead = gains[:, after[~old]] - gains[:, before[~old]]
    each = chance * lead[sooner] + (1 - chance) * lead[1 - sooner]
    return float(each.sum() / max(np.sqrt(each @ each), 1e-12))
