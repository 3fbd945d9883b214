"""When a metric has an alert: it is raised by evidence, and stands until there is evidence of a recovery."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .._typing import Array

_PROBABLE = 0.9  # that the fall exceeds the tolerance
_LUCKY = 3e-5  # for one metric, period and window: with 100 periods, six metrics and five windows, about 3 % in all
_WINDOWS = (1, 2, 4, 8, 16)  # periods over which a fall is averaged
_LASTING = 0.5  # of an estimate's variance stays in a mean over labeled periods; less did in 43 of 44 runs on real logs
_Z = 1.645
_LAG = 8  # periods; on generated logs, nine in ten falls of five points show within so many
_Z_TO_CLEAR = 2.5
_LABELS_TO_CLEAR = 30  # fewer cannot tell a fall of ten points from none
_BREAK_IN_REFERENCE = 0.05  # the least fall within the reference that counts as a break, and not as its normal range


@dataclass(frozen=True)
class Falls:
    """For each period: how far a metric is below the reference, with the errors of that, and the labels behind it."""

    fall: Array
    probability: Array  # that it exceeds the tolerance
    error: Array  # the posterior's standard deviation, on the side of a smaller fall
    luck: Array  # the standard error that the draw of the period's rows alone gives
    n_labels: Array
    exact: Array
    n_reference: int
    tolerance: float
    n_groups: int = 1  # that are looked at in the same way
    scale: float = 1.0

    def alerts(self, changed: Callable[[], Array]) -> Array:
        """``changed`` says in which periods the labels have shown a change. A fall may also be plain without them."""
        alert, raised = np.zeros(len(self.fall), bool), self._raised(changed)
        level, standard, by_labels, recovered = *self._in_reference(), True, list[int]()
        for t in range(self.n_reference, len(self.fall)) if raised.any() or level is not None else ():
            if raised[t]:
                by_labels = bool(self.n_labels[t]) or (by_labels and level is not None)
                level, recovered = self.fall[t], []
            elif level is not None and np.isfinite(self.fall[t]):
                recovered = [*recovered, t] if self.fall[t] - standard <= self.tolerance else []
                if recovered and self._recovered(recovered, level, by_labels, bool(changed()[t])):
                    level, standard = None, 0.0
            alert[t] = level is not None
        return alert

    def since(self, alert: Array, changed: Callable[[], Array], onset: Callable[[int, int, int], int]) -> int | None:
        """When the fall that stands in the last period most likely began: by the labels if they showed it."""
        if not alert[-1]:
            return None
        raised = int(np.flatnonzero(~alert)[-1]) + 1
        if raised == self.n_reference and (broken := self.broken_reference()) is not None:
            return broken
        first = max(int(np.flatnonzero(~(self.fall[:raised] > self.tolerance)).max(initial=-1)) + 1, self.n_reference)
        if changed()[raised] and not self.exact[first : raised + 1].all():  # estimates lag behind a fall
            return onset(max(first - _LAG, self.n_reference), raised, min(raised + _LAG, len(alert) - 1))
        return first + int(np.argmax([self._z(slice(t, raised + 1)) for t in range(first, raised + 1)]))

    def _raised(self, changed: Callable[[], Array]) -> Array:
        below = (self.fall > self.tolerance) & (np.arange(len(self.fall)) >= self.n_reference)
        raised, bar = below & (self.probability >= _PROBABLE), -ndtri(_LUCKY / self.n_groups)
        for t in np.flatnonzero(raised).tolist():
            run = t - int(np.flatnonzero(~below[:t]).max(initial=-1))
            z = [self._z(slice(t + 1 - k, t + 1)) for k in _WINDOWS if t + 1 - k >= self.n_reference]
            unlucky = max(self._z(slice(t + 1 - k, t + 1), False) for k in (1, run)) > _Z
            raised[t] = max(z) > bar or (unlucky and changed()[t])
        return np.asarray(raised)

    def _z(self, periods: slice, imputed: bool = True) -> float:
        """The mean fall in standard errors. Those of the posterior average out in part, and only with labels."""
        weight, reference = np.nan_to_num(self.luck[periods] ** -2.0), np.nansum(self.luck[: self.n_reference] ** -2.0)
        if not weight.sum():
            return 0.0
        fall, error = (np.nan_to_num(part[periods]) @ weight / weight.sum() for part in (self.fall, self.error))
        if not imputed and not self.exact[periods].all():  # the posterior has the luck of the unlabeled rows already
            return float(2 * fall * np.sqrt(weight.sum()))
        n_checked = max(np.minimum(self.n_labels[periods] / (_LABELS_TO_CLEAR * self.n_groups), 1).sum(), 1)
        variance = error**2 * (_LASTING + (1 - _LASTING) / n_checked) * imputed
        return float(fall / np.sqrt(1 / weight.sum() + 1 / max(reference, 1e-9) + variance))

    def _recovered(self, periods: list[int], level: float, by_labels: bool, changed: bool) -> bool:
        """Whether the latest periods, all within the tolerance, are better than the alert's ``level`` beyond luck.

        That takes more while the labels still show a change.
        """
        if by_labels and self.n_labels[periods].sum() < _LABELS_TO_CLEAR:
            return False
        error = np.sqrt(np.mean(self.luck[periods] ** 2 + self.error[periods] ** 2) / len(periods))
        return bool(level - self.fall[periods].mean() > error * (_Z_TO_CLEAR if changed else 1))

    def broken_reference(self) -> int | None:
        """The period at which the metric fell for good within the reference, as when a window has rolled on."""
        n = self.n_reference
        for t in range(1, n * (n < len(self.fall)) * bool(np.isfinite(self.fall[: n + 1]).all())):
            before = float(self.fall[:t].mean())
            lasting = self.fall[t : n + 1].min() - self.fall[:t].max() > max(
                self.tolerance, _BREAK_IN_REFERENCE * self.scale
            )
            noise = np.hypot(self.luck[:t], self.error[:t]).mean() / np.sqrt(t)
            after = np.hypot(self.luck[t : n + 1], self.error[t : n + 1]).mean() / np.sqrt(n + 1 - t)
            if lasting and self.fall[t : n + 1].mean() - before > -ndtri(10 * _LUCKY / self.n_groups) * np.hypot(
                noise, after
            ):
                return t
        return None

    def _in_reference(self) -> tuple[float | None, float]:
        """The level of an alert that stands from the start, and the standard from before it."""
        t = self.broken_reference()
        return (
            (None, 0.0)
            if t is None
            else (float(self.fall[t : self.n_reference + 1].mean()), float(self.fall[:t].mean()))
        )
