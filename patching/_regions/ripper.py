"""RIPPER (Cohen 1995) for two classes, with sample weights.

The usual library, wittgenstein, takes no sample weights, which the recency of batches needs.
"""

import math

import numpy as np
from scipy import sparse

from .._typing import Array, Rows
from ..rules import Condition, Rule
from ..trees._simd import kernel

_BINS = 128  # thresholds a feature: a limit on time
_SLACK_BITS = 64  # Cohen's value, as the next is
_OPTIMISATIONS = 2
_MAX_SPARSE_FEATURES = 2000  # a limit on memory


@kernel
def _best_condition(codes: Array, rows: Array, positive: Array, negative: Array, sums: Array) -> tuple[int, bool, int]:
    """The feature, direction and bin with the highest FOIL gain; feature -1 if nothing gains."""
    sums[:] = 0
    p = n = 0.0
    for row in rows:
        p, n = p + positive[row], n + negative[row]
        side, weight = int(negative[row] > 0), positive[row] + negative[row]
        for feature in range(codes.shape[1]):
            sums[feature, codes[row, feature], side] += weight
    best, found, before = 1e-9, (-1, False, 0), np.log2((p + 1) / (p + n + 1))
    for feature in range(codes.shape[1]):
        p_low = n_low = 0.0
        for code in range(sums.shape[1] - 1):
            if sums[feature, code, 0] + sums[feature, code, 1] == 0:
                continue
            p_low, n_low = p_low + sums[feature, code, 0], n_low + sums[feature, code, 1]
            for above, p_in, n_in in ((False, p_low, n_low), (True, p - p_low, n - n_low)):
                if p_in >= 2 and -p_in * before > best:  # the second is the most that it could gain
                    gain = p_in * (np.log2((p_in + 1) / (p_in + n_in + 1)) - before)
                    if gain > best:
                        best, found = gain, (feature, above, code)
    return found


def _subset_bits(total: float, chosen: float, chance: float) -> float:
    chance = min(max(chance, 1e-9), 1 - 1e-9)
    return -chosen * math.log2(chance) - (total - chosen) * math.log2(1 - chance)


