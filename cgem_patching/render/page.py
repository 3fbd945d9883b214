"""The report of `monitor`."""

import base64
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..files import write_text
from .status import Status, interval, percent, remark
from .style import BLUE, RED, literal, panels
from .text import named

_MOST_CLASS_CHARTS, _MOST_COLUMNS, _MOST_PERIODS = 12, 15, 16


def draw_track(axes: Any, rows: pd.DataFrame, n_reference: int, tolerance: float, colour: str = BLUE) -> None:
    """One metric over time: its band, the reference with the tolerance below it, unchecked periods and alerts."""
    x, estimate, reference = np.arange(len(rows)), rows["estimate"].to_numpy(), rows["reference"].iloc[0]
    axes.axvspan(-0.5, n_reference - 0.5, color="0.94", linewidth=0)
    axes.axhline(reference, color="0.35", linewidth=1)
    axes.axhline(reference - tolerance, color="0.35", linewidth=1, linestyle=":")
    axes.fill_between(x, rows["low"], rows["high"], color=colour, alpha=0.2, linewidth=0)
    axes.plot(x, estimate, color=colour)
    fills, size = np.where(rows["unchecked"], "white", colour), 22 if len(rows) <= 60 else 6
    axes.scatter(x, estimate, size, fills, edgecolors=colour, zorder=3)
    axes.scatter(x[rows["alert"]], estimate[rows["alert"]], 4 * size, "none", edgecolors=RED, linewidths=1.5, zorder=4)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _name_periods(axes, rows)


def _name_periods(axes: Any, rows: pd.DataFrame) -> None:
    names = [literal(named(period)[:16]) for period in rows["period"]]
    ticks = range(len(names) - 1, -1, -1)[:: -(-len(names) * (max(map(len, names)) + 3) // 52)]
    axes.set_xticks(ticks, [names[i] for i in ticks])
    axes.set_xlim(-0.5, len(names) - 0.5)


def _picture(figure: Figure) -> str:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of letters that the font lacks
        figure.savefig(data := io.BytesIO(), format="png", dpi=130)
    return "data:image/png;base64," + base64.b64encode(data.getvalue()).decode()


def _chart(rows: pd.DataFrame, status: Status) -> str:
    figure, (axes,) = panels(1, size=(6, 2.2))
    draw_track(axes, rows, status.n_reference, status.tolerance)
    return _picture(figure)


def _labels_chart(rows: pd.DataFrame) -> str:
    figure, (axes,) = panels(1, size=(6, 1.6))
    axes.bar(range(len(rows)), rows["n_rows"], color="0.85", label="rows")
    axes.bar(range(len(rows)), rows["n_labels"], color=BLUE, label="labels")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(loc="outside right center", frameon=False)
    _name_periods(axes, rows)
    return _picture(figure)


def write_report(path: Path, prediction: str, status: Status, regions: Sequence[Any]) -> None:
    table, n = pd.DataFrame(status.table), len(status.metrics)
    periods = [status.table[i : i + n] for i in range(0, len(status.table), n)]
    classes: dict[str, list[Any]] = {}
    for row in status.by_class:
        classes.setdefault(row["class"], []).append(row)
    later = [rows[0]["period"] for rows in periods[status.n_reference :]][-_MOST_PERIODS:]
    shifted: dict[str, dict[Any, float]] = {}
    for row in sorted(status.shifted, key=lambda row: (row["period"] != status.latest, -row["distance"])):
        if row["period"] in later:
            shifted.setdefault(row["column"], {})[row["period"]] = row["distance"]
    shown = next(
        (
            name
            for name in ("f1", "recall", "precision", "roc_auc")
            if any(r["metric"] == name for r in status.by_class)
        ),
        None,
    )
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.globals.update(named=named, interval=interval, percent=percent, remark=remark)
    page = pages.get_template("page.html.jinja").render(
        prediction=prediction,
        status=status,
        periods=periods,
        charts=[(words, _chart(table[table["metric"] == name], status)) for name, words in status.metrics.items()],
        labels_chart=_labels_chart(table[::n]),
        classes={label: [row for row in rows if row["period"] == status.latest] for label, rows in classes.items()},
        class_metric=shown,
        class_charts=[
            (label, _chart(pd.DataFrame(own), status))
            for label, rows in classes.items()
            if len(classes) <= _MOST_CLASS_CHARTS and (own := [row for row in rows if row["metric"] == shown])
        ],
        later=later,
        shifted=list(shifted.items())[:_MOST_COLUMNS],
        n_shifted=len(shifted),
        regions=regions,
    )
    write_text(path, page)
