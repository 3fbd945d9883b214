"""Logs whose outcomes come late: with their real waits, or with made ones."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ._logs import Log, deployed
from ._types import Data

_START = pd.Timestamp("2024-01-01")
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class LateLog:
    """A log in periods of ``days``. ``label_time`` is NaT where no outcome is reported: that is the ``default``."""

    log: Log
    time: pd.Series
    label_time: pd.Series
    days: int
    matures: int  # days
    default: str | None

    def end(self, t: int) -> pd.Timestamp:
        """The last moment of a period."""
        return self.time.iloc[0].normalize() + (t + 1) * self.days * _DAY - pd.Timedelta(seconds=1)

    def frame(self) -> pd.DataFrame:
        """As a user would have it in the end: with `time`, `label_time`, and `actual` where one was reported."""
        frame = self.log.frame().copy().assign(time=self.time, label_time=self.label_time)
        return frame.assign(actual=frame["actual"].where(self.label_time.notna()))

    def known(self, t: int) -> np.ndarray:
        """The rows whose outcome was reported, or was the default, at the end of a period."""
        return np.asarray((self.label_time <= self.end(t)) | (self.time + self.matures * _DAY <= self.end(t)))


def late_log(
    data: Data, seed: int, waits: str, days: int, median: float, sigma: float, longest: int, **log: Any
) -> LateLog:
    """``log`` are the settings of `deployed`. The commonest class is never reported, and the others after a wait.

    ``waits`` is "real", for a table with `label_time`; "made", for log-normal ones; "by feature", where the first
    numeric column makes them up to four times shorter or longer; or "changing", where they halve in the middle.
    """
    ours = ["label_time", "booking_id"]
    found = deployed(replace(data, X=data.X.drop(columns=ours, errors="ignore")), seed, **log)
    n = len(found.y)
    if waits == "real":
        rows = np.unique(np.linspace(0, len(data.y) - 1, min(log["max_rows"] or len(data.y), len(data.y)), dtype=int))
        times = data.X.iloc[rows[-n:]].reset_index(drop=True)
        time, label_time = (times[name].astype("datetime64[us]") for name in ("time", "label_time"))
        period = ((time - time[0].normalize()) // (days * _DAY)).to_numpy()
        borders = np.searchsorted(period, np.arange(period[-1] + 1)).tolist()  # the last period is not whole
        found = replace(found, periods=[slice(a, b) for a, b in pairwise(borders)])
        return LateLog(found, time, label_time, days, int((label_time - time).max() / _DAY), None)
    place = np.concatenate([t + np.arange(p.stop - p.start) / (p.stop - p.start) for t, p in enumerate(found.periods)])
    time, rng = pd.Series(_START + pd.to_timedelta(place * days, "D")).dt.floor("s"), np.random.default_rng(seed)
    wait = median * np.exp(sigma * rng.normal(size=n))
    if waits == "by feature":
        wait *= 16 ** (found.features.select_dtypes("number").iloc[:, 0].rank(pct=True).fillna(0.5).to_numpy() - 0.5)
    if waits == "changing":
        wait *= np.where(np.arange(n) < n / 2, 1, 0.5)
    default = str(pd.Series(found.y).mode()[0])
    label_time = (time + pd.to_timedelta(np.minimum(wait, longest), "D")).dt.floor("s").where(found.y != default)
    return LateLog(found, time, label_time, days, longest, default)
