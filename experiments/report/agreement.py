"""How close our numbers are to the papers'."""

from functools import lru_cache

import pandas as pd

from ..tables import cgem as cgem_tables
from ..tables import patching as patching_tables
from ..tables.results import Results
from ..tables.table import Table, number

# The settings come from small trials, which met these shares: a check for bugs, not evidence.
EXPECTED = {
    "CGEM Table 1": (0.03, 0.9),
    "CGEM Table 2": (0.02, 0.85),
    "CGEM Tables 4 and 6, WDBC and CELEBA, CGEM rows": (0.03, 0.75),
    "F.Acc of Baseline and Patching on MNIST and SEA": (3, 0.85),
}


@lru_cache(maxsize=1)
def _compared(results: Results) -> pd.DataFrame:
    """A row for each number of the papers that we have too. Averages repeat other cells, and are left out."""
    cgem = (
        cgem_tables.papers_frame(results)
        .query("dataset != 'average'")
        .assign(source="CGEM", method=lambda rows: rows["estimator"])
    )
    patching = patching_tables.papers_frame(results).rename(
        columns={"final_accuracy": "value", "paper_final_accuracy": "paper"}
    )
    cgem["tolerance"] = [0.02 if table in (2, 3) else 0.03 for table in cgem["table"]]
    both = pd.concat([cgem, patching.assign(source="Patching", tolerance=3.0)]).dropna(subset="paper")
    both = both.astype({"stand_in": bool, "calibrated": bool, "value": float, "paper": float, "dataset": str})
    return both.assign(gap=(both["value"] - both["paper"]).abs()).assign(
        close=lambda rows: rows["gap"] <= rows["tolerance"]
    )


def _share(rows: pd.DataFrame) -> str:
    return f"{rows['close'].sum()} of {len(rows)} ({rows['close'].mean():.0%})" if len(rows) else "–"


def agreement(results: Results) -> Table:
    rows, compared = [], _compared(results)
    parts = [(f"{name} Table {n}", part) for (name, n), part in compared.groupby(["source", "table"])]
    for label, part in [*parts, ("All", compared)]:
        real = part[~part["stand_in"]]
        evidence, whole = real[~real["calibrated"]], label == "All"
        sizes = ["–", "–"] if whole else [f"{part['tolerance'].iloc[0]:g}", number(evidence["gap"].median(), 3)]
        rows.append([label, _share(evidence), *sizes, _share(real[real["calibrated"]]), str(len(part) - len(real))])
    header = [
        "Table",
        "Within tolerance",
        "Tolerance",
        "Median difference",
        "Calibrated ‡, apart",
        "Stand-in †, left out",
    ]
    return Table(
        "agreement", "Agreement with the papers", header, rows, ["For Patching, the cells are those of F.Acc."]
    )


def of_each_table(results: Results) -> dict[str, str]:
    """How a table agrees with the paper's, in words, by the table's name."""
    said = {}
    for (source, n), part in _compared(results).groupby(["source", "table"]):
        real, within = part[~part["stand_in"]], f"within {part['tolerance'].iloc[0]:g} of the paper's"
        counted, cells = real[~real["calibrated"]], "F.Acc values" if source == "Patching" else "values"
        sentences = [f"{_share(counted)} {cells} are {within}."] if len(counted) else []
        if len(stand_ins := part[part["stand_in"]]):
            sentences.append(f"On stand-ins, {_share(stand_ins)}{'' if sentences else f' are {within}'}.")
        said[f"{str(source).lower()}_table_{n}"] = " ".join(sentences)
    return said


def overall(results: Results) -> str:
    """How many of the values that count as evidence agree; empty if there are none."""
    counted = _compared(results).query("not stand_in and not calibrated")
    return _share(counted) if len(counted) else ""


def bug_check(results: Results) -> Table:
    rows = _compared(results).query("not stand_in")
    cgem, patching = rows.query("source == 'CGEM'"), rows.query("source == 'Patching'")
    parts = (
        cgem.query("table == 1"),
        cgem.query("table == 2"),
        cgem.query("table in (4, 6) and dataset in ('wdbc', 'celeba') and method == 'CGEM'"),
        patching[patching["method"].isin(["Baseline", "Patching"]) & patching["dataset"].str.match("MNIST|SEA")],
    )
    body = [
        [
            label,
            f"{tolerance:g}",
            f"{share:.0%}",
            _share(part),
            "–" if part.empty else "yes" if part["close"].mean() >= share else "no",
        ]
        for (label, (tolerance, share)), part in zip(EXPECTED.items(), parts, strict=True)
    ]
    notes = ["Expected from small trials of the same protocol. Calibrated cells count here, so this is no evidence."]
    return Table("bug_check", "A check for bugs", ["Cells", "Tolerance", "Expected", "Found", "Met"], body, notes)
