"""A year of daily Parquet files: `monitor` beside DuckDB alone and beside NannyML, its sample's error, and a patch."""

import shutil
import tempfile
import warnings
from collections.abc import Iterator
from os import environ, getloadavg
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cgem_patching as cp

from ..datasets import Folder
from ..tables.table import Table
from .daily import DAYS, LABELED_DAYS, LABELS_A_DAY, write_days
from .monitor import nannyml_python
from .timing import measured

_SMALL, _LARGE = 10**7, 10**8
_METRICS = ["accuracy", "f1", "roc_auc"]
_OURS = ["-m", "cgem_patching"]
_ROLES = ["--target", "actual", "--prediction", "predicted", "--score", "1=score", "--time", "time"]
_PERIODS = ["--period", "1D", "--reference", LABELED_DAYS, *(word for name in _METRICS for word in ("--metric", name))]
_BARE = """
import sys, duckdb
log = f"read_parquet('{sys.argv[1]}/*/*.parquet')"
keys = "time::DATE, predicted, actual, floor(score * 20)"
duckdb.sql(f"SELECT {keys}, count(*) FROM {log} GROUP BY ALL").to_arrow_table()
duckdb.sql(f"SELECT * FROM {log} WHERE hash(id) < {2**64 * 300_000 // int(sys.argv[2])}").to_arrow_table()
"""
_LOG = (
    f"Generated rows of 9 columns in {DAYS} files. "
    f"The first {LABELED_DAYS} days are labeled, and {LABELS_A_DAY} rows of each later one."
)


def _race(days: Path, n_rows: int, peers: dict[str, tuple[list[Any], dict[str, Any]]]) -> Iterator[list[str]]:
    monitor = [*_OURS, "monitor", days, *_ROLES, *_PERIODS]
    runs: dict[str, Any] = {"monitor --id": ([*monitor, "--id", "id"], {})}
    runs |= ({"monitor": (monitor, {})} if n_rows == _SMALL else {}) | peers
    found = {name: measured(*words, **options) for name, (words, options) in runs.items()}
    for name, (wall, cpu, peak) in found.items():
        ratios = f"{wall / found['monitor --id'][0]:.2f}×", f"{cpu / found['monitor --id'][1]:.2f}×"
        yield [f"{n_rows:,}", name, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:,.0f}", *ratios]


def _errors(days: Path) -> Iterator[list[str]]:
    """The monitor draws at random too, so all rows with another seed are the control."""
    options: Any = {"scores": {1: "score"}, "time": "time", "period": "1D", "reference": LABELED_DAYS}
    rows = pd.read_parquet(days).drop(columns=["day", "id"])
    with warnings.catch_warnings(action="ignore", category=cp.DataWarning):
        sample, again, whole = (
            cp.monitor(log, "actual", "predicted", metrics=_METRICS, seed=seed, **options).table
            for log, seed in ((days, 0), (rows, 1), (rows, 0))
        )
    if not sample[["n_rows", "n_labels"]].equals(whole[["n_rows", "n_labels"]]):
        raise RuntimeError("The counts of the sample are not those of all rows.")
    labeled = np.where(whole.n_labels == whole.n_rows, "All", f"{LABELS_A_DAY}")
    for run, ours in {"The sample": sample, "All rows, another seed": again[labeled != "All"]}.items():
        other = whole.loc[ours.index]
        found = ours.assign(
            error=abs(ours.estimate - other.estimate), width=ours.high - ours.low, differs=ours.alert != other.alert
        )
        for (labels, metric), part in found.groupby([labeled[ours.index], "metric"]):
            shares = part.error / part.width
            ratios = [f"{shares.mean():.3f}", f"{shares.max():.3f}"] if part.width.min() > 1e-9 else ["–", "–"]
            points = (f"{100 * value:.3f}" for value in (part.error.mean(), part.error.max(), part.width.mean()))
            yield [run, str(labels), str(metric), *points, *ratios, f"{part.differs.sum()} of {len(part)}"]


def _patching(days: Path, n_rows: int, scratch: Path) -> Iterator[list[str]]:
    model, out = scratch / "patch.model", scratch / "patched.parquet"
    fit = [*_OURS, "patch", "fit", days, *_ROLES, "--id", "id", "--out", model]
    if n_rows == _SMALL:
        measured(*fit)  # compiles the kernels
    found = {"patch fit": measured(*fit)}
    found["patch apply"] = measured(*_OURS, "patch", "apply", model, days, "--out", out)
    changed = pd.read_parquet(out, columns=["changed"])["changed"]
    if len(changed) != n_rows or not changed.any():
        raise RuntimeError("The patch lost rows, or does not step in, so timing it would flatter it.")
    for name, (wall, cpu, peak) in found.items():
        yield [f"{n_rows:,}", name, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:,.0f}", f"{1e6 * cpu / n_rows:.2f}"]


def tables(folder: Folder) -> Iterator[Table]:
    speeds, patches, loads = list[Any](), list[Any](), []
    peer = [Path(__file__).parents[1] / "peers" / "nannyml_folder.py"], {"python": nannyml_python()}
    environ["NML_DISABLE_USAGE_LOGGING"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        if shutil.disk_usage(scratch).free < 160 * _LARGE:
            raise cp.UserError(f"This benchmark needs {160 * _LARGE / 1e9:.0f} GB in {scratch}; set TMPDIR.")
        for n_rows in (_SMALL, _LARGE):
            write_days(days := Path(scratch, "days"), n_rows)
            peers: dict[str, Any] = {"DuckDB's count and sample": (["-c", _BARE, days, n_rows], {})}
            if n_rows == _SMALL:
                first = np.datetime64("2024-01-01") + LABELED_DAYS
                peers["pandas and NannyML"] = [*peer[0], days, first], peer[1]
                errors = list(_errors(days))
            speeds += _race(days, n_rows, peers)
            loads.append(getloadavg()[1])
            patches += _patching(days, n_rows, Path(scratch))
            shutil.rmtree(days)
    used = ["Rows", "Program", "Seconds", "CPU seconds", "Peak MB"]
    notes = [
        f"{_LOG} Whole processes on all cores, once each in turn. The machine's load was "
        f"{loads[0]:.1f} and {loads[1]:.1f}. `monitor` and NannyML give accuracy, F1 and AUC for each day. The targets "
        "are under 2 GB and at most 4 times DuckDB's time at 100 million rows, and a third of NannyML's at 10 million."
    ]
    yield Table("", "Monitoring a folder", [*used, "Times the first", "In CPU time"], speeds, notes, 2)
    header = ["Run", "Labels a day", "Metric", "Mean error", "Worst", "Mean width", "Error / width", "Worst"]
    notes = [f"In points, against the same {_SMALL:,} rows as one DataFrame. The target is a tenth of the width."]
    yield Table("", "What the sample costs", [*header, "Other alerts"], errors, notes, 3)
    notes = ["One run each. `patch apply` writes one Parquet file. The target is under 2 GB."]
    yield Table("", "Patching a folder", [*used, "CPU µs a row"], patches, notes, 2)
