"""What `monitor` prints."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..shorthands import Config
from .text import named

_SHOWN = 12


@dataclass(frozen=True)
class Status:
    """A `Watch` as plain data. ``metrics`` has each metric's name in words; the lists have the tables' rows."""

    alert: bool
    tolerance: float
    n_reference: int
    metrics: dict[str, str]
    table: list[Config]
    by_class: list[Config]
    shifted: list[Config]
    notes: list[str]
    findings: list[Any]

    @property
    def latest(self) -> Any:
        return self.table[-1]["period"]

    @property
    def headlines(self) -> list[str]:
        """The latest period in words: its first metric, the alerts that stand, and what has shifted."""
        row, alerted = self.table[-len(self.metrics)], dict[Any, list[str]]()
        now = f"{self.metrics[row['metric']]} is {interval(row)}"
        lines = [f"Period {named(self.latest)}: {now}, against {percent(row['reference'])} in the reference."]
        if row["unchecked"]:
            lines.append("That is unchecked: the period has no label, so it holds only if the model errs as before.")
        for row in standing(self.table):
            alerted.setdefault(row["period"], []).append(self.metrics[row["metric"]])
        fall = f"over {100 * self.tolerance:g} points below the reference"
        lines += [f"ALERT in period {named(period)}, {fall}: {', '.join(words)}." for period, words in alerted.items()]
        moved = [f"{row['column']} ({row['distance']:.0%})" for row in self.shifted if row["period"] == self.latest]
        lines += [f"Shifted columns: {', '.join(moved[:8])}{f' and {len(moved) - 8} more' * (len(moved) > 8)}."] * bool(
            moved
        )
        return lines

    def __str__(self) -> str:
        first = next(iter(self.metrics))
        rows = [row for row in self.table if row["metric"] == first]
        over_time = [
            [
                named(row["period"]),
                f"{row['n_rows']:,}",
                f"{row['n_labels']:,}",
                interval(row),
                remark(row, i < self.n_reference),
            ]
            for i, row in enumerate(rows)
        ]
        parts = [
            _aligned([["period", "rows", "labels", f"{self.metrics[first]} (90% interval)", ""], *over_time[-_SHOWN:]])
        ]
        if len(rows) > _SHOWN:
            parts[0] += f"\n({len(rows) - _SHOWN} earlier periods are in --json and --report.)"
        if len(self.metrics) > 1:
            now = [
                [self.metrics[row["metric"]], percent(row["reference"]), interval(row), remark(row)]
                for row in self.table[-len(self.metrics) :]
            ]
            parts.append(_aligned([["", "reference", f"period {named(self.latest)}", ""], *now]))
        return "\n\n".join([*parts, "\n".join([*self.headlines, *self.notes])])


def standing(rows: list[Config]) -> list[Config]:
    """Each metric's alert in the latest period, or else in the latest that has labels."""
    periods = [*[row["period"] for row in rows if row["n_labels"]][-1:], rows[-1]["period"]]
    return list({row["metric"]: row for row in rows if row["alert"] and row["period"] in periods}.values())


def percent(share: float) -> str:
    return "undefined" if pd.isna(share) else f"{share:.1%}"


def interval(row: Config) -> str:
    exact = row["n_labels"] == row["n_rows"] or pd.isna(row["estimate"])
    return percent(row["estimate"]) + ("" if exact else f" ({100 * row['low']:.1f} to {100 * row['high']:.1f})")


def remark(row: Config, is_reference: bool = False) -> str:
    marks = {
        "reference": is_reference,
        "ALERT": row["alert"],
        "unchecked": row["unchecked"],
        "empty": not row["n_rows"],
    }
    return ", ".join(word for word, holds in marks.items() if holds)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
