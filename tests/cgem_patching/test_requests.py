"""A label from a sheet never lands on the wrong row."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cgem_patching as cp
from cgem_patching.log.sheets import with_labels, write_request
from cgem_patching.sources.readers import read_table

ROWS = np.arange(5, 300, 6)


@pytest.fixture(params=["ask.csv", "ask.xlsx"])
def asked(request, cli, parcels):
    """The true log, and a function that saves the filled sheet after some change."""
    log, path = parcels(300, 1).assign(code="007"), Path(request.param)
    log.assign(actual="").to_csv("log.csv", index=False)
    write_request(path, read_table("log.csv", None, []), ROWS, "actual", np.full(len(ROWS), 0.25))
    sheet = (pd.read_csv if path.suffix == ".csv" else pd.read_excel)(path).assign(
        actual=log["actual"][ROWS].to_numpy()
    )

    def saved(change=lambda sheet: sheet):
        getattr(change(sheet), "to_csv" if path.suffix == ".csv" else "to_excel")(path, index=False)
        return path

    return log, saved


def test_a_sorted_sheet_and_a_log_that_has_grown_at_the_top(asked, parcels):
    log, saved = asked
    grown = pd.concat([parcels(40, 2).assign(code="1"), log], ignore_index=True)
    sheet = saved(lambda sheet: sheet.sort_values("weight").assign(comment="seen"))
    found = with_labels(read_table(grown.drop(columns="actual"), None, []), "actual", [sheet])
    assert found["actual"].to_pylist() == grown["actual"].where(grown.index.isin(ROWS + 40), "").tolist()
    assert np.flatnonzero(found["chance"].to_numpy() == 0.25).tolist() == (ROWS + 40).tolist()


def test_what_would_misplace_or_lose_labels_is_refused(asked, parcels):
    log, saved = asked
    for table, sheet, message in (
        (parcels(300, 5).assign(code="007", actual=""), lambda sheet: sheet, "No labeled row"),
        ("log.csv", lambda sheet: sheet.assign(row_key=sheet["row_key"].to_numpy()[::-1]), "sort all columns together"),
        ("log.csv", lambda sheet: sheet.assign(row_key=7), "is no key"),
        (log.assign(actual="lost"), lambda sheet: sheet, "contradicts"),
    ):
        with pytest.raises(cp.UserError, match=message):
            with_labels(read_table(table, None, []), "actual", [saved(sheet)])
    with pytest.raises(cp.UserError, match="holds labels"):
        write_request(saved(), read_table("log.csv", None, []), ROWS, "actual")


def test_patch_commands_take_the_sheets(asked, cli, model):
    sheet = asked[1]()
    assert f"On these {len(ROWS)} rows" in cli("patch update m log.csv --labels", sheet).out
    cli("patch fit log.csv --target actual --prediction predicted --out new --labels", sheet)
    assert "chance" not in cp.load("new")._versions.states[-1].schema.features
