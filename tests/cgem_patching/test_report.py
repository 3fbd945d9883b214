"""What the first screen of `monitor`'s report says. tests/browser/ has what needs a browser."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import cgem_patching as cp
from cgem_patching.render.health import health

pytestmark = pytest.mark.filterwarnings("ignore::cgem_patching.DataWarning")


def log(last=0.9, n_labels=500, classes=("a", "b")):
    """Seven days of 500 rows, right in 9 of 10. The last two are right in ``last``, and have ``n_labels``."""
    i, rng = np.arange(3500), np.random.default_rng(0)
    truth, late = rng.integers(len(classes), size=3500), i >= 2500
    wrong = i % 20 >= 20 * np.where(late, last, 0.9)
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2024-05-01") + pd.to_timedelta(i // 500, "D"),
            "size": rng.normal(10 + 5 * late),
            "predicted": np.array(classes)[(truth + wrong) % len(classes)],
            "actual": pd.Series(np.array(classes)[truth]).where(~late | (i % 500 < n_labels)),
        }
    )


def watch(table, **options):
    return cp.monitor(table, "actual", "predicted", **{"time": "day", "period": "1D", "metrics": "accuracy"} | options)


@pytest.mark.parametrize(
    ("table", "options", "tone", "said"),
    [
        (log(), {}, "good", "Healthy"),
        (log(0.6), {}, "bad", "Not healthy: accuracy"),
        (log(n_labels=0), {}, "open", "unchecked"),
        (log(0.8, n_labels=20), {}, "open", "not ruled out"),
        (log(n_labels=0), {"matures": "2D"}, "open", "pending"),
        (log()[:2000].drop(columns="day"), {"time": None, "period": None, "reference": 0}, "open", "Accuracy is 90.0%"),
    ],
)
def test_only_labels_that_rule_out_a_fall_make_a_model_healthy(table, options, tone, said):
    found = health(watch(table, **options).status())
    assert (found.tone, said in found.headline) == (tone, True), found.headline


def test_the_report_names_the_log_the_onset_the_shift_and_the_worst_of_many_classes(tmp_path):
    table = log(classes=[f"c{i}" for i in range(14)])
    table.loc[(table.index >= 2500) & (table["actual"] == "c9"), "predicted"] = "c0"
    table.to_csv(tmp_path / "calls.csv", index=False)
    watch(tmp_path / "calls.csv", metrics=["accuracy", "recall_macro"]).report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    top = html.unescape(page.partition("<main>")[2].partition("</section>")[0])
    assert re.search("calls.csv, periods 2024-05-01 to 2024-05-07.*Most likely period 2024-05-06.*“c9”", top, re.DOTALL)
    drawn = re.findall("<figcaption>Class “(.*?)”", page)
    assert (drawn[0], len(drawn), "“c9”: recall" in page) == ("c9", 6, True)
    assert re.search(r"mean up from (9\.9|10)[\d.]* to 1[45]", page)
    assert "http" not in page.replace("http-equiv", "") and "#0102" not in page


def test_text_stays_text(tmp_path):
    odd = "<script>$x^{</script>"
    table = log(0.6, 50, classes=(odd, "b")).assign(day=lambda rows: "$\\{" + rows["day"].dt.day.astype(str) + "$<i>")
    table = table.rename(columns={"size": f"{odd}s"}).assign(**{odd: np.resize([odd, "\x07<i>"], len(table))})
    watch(table, time=None, period="day", metrics="f1", by=odd).report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ("<script" in page, "<i>" in page, "$&lt;i&gt;</text>" in page) == (False, False, True)
