"""Folders, globs and tables of other libraries that are read whole."""

import duckdb
import ibis
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cgem_patching as cp
from cgem_patching.sources.readers import read_table

pytestmark = pytest.mark.filterwarnings("ignore::cgem_patching.DataWarning", "ignore:The .future.infer_string")
ROLES = "--target was --prediction said --time at"


def watch(log, **options):
    return cp.monitor(log, "was", "said", **{"time": "at", "period": "1D", "metrics": "accuracy"} | options)


def test_every_kind_of_source_gives_what_one_frame_gives(orders, in_folder, tmp_path):
    log, _ = orders(1600)
    labels, bare = log[["order", "was"]].dropna(), log.drop(columns="was")
    with duckdb.connect(tmp_path / "d.duckdb") as database:
        database.from_df(bare).create("log")
        database.from_df(labels).create("labels")
    kinds = [in_folder, lambda rows: f"{in_folder(rows, 3, 'csv')}/part-*.csv", pl.from_pandas, pa.table, ibis.memtable]
    pairs = [(kind(bare), kind(labels.reset_index(drop=True))) for kind in kinds]
    pairs += [(f"duckdb:///{tmp_path}/d.duckdb#main.log", f"duckdb:///{tmp_path}/d.duckdb#labels")]
    for name in ("none", "main.none", "no.ne"):
        with pytest.raises(cp.UserError, match="Its tables are: 'labels', 'log'"):
            watch(f"duckdb:///{tmp_path}/d.duckdb#{name}")
    expected = watch(log, id="order").table
    for rows, outcomes in pairs:
        pd.testing.assert_frame_equal(watch(rows, id="order", labels=outcomes).table, expected, check_dtype=False)


def test_the_names_and_the_cut_of_the_files_change_nothing(orders, in_folder):
    """With dates as times, a period of rows hangs on the order within a day."""
    log = orders(1600)[0].assign(at=lambda log: log["at"].dt.floor("D"))
    (folder := in_folder(log, 5)).joinpath("part-0.parquet").rename(folder / "z.parquet")
    pd.testing.assert_frame_equal(watch(folder, period=150).table, watch(log, period=150).table)
    one, other = (watch(in_folder(log.sample(frac=1, random_state=n), n), period=150).table for n in (2, 3))
    pd.testing.assert_frame_equal(one, other)


def test_partitions_become_columns_and_changed_columns_are_united(tmp_path):
    parts = {"day=9/city=K%C3%B6ln": {"x": [1], "y": [1]}, "day=10/city=a": {"Y ": ["no"], "X": [2.5], "new": [True]}}
    for name, columns in parts.items():
        (tmp_path / name).mkdir(parents=True)
        pd.DataFrame(columns).to_parquet(tmp_path / name / "part[0].parquet")
    for name in ("_SUCCESS", ".part.parquet.crc", "day=9/.unfinished.parquet", "schema.json"):
        (tmp_path / name).write_text("x")
    (tmp_path / "latest").symlink_to(tmp_path / "day=10")
    table = read_table(tmp_path, None, ["x"])
    assert {name: table[name].to_pylist() for name in table.sheet.names} == {
        "x": [1, 2.5],
        "y": ["1", "no"],
        "new": [None, True],
        "day": [9, 10],
        "city": ["Köln", "a"],
    }
    found = {finding.code: finding.data.get("column") or finding.data["files"] for finding in table.sheet.findings}
    assert found == {"type_changed": "y", "columns_changed": "new", "files_skipped": ["schema.json"]}


def test_a_bad_folder_gets_one_line(orders, in_folder, cli, tmp_path):
    log, _ = orders(400)
    folder = in_folder(log.assign(p=log["p"].astype(str).mask(log.index == 205, "high")), 2, "csv")
    assert "part-1.csv, line 7" in cli("monitor", folder, ROLES, "--score late=p", status=2).err
    assert "a part of" in cli("monitor", folder, ROLES, "--ask 5 --out", folder / "ask.csv", status=2).err
    assert "matches no table" in cli("monitor", folder / "*.parquet", ROLES, status=2).err
    (folder / "cut.parquet").write_bytes(log.to_parquet()[:-9])
    assert "cut.parquet" in cli("monitor", folder, ROLES, status=2).err
    (folder / "_delta_log").mkdir()
    assert "deleted rows" in cli("monitor", folder, ROLES, status=2).err
