"""Are the labeled rows a fair sample? Labels that come from complaints make a model look worse than it is.

Choosing rows for being wrong raises the error rate, but leaves the errors where they always were. A real change puts
errors where none were expected. Both tests ask a forest where errors are to be expected.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from patching.trees import RandomForest

from ..errors import UserError
from ..findings import Findings
from ..log.encoding import Encoded
from ..log.schema import Schema
from ..shorthands import Array
from .rows import Rows

_MAX_ROWS = 3000
_DEVIATIONS = 3.5
_ADVICE = "If they were chosen with known chances, name that column with --chance. If they are fair, add --force."


def _numbers(schema: Schema, *parts: Rows) -> list[Array]:
    answers = np.array(sorted(set().union(*(rows.answers for rows in parts))), object)
    return [
        np.hstack(
            [
                Encoded.of_frame(schema, rows.X).one_hot(),
                rows.answers[:, None] == answers,
                *([] if rows.scores is None else [rows.scores] * 3),
            ]
        )
        for rows in parts
    ]


def _some(rows: Rows) -> Rows:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MAX_ROWS), dtype=int)]


def _expected(X: Array, marked: Array, others: Array) -> tuple[Array, Array]:
    """The chance of being ``marked``: of each row out of bag, and of the ``others``."""
    if marked.all() or not marked.any():
        return marked * 1.0, np.full(len(others), marked.mean())
    forest = RandomForest(
        60, min_samples_leaf=3, max_features=0.3 if X.shape[1] < 100 else "sqrt", oob_score=True, random_state=0
    )
    forest.fit(X, marked)
    return forest.oob_decision_function_[:, 1], forest.predict_proba(others)[:, 1]


def _separation(high: Array, low: Array) -> tuple[float, float]:
    """The area under the ROC curve, and its standard error if the two are alike."""
    if not (len(high) and len(low)):
        return 0.5, np.inf
    ranks = pd.Series(np.concatenate([high, low])).rank().to_numpy()
    area = (ranks[: len(high)].mean() - (len(high) + 1) / 2) / len(low)
    return float(area), float(np.sqrt((1 / len(high) + 1 / len(low)) / 12))


def _has_jumped(earlier: Array, now: Array) -> bool:
    """Whether the error rate is far above the earlier one, beyond chance and beyond its ups and downs."""
    before, rate, n_wrong = (earlier.sum() + 1) / (len(earlier) + 2), now.mean(), int(now.sum())
    parts = np.array_split(earlier, int(np.clip(len(earlier) // max(len(now), 100), 4, 16)))
    wobble = max(np.var([part.mean() for part in parts if len(part)]) - before * (1 - before) / len(parts[0]), 0)
    error = np.sqrt(before * (1 - before) * (1 / len(now) + 1 / len(earlier)) + wobble)
    large = rate - before > min(0.15, max(2 * before, 0.05)) and rate - before > _DEVIATIONS * error
    return bool(large and n_wrong >= 4 and bdtrc(n_wrong - 1, len(now), before) < 1e-3)


def check_update(schema: Schema, recent: Rows, new: Rows) -> None:
    """Refuse rows whose many errors could as well come from how they were chosen as from a change."""
    new = new[pd.Series(new.y).isin({*recent.y, *recent.answers}).to_numpy()]  # a new class is a change
    if not len(new) or not _has_jumped(recent.wrong, new.wrong):
        return
    old, new = recent[-2 * _MAX_ROWS :], _some(new)
    (X_old, X), wrong = _numbers(schema, old, new), new.wrong
    earlier, expected = _expected(X_old, old.wrong, X)
    before, rate = old.wrong.mean(), wrong.mean()
    if len(new) >= 100 and rate < 0.9 and rate - expected.mean() < (rate - before) / 4:
        return  # more rows came where errors were known to be, which misleads no learner
    if 0 < before < rate:
        usual, elsewhere = earlier[old.wrong], earlier[~old.wrong]
        if_changed = (1 - before / rate) * (usual.mean() - elsewhere.mean())
        error = np.sqrt(usual.var() / len(usual) + max(usual.var(), expected[wrong].var()) / wrong.sum())
        if usual.mean() - expected[wrong].mean() > max(if_changed / 2, _DEVIATIONS * error) and if_changed > 0:
            return  # the errors are where none were expected
    own = _expected(X, wrong, X[:1])[0]
    (area, error), (known, _) = (_separation(chance[wrong], chance[~wrong]) for chance in (own, expected))
    if area > max(known + 0.1, 0.65) and area - max(known, 0.5) > 3 * error:
        return  # the errors have a new pattern
    raise UserError(
        f"The deployed model is wrong on {rate:.0%} of these rows, against {before:.0%} before, and its errors show no "
        "new pattern. Either the data has changed, or the rows are a biased sample, such as complaints, from which a "
        f"patch would learn to spoil right answers. Nothing was learned. {_ADVICE}"
    )


def compare_with_unlabeled(schema: Schema, rows: Rows, force: bool, found: Findings) -> None:
    """A warning if the labeled rows are unlike the unlabeled ones among them; a refusal if they lean to errors."""
    labeled = rows.y != ""
    first, last = int(labeled.argmax()), len(labeled) - int(labeled[::-1].argmax())
    # Rows that wait for their labels at the log's end are no choice, nor is a fully labeled start.
    among = np.flatnonzero(~labeled[first:last]) + first
    mixed = np.flatnonzero(labeled[among[0] : among[-1]]) + among[0] if len(among) else among
    if min(len(among), len(mixed)) < 20:
        return
    chosen, rest = _some(rows[mixed]), _some(rows[among])
    X, others = _numbers(schema, chosen, rest)
    marked = np.arange(len(X) + len(others)) < len(X)
    chance: Any = _expected(np.vstack([X, others]), marked, X[:1])[0]
    area, error = _separation(chance[marked], chance[~marked])
    unlike, rate = area > 0.5 + max(0.06, _DEVIATIONS * error), chosen.wrong.mean()
    towards, error = _separation(*_expected(X, chosen.wrong, others))
    if rate > 0.4 and towards > 0.5 + max(0.05, _DEVIATIONS * error) and not force:
        raise UserError(
            f"The labeled rows are unlike the unlabeled ones, and the deployed model is wrong on {rate:.0%} of them. "
            "Either it has become that bad where they lie, or they are a biased sample, such as complaints, from which "
            f"a patch would learn to spoil right answers. Nothing was learned. {_ADVICE}"
        )
    if unlike or towards > 0.5 + max(0.05, _DEVIATIONS * error):
        found.add("unfair_labels", traits=["features"])
    elif rate > 0.5:
        found.add("mostly_errors", rate=float(rate))