class _Ripper:
    """Learns on binned features; a condition's threshold is a bin here."""

    def __init__(self, codes: Array, target: Array, weights: Array, n_conditions: int, seed: int) -> None:
        self.codes, self.columns = codes, np.ascontiguousarray(codes.T)
        self.positive, self.negative = weights * target, weights * ~target
        self.n_conditions = max(n_conditions, 2)
        self.rng = np.random.default_rng(seed)
        self.sums = np.empty((codes.shape[1], _BINS + 1, 2))
        self.known: dict[tuple[Condition, ...], Array] = {}

    def learn(self) -> list[Rule]:
        rules = self.cover([])
        for _ in range(_OPTIMISATIONS):
            for index in range(len(rules)):
                rules[index] = self.improved(rules, index)
            rules = self.cover(rules)
        return rules

    def meets(self, condition: Condition, rows: Array | slice = slice(None)) -> Array:
        return np.asarray((self.columns[condition.feature][rows] > condition.threshold) == condition.above)

    def covered(self, rules: list[Rule]) -> Array:
        inside = np.zeros(len(self.codes), bool)
        for rule in map(tuple, rules):
            if rule not in self.known:
                self.known[rule] = np.logical_and.reduce([self.meets(condition) for condition in rule])
            inside |= self.known[rule]
        return inside

    def bits(self, rules: list[Rule]) -> float:
        """The description length of the rules and their exceptions."""
        n = self.n_conditions
        theory = sum(0.5 * (math.log2(k + 1) + _subset_bits(n, k, k / n)) for k in map(len, rules))
        inside = self.covered(rules)
        false_in, false_out = self.negative @ inside, self.positive @ ~inside
        n_in, n_out = false_in + self.positive @ inside, false_out + self.negative @ ~inside
        return theory + sum(_subset_bits(t, e, e / t) for t, e in ((n_in, false_in), (n_out, false_out)) if t)

    def split(self, rows: Array) -> tuple[Array, Array]:
        """Two thirds to grow on and a third to prune on, stratified."""
        rows = self.rng.permutation(rows)
        rows = rows[np.argsort(self.positive[rows] > 0, kind="stable")]
        held = np.arange(len(rows)) % 3 == 2
        return np.sort(rows[~held]), np.sort(rows[held])

    def grown(self, rule: Rule, rows: Array) -> Rule:
        rule = list(rule)
        for condition in rule:
            rows = rows[self.meets(condition, rows)]
        while self.negative[rows].any():
            feature, above, code = _best_condition(self.codes, rows, self.positive, self.negative, self.sums)
            if feature < 0:
                break
            rule.append(Condition(feature, above, code, above))
            rows = rows[self.meets(rule[-1], rows)]
        return rule

    def pruned(self, rule: Rule, rows: Array, for_rule_set: bool) -> Rule:
        worth = []
        for condition in rule:
            rows = rows[self.meets(condition, rows)]
            p, n = self.positive[rows].sum(), self.negative[rows].sum()
            worth.append(p - n if for_rule_set else (p + 1) / (p + n + 2))
        return rule[: int(np.argmax(worth)) + 1] if rule else rule

    def cover(self, rules: list[Rule]) -> list[Rule]:
        """Add rules for the positives that are left, then drop those that cost more bits than they save."""
        rules, fewest = list(rules), self.bits(rules)
        while self.positive[rest := np.flatnonzero(~self.covered(rules))].any():
            grow, prune = self.split(rest)
            rule = self.pruned(self.grown([], grow), prune, for_rule_set=False)
            if not rule:
                break
            new = rest[self.covered([rule])[rest]]
            bits = self.bits([*rules, rule])
            if bits > fewest + _SLACK_BITS or self.negative[new].sum() >= self.positive[new].sum():
                break
            rules.append(rule)
            fewest = min(fewest, bits)
        for index in reversed(range(len(rules))):
            if self.bits(fewer := rules[:index] + rules[index + 1 :]) < self.bits(rules):
                rules = fewer
        return rules

    def improved(self, rules: list[Rule], index: int) -> Rule:
        """The cheapest of a rule, its replacement and its revision."""
        before, after = rules[:index], rules[index + 1 :]
        grow, prune = self.split(np.flatnonzero(~self.covered(before)))
        prune = prune[~self.covered(after)[prune]]
        variants = [self.pruned(self.grown(start, grow), prune, for_rule_set=True) for start in ([], rules[index])]
        return min([rules[index], *filter(None, variants)], key=lambda rule: self.bits([*before, rule, *after]))


def ripper(X: Rows, target: Array, weights: Array, seed: int) -> list[Rule]:
    """Rules for the rows where ``target`` is true, on up to 128 quantile thresholds a feature."""
    features = np.arange(X.shape[1])
    if sparse.issparse(X):
        features = np.sort(
            np.argsort(-np.bincount(X.indices, minlength=X.shape[1]), kind="stable")[:_MAX_SPARSE_FEATURES]
        )
        X = X[:, features].toarray()
    codes, edges = np.empty(X.shape, np.uint8), []
    for i, column in enumerate(np.ascontiguousarray(X.T, np.float32)):
        values = np.sort(column[~np.isnan(column)]).astype(float)
        distinct = np.append(np.unique(values), np.inf)
        cuts = (
            distinct[:-1]
            if len(distinct) <= _BINS
            else np.unique(values[np.linspace(0, len(values) - 1, _BINS, dtype=int)])
        )
        edges.append((cuts + distinct[np.searchsorted(distinct, cuts) + 1]) / 2)  # the last parts off missing values
        codes[:, i] = np.searchsorted(edges[-1], column)
    n_conditions = 2 * sum(map(len, edges))
    rules = _Ripper(codes, target, weights / weights.mean(), n_conditions, seed).learn()
    return [
        [
            c._replace(feature=int(features[c.feature]), threshold=float(edges[c.feature][int(c.threshold)]))
            for c in rule
        ]
        for rule in rules
    ]
