"""Patching's Tables 2 to 4."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .measures import Curves, mean_ranks
from .results import Group, Results, captions_of, notes_of, paper_values, spread
from .table import Table, beside, number

TITLES = {2: "The patching scenario", 3: "Transfer", 4: "Concept drift"}
PAPER_METHODS = ("Baseline", "AUE", "AWE", "OzaBoost", "Patching")
PHASES = {"adaptation": "Adaptation", "finish": "Finish"}
_MEASURES = ["final_accuracy", "recovery_speed", "adaptation_rank", "final_rank"]
_COLUMNS = ["table", "dataset", "method", *_MEASURES, "recovered", "chunk_accuracy", "sd", "ci95", "n_runs"]


@lru_cache(maxsize=4096)
def curves_of(group: Group, window: Any = "configured") -> Curves:
    return Curves.of(group.results, group["phases"], group["accuracy_window"] if window == "configured" else window)


def _calibrated(table: int, dataset: str, method: str) -> bool:
    """Whether a setting was inferred from this row of the paper: see docs/replication.md."""
    return (
        (method == "Baseline" and dataset in ("SEAlin", "SEAmulti", "RotHyp"))
        or (method == "Patching" and table == 2 and dataset.startswith("MNIST"))
        or (method == "AUE" and table != 2 and dataset.startswith("MNIST"))
    )


def frame(groups: list[Group], window: Any = "configured") -> pd.DataFrame:
    """A row for each method on each stream. Only the paper's five methods are ranked."""
    streams: dict[tuple[int, str], dict[str, Group]] = defaultdict(dict)
    for group in groups:
        streams[group["table"] or 0, group["dataset"]][group["method"]] = group
    rows = []
    for (table, dataset), methods in streams.items():
        curves = {method: curves_of(group, window) for method, group in methods.items()}
        ranked = {method: c for method, c in curves.items() if method in PAPER_METHODS}
        ranks = [mean_ranks(ranked, phase) if len(ranked) > 1 else {} for phase in PHASES]
        for method, c in curves.items():
            accuracy, deviation, interval = spread(c.final_accuracies)
            speed = None if method == "Baseline" else c.recovery_speed
            measures = accuracy, speed, *(phase.get(method, np.nan) for phase in ranks)
            more = None if method == "Baseline" else speed is not None, c.chunk_accuracies.mean(), deviation, interval
            marks = methods[method].stand_in, _calibrated(table, dataset, method), notes_of([methods[method]])
            rows.append((table, dataset, method, *measures, *more, len(c.windowed), *marks))
    ours = pd.DataFrame(rows, columns=[*_COLUMNS, "stand_in", "calibrated", "note"])
    paper = paper_values("patching").rename(columns={name: f"paper_{name}" for name in _MEASURES})
    ours = ours.astype({"table": int, "recovery_speed": "Int64"}).merge(paper, how="left", on=_COLUMNS[:3])
    ours["calibrated"] &= ours["paper_final_accuracy"].notna()
    return ours


def _cells(row: Any, detailed: bool) -> list[str]:
    accuracy, paper = number(row.final_accuracy, 2), number(row.paper_final_accuracy, 2)
    if detailed:
        accuracy += ("" if np.isnan(row.ci95) else f" ±{row.ci95:.2f}") + "†" * row.stand_in + "‡" * row.calibrated
        paper += "" if paper == "–" else f", {row.final_accuracy - row.paper_final_accuracy:+.2f}"
    speed = "–" if row.recovered is None else str(row.recovery_speed) if row.recovered else "never"
    paper_speed = row.paper_recovery_speed if isinstance(row.paper_recovery_speed, str) else ""
    ranks = (row.adaptation_rank, row.paper_adaptation_rank), (row.final_rank, row.paper_final_rank)
    measures = (accuracy, paper), (speed, paper_speed or "–"), *((number(a, 2), number(b, 2)) for a, b in ranks)
    return [row.dataset, row.method, *(beside(*pair) for pair in measures)]


def layout(name: str, title: str, rows: pd.DataFrame, groups: list[Group], detailed: bool = False) -> Table:
    notes = [
        "Ours (the paper's)." + " F.Acc also has its 95 % interval and the difference." * detailed,
        "Only the paper's five methods are ranked. R.Spd is in rows; never: not within the Adaptation phase.",
    ]
    header = ["Data set", "Method", "F.Acc", "R.Spd", "Ad.Rk", "F.Rk"]
    return Table(
        name, title, header, [_cells(row, detailed) for row in rows.itertuples()], notes + captions_of(groups), 2
    )


@lru_cache(maxsize=1)
def papers_frame(results: Results) -> pd.DataFrame:
    """The rows of all the paper's tables."""
    return frame(results.where(protocol="chunks", table=(2, 3, 4)))


def tables(results: Results, detailed: bool = False) -> Iterator[Table]:
    for n, title in TITLES.items():
        if groups := results.where(protocol="chunks", table=n):
            rows = papers_frame(results)[papers_frame(results)["table"] == n]
            yield layout(f"patching_table_{n}", f"Patching Table {n}. {title}", rows, groups, detailed)
