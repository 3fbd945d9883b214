"""A typed table means the same through every format that can hold it, and row by row."""

import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import cgem_patching as cp
from cgem_patching.log.schema import Choices, Schema
from cgem_patching.sources.readers import open_sheet, read_table
from cgem_patching.sources.writers import write

pytestmark = pytest.mark.filterwarnings("ignore::cgem_patching.DataWarning")
START = pd.Timestamp("2024-01-01")
# Each makes a column from whole numbers between 0 and 7.
TYPES = {
    "whole": lambda k: pd.Series(k * 3, dtype="Int16"),
    "half": lambda k: pd.Series(k / 4, dtype="float16"),
    "tiny": lambda k: pd.Series(k * 1e-7),
    "decimal": lambda k: pd.Series([Decimal(int(i)).scaleb(-9) for i in k]),
    "flag": lambda k: pd.Series(k > 3, dtype="boolean"),
    "word": lambda k: pd.Series(np.array([*"abcdef", "é", "007"])[k], dtype="category"),
    "seconds": lambda k: pd.Series((k * 40_000).astype("timedelta64[s]")),
    "nanoseconds": lambda k: pd.Series((k - 2) * 1_500_000_000, dtype="timedelta64[ns]"),
    "month": lambda k: pd.Series(pd.period_range("2024-01", periods=8, freq="M")[k]),
    "interval": lambda k: pd.Series(pd.interval_range(0, 4, 8)[k]),
    "clock": lambda k: pd.Series([datetime.time(i, 30) for i in k]),
    "vector": lambda k: pd.Series([[i / 8, 1.0, -i / 2] for i in k]),
}


def meaning(source):
    table = read_table(source, None, [])
    return Schema.of(table, [], Choices(keep=table.sheet.names)).frame(table)


def copied(source, out):
    sheet = open_sheet(source, None, [])
    write(out, sheet, [], ((piece, []) for piece in sheet.pieces))
    return out


@pytest.mark.parametrize("seed", range(3))
def test_every_format_means_what_the_frame_does(tmp_path, seed):
    rng, folder, n = np.random.default_rng(seed), tmp_path, 8 + 10 * seed
    columns = {name: make(np.append(rng.permutation(8), rng.integers(8, size=n))) for name, make in TYPES.items()}
    frame = pd.DataFrame({name: c.where((rng.random(len(c)) > 0.2) | (c.index < 8)) for name, c in columns.items()})
    frame["word"], expected = frame["word"].astype(object), meaning(frame)
    assert expected["seconds"].max() == 280_000 and expected["nanoseconds"].min() == -3
    assert "2024-03" in set(expected["month"]) and "(0.5, 1.0]" in set(expected["interval"])
    frame.to_parquet(folder / "pandas.parquet"), frame.to_csv(folder / "pandas.csv", index=False)
    ours = [
        copied(folder / "pandas.parquet", folder / f"f.{kind}") for kind in ("csv", "jsonl", "parquet", "xlsx", "arff")
    ]
    for path in (folder / "pandas.parquet", folder / "pandas.csv", *ours):
        pd.testing.assert_frame_equal(meaning(path), expected, rtol=1e-9, atol=0, obj=path.name)
    assert parquet.read_schema(folder / "f.parquet").types == parquet.read_schema(folder / "pandas.parquet").types


@pytest.fixture(scope="module")
def learned():
    """A patch that needs a column of each type, and new rows."""
    rng = np.random.default_rng(0)
    needed, k = rng.integers(len(TYPES) + 2, size=2600), rng.integers(1, 8, size=2600)
    makers = TYPES | {"day": lambda k: START + pd.to_timedelta(k, "D"), "code": lambda k: k * 1e-7}
    log = pd.DataFrame({name: make(np.where(needed == i, k, 0)) for i, (name, make) in enumerate(makers.items())})
    log = log.assign(said="no", was=np.where(k > 3, "yes", "no"))
    patch = cp.Patch("was", "said", keep=["day"], category=["code"], batch_size=2500).fit(log[:2500])
    return patch, log[2500:]


def test_one_row_is_answered_as_in_a_frame(learned):
    patch, new = learned
    together = patch.apply(new)
    assert (together["patched"] == new["was"]).mean() > 0.9
    assert [patch.apply_one(row)["patched"] for row in new.to_dict("records")] == together["patched"].tolist()


def test_another_unit_changes_no_answer(learned):
    patch, new = learned
    other = new.astype({"seconds": "timedelta64[ms]", "nanoseconds": "timedelta64[us]", "day": "datetime64[s]"})
    assert patch.apply(other)["patched"].equals(patch.apply(new)["patched"])


def test_views_and_runs_are_read_as_their_values():
    words = pa.array(["a", "b", None] * 10)
    columns = {"view": pa.array(words.to_pylist(), pa.string_view()), "runs": pa.compute.run_end_encode(words)}
    columns["coded"] = pa.DictionaryArray.from_arrays([0, 1, None] * 10, pa.array(["a", "b"], pa.string_view()))
    assert meaning(pa.table(columns)).to_dict("list") == dict.fromkeys(columns, words.to_pylist())


def test_json_has_no_infinity(tmp_path):
    frame = pd.DataFrame({"x": [-np.inf], "v": [[np.inf, 1.5]], "said": ["NaN or Infinity"]})
    (tmp_path / "python.jsonl").write_text(json.dumps(frame.to_dict("records")[0]))
    for source in (frame, tmp_path / "python.jsonl"):
        sheet = open_sheet(source, None, [])
        write(tmp_path / "f.jsonl", sheet, ["new"], ((piece, [pa.array([np.inf])]) for piece in sheet.pieces))
        found = json.loads((tmp_path / "f.jsonl").read_text())
        assert found == {"x": None, "v": [None, 1.5], "said": "NaN or Infinity", "new": None}


@pytest.mark.parametrize("form", [lambda p: [p, 1 - p], lambda p: {"late": p, "on time": 1 - p}])
def test_scores_in_one_cell_come_back_in_one(parcels, tmp_path, form):
    log = parcels(700).assign(p=lambda rows: list(map(form, rows["p_late"]))).drop(columns="p_late")
    cp.Patch("actual", "predicted", scores="p", batch_size=700).fit(log[:600]).save(tmp_path / "m")
    patch, new = cp.load(tmp_path / "m"), log[600:]
    applied = patch.apply(new)
    late = np.array([cell[0] if isinstance(cell, list) else cell["late"] for cell in applied["patched_p"]])
    assert applied["changed"].any() and ((late > 0.5) == (applied["patched"] == "late")).mean() > 0.95
    new.to_json(tmp_path / "new.jsonl", orient="records", lines=True, double_precision=15)
    patch.apply_file(tmp_path / "new.jsonl", tmp_path / "out.jsonl")
    written = [json.loads(line)["patched_p"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    singly = [patch.apply_one(row)["patched_p"] for row in new[:20].to_dict("records")]
    assert [*written, *singly] == [pytest.approx(cell) for cell in [*applied["patched_p"], *applied["patched_p"][:20]]]


def test_an_update_whose_dates_a_spreadsheet_has_made_serials(parcels):
    log = parcels(500).assign(at=pd.date_range(START, periods=500, freq="h"))
    patch = cp.Patch("actual", "predicted", time="at", batch_size=500).fit(log[:400])
    verdict = patch.update(log.assign(at=(log["at"] - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")))
    assert verdict.n_rows == 100 and "older_rows" not in [finding.code for finding in verdict.findings]
