"""Error regions as a table of rules."""

import numpy as np
import pandas as pd

from ._encoding import Encoding
from ._regions import Regions, RuleRegions, from_estimator, shallow_tree
from ._rules import in_words
from ._store import Batch
from ._typing import Array, Rows

_COLUMNS = ["rule", "support", "errors_before", "errors_after", "fidelity"]


def region_table(
    regions: Regions | None, encoding: Encoding, rows: Batch, assigned: Array, after: Array
) -> pd.DataFrame:
    """A row for each region. Where a region is no rule, a shallow tree's rules imitate it."""
    table = []
    numbers = encoding.numbers(rows.X, rows.answers)
    for region in range(regions.n_regions if regions else int(assigned.max()) + 1):
        inside = assigned == region
        if isinstance(regions, RuleRegions):
            rule, fidelity = _exact(regions, region, encoding), 1.0
        else:
            rule, fidelity = _imitated(numbers, inside, encoding)
        errors = [int((labels != rows.y)[inside].sum()) for labels in (rows.answers, after)]
        table.append((rule, int(inside.sum()), *errors, fidelity))
    return pd.DataFrame(table, columns=_COLUMNS).rename_axis("region")


def _any_of(regions: RuleRegions, encoding: Encoding) -> str:
    texts = [in_words(rule, encoding) for rule in regions.rules]
    return texts[0] if len(texts) == 1 else " or ".join(f"({text})" for text in texts)


def _exact(regions: RuleRegions, region: int, encoding: Encoding) -> str:
    if not regions.inverted:
        return in_words(regions.rules[region], encoding)
    return f"not ({_any_of(regions, encoding)})" if regions.rules else "every row"


def _imitated(numbers: Rows, inside: Array, encoding: Encoding) -> tuple[str, float]:
    """Rules, and the share of rows on which they agree with the region."""
    if inside.all():
        return "every row", 1.0
    tree = from_estimator(shallow_tree(8), numbers, inside, None, 0)
    if not isinstance(tree, RuleRegions) or not tree.rules:
        return "scattered rows that no short rule describes", float(np.mean(~inside))
    return _any_of(tree, encoding), float(np.mean((tree.assign(numbers) >= 0) == inside))
