"""Release 1e9b17f wrote the files in saved/1e9b17f. Never make them anew."""

from pathlib import Path

import pandas as pd
import pytest

import cgem_patching as cp

SAVED = Path(__file__).parent / "saved" / "1e9b17f"
ROLES = {"scores": {"b": "p"}, "time": "at"}


def test_a_patch_with_durations_intervals_months_and_hindi_answers_as_it_did(tmp_path):
    new = pd.read_parquet(SAVED / "typed.parquet")
    new["band"] = pd.Categorical.from_codes(new["band"], pd.interval_range(0, 9, 3), ordered=True)
    cp.load(SAVED / "typed.model").save(tmp_path / "again")
    for patch in map(cp.load, (SAVED / "typed.model", tmp_path / "again")):
        applied = patch.apply(new)
        assert applied["changed"].any() and applied["patched"].tolist() == new["expected"].tolist()
        assert applied["patched_p"].tolist() == pytest.approx(new["expected score"].tolist(), abs=1e-5)
        assert [finding.message for finding in patch.verdict_.findings] == patch.verdict_.notes
        assert patch.update(pd.concat([new, new.assign(x=-new["x"])])).n_rows == 200
        assert (patch.apply(new)["patched"] == new["actual"]).mean() > 0.9


@pytest.mark.parametrize("anew", [False, True])
def test_a_monitors_sheet_finds_its_rows(anew):
    log = pd.read_csv(SAVED / "log.csv", parse_dates=["at"]) if anew else SAVED / "log.csv"
    watch = cp.monitor(log, "actual", "said", **ROLES, period=100, labels=[SAVED / "ask.csv"])
    assert watch.table["n_labels"].iloc[-1] == 20


def test_a_pools_sheets_give_the_estimate_that_they_gave():
    job = cp.label(SAVED / "pool.csv", "actual", labels=sorted(SAVED.glob("round*")), classifier="logistic")
    assert (job.n_labeled, job.accuracy) == (60, pytest.approx(0.7155953))
