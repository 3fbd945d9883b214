"""CGEM's Tables 1 to 7."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .results import Group, Results, captions_of, notes_of, paper_values, spread
from .table import Table, beside, number

KEYS = ["table", "dataset", "query", "classifier", "estimator", "metric"]
TITLES = {
    1: "Final accuracy (WCA) on Four Gaussians",
    2: "Accuracy estimation error (AEE) on Four Gaussians",
    3: "CGEM's estimation error (AEE) under drift, by intensity",
    4: "Accuracy estimation error (AEE) on real data, random queries",
    5: "Final accuracy (WCA) on real data, random queries",
    6: "Accuracy estimation error (AEE) on real data, uncertainty sampling",
    7: "Final accuracy (WCA) on real data, uncertainty sampling",
}
_OF_ACCURACY = (1, 5, 7)


def _values(group: Group) -> Iterator[tuple[str, str, str, list[float]]]:
    """Data set, estimator, metric, and a value for each repetition."""
    for pool, first in group.results[0]["pools"].items():
        dataset = f"{group['dataset_name']}_{pool}".rstrip("_")
        scores = [result["pools"][pool] for result in group.results]
        if group["table"] in _OF_ACCURACY or not first["estimators"]:
            yield dataset, "", "WCA", [score["wca"] for score in scores]
        else:
            for label in first["estimators"]:
                yield dataset, label, "AEE", [score["estimators"][label]["aee"] for score in scores]


def frame(groups: list[Group]) -> pd.DataFrame:
    """A row for each number, with the means over data sets ("average") or, for drift, over classifiers (empty)."""
    parts: dict[tuple[Any, ...], list[tuple[Group, list[float]]]] = defaultdict(list)
    for group in groups:
        for dataset, estimator, metric, values in _values(group):
            drifting = dataset != group["dataset_name"]
            keys = [(dataset, group["classifier"])]
            keys += [(dataset, "") if drifting else ("average", group["classifier"])] if estimator else []
            for name, classifier in keys:
                parts[group["table"] or 0, name, group["query"], classifier, estimator, metric].append((group, values))
    rows = []
    for key, members in parts.items():
        sources, n = [group for group, _ in members], min(len(values) for _, values in members)
        _, deviation, interval = spread(np.mean([values[:n] for _, values in members], axis=0))
        mean, n_runs = np.mean([np.mean(values) for _, values in members]), sources[0].results[0]["n_runs"]
        stand_in = any(group.stand_in for group in sources)
        rows.append((*key, mean, deviation, interval, n, n * n_runs, stand_in, notes_of(sources)))
    ours = pd.DataFrame(rows, columns=[*KEYS, "value", "sd", "ci95", "n_repetitions", "n_runs", "stand_in", "note"])
    paper = paper_values("cgem").rename(columns={"value": "paper"})
    ours = ours.astype({"table": int}).merge(paper, how="left", on=KEYS)
    for table in ours["table"].unique():  # an average over other data sets than the paper's is not comparable
        if set(ours.loc[ours["table"] == table, "dataset"]) != set(paper.loc[paper["table"] == table, "dataset"]):
            ours.loc[(ours["table"] == table) & (ours["dataset"] == "average"), "paper"] = np.nan
    ours["calibrated"] = (ours["classifier"] == "OBC") & ours["paper"].notna()  # the geometry comes from this row
    return ours.sort_values("table", kind="stable", ignore_index=True)


def _detailed(row: Any) -> str:
    """Ours with its interval, then the paper's and the difference."""
    marks = "†" * bool(row.stand_in) + "‡" * bool(row.calibrated)
    ours = number(row.value, 3) + ("" if np.isnan(row.ci95) else f" ±{row.ci95:.3f}") + marks
    return ours if np.isnan(row.paper) else f"{ours} ({row.paper:.3f}, {row.value - row.paper:+.3f})"


def layout(name: str, title: str, rows: pd.DataFrame, groups: list[Group], detailed: bool = False) -> Table:
    """Classifiers and estimators down, data sets across; for drift, kinds down and intensities across."""
    labels = {group["dataset_name"]: group["dataset"] for group in groups} | {"average": "Average"}
    cells: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    drifting = (rows["classifier"] == "").any()
    if drifting:
        rows = rows[(rows["classifier"] == "") & ((rows["estimator"] == "CGEM") | (rows["table"] != 3))]
    several = rows["query"].nunique() > 1
    for row in rows.itertuples():
        record: Any = row
        text = _detailed(row) if detailed else beside(number(row.value, 3), number(row.paper, 3))
        if drifting:
            kind, _, intensity = record.dataset.removeprefix("drift_").rpartition("_")
            key, column = (kind.replace("_", " "), record.estimator), intensity
        else:
            key, column = (record.classifier, record.estimator), labels[record.dataset]
        cells[(*key, record.query) if several else key][column] = text
    columns = sorted(dict.fromkeys(c for row in cells.values() for c in row), key=lambda c: c == "Average")
    columns = sorted(columns) if drifting else columns
    names = ["Drift" if drifting else "Classifier", "Estimator", "Query"][
        : 3 if several else 2 if rows["estimator"].any() else 1
    ]
    body = [[*key[: len(names)], *(row.get(column, "–") for column in columns)] for key, row in cells.items()]
    notes = ["Ours ± its 95 % interval (the paper's, the difference)." if detailed else "Ours (the paper's)."]
    few = rows[(rows["n_repetitions"] < rows["n_repetitions"].max()) & rows["dataset"].isin(set(labels) - {"average"})]
    if fewer := [f"{r.classifier} on {labels[str(r.dataset)]}, {r.n_repetitions}" for r in few.itertuples()]:
        notes.append(f"Repetitions: {rows['n_repetitions'].max()}; but {'; '.join(dict.fromkeys(fewer))}.")
    notes += ["Each value is the mean over the classifiers."] * int(drifting) + captions_of(groups)
    return Table(name, title, [*names, *columns], body, notes, len(names))


@lru_cache(maxsize=1)
def papers_frame(results: Results) -> pd.DataFrame:
    """The rows of all the paper's tables."""
    return frame(results.where(protocol="estimation", table=(1, 2, 3, 4, 5, 6, 7)))


def tables(results: Results, detailed: bool = False) -> Iterator[Table]:
    for n, title in TITLES.items():
        if groups := results.where(protocol="estimation", table=n):
            rows = papers_frame(results)[papers_frame(results)["table"] == n]
            yield layout(f"cgem_table_{n}", f"CGEM Table {n}. {title}", rows, groups, detailed)
