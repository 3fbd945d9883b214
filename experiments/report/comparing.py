"""Telling two models apart, and a judge's help: the report's tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..protocols.judging import JOBS, PPI, WILSON
from ..tables.results import Group, Results, captions_of
from ..tables.table import Table, number, percent

_MODELS = (
    "On a log, the deployed model meets itself retrained every 4 periods on all earlier rows. On tweets, newsgroups "
    "and CALTECH (ResNet-50's features), logistic regression meets itself on twice as many other rows. Each set has "
    "one pair of models."
)
_JUDGE = "The judge is a stand-in: the same learner, trained on all rows but those compared. It is no language model."
_TARGETS = ["Target", "Sets", "Reached", "At worst", "Verdict"]


def tables(results: Results) -> Iterator[Table]:
    for protocol, measure, makers in (
        ("comparing", _contest, (_targets, _sets)),
        ("judging", _judged, (_judge_targets, _judge_sets)),
    ):
        if groups := results.where(protocol=protocol):
            found = pd.DataFrame([_named(group) | measure(group) for group in groups])
            found = found.groupby("name", sort=False).first().reset_index()
            for table in (make(found, groups[0]["targets"]) for make in makers):
                table.notes += [_MODELS, _JUDGE, *captions_of(groups)]
                yield table


def _named(group: Group) -> dict[str, str]:
    part = "Text and images" if group["frozen"] else "Logs, seen" if group["set_aside"] else "Logs"
    return {"name": group["dataset"] + " (seen)" * group["set_aside"], "part": part}


def _ratio(ours: Any, theirs: Any) -> float:
    return np.nan if ours is None or not theirs else float(ours / theirs)


def _contest(group: Group) -> dict[str, Any]:
    result, n = group.results[0], str(group["n_labels"])
    ours, theirs, precision = result["power"], result["random"], result["precision"]
    return {
        "gain": 100 * np.diff(result["accuracy"])[0],
        "disagreement": result["disagreement"],
        "ours": ours["any_look"] or np.nan,
        "theirs": theirs["any_look"] or np.nan,
        "labels": _ratio(ours["any_look"], theirs["any_look"]),
        "one_look": _ratio(ours["one_look"], theirs["one_look"]),
        "against_one_look": _ratio(ours["any_look"], theirs["one_look"]),
        **{f"error {key}": _ratio(each[n]["error"], theirs["error"]) for key, each in precision.items()},
        **{
            f"coverage {size}": np.mean([each[size]["coverage"] for each in precision.values()])
            for size in precision["scores"]
        },
        "coverage": precision["scores"][n]["coverage"],
        "coverage f1": min(each["coverage"] for each in result["f1"].values()),
        **result["equal"],
    }


def _rows(
    found: pd.DataFrame, what: str, column: str, bar: float | None, most: bool = True, parts: bool = True
) -> list[list[str]]:
    """A measure's plain mean and worst case over data sets. With ``most``, its ``bar`` is an upper limit."""
    rows, shown = (
        [],
        percent if "coverage" in column or column in ("winner", "repeated_test") else lambda x: number(x, 2),
    )
    for name, part in (("All", found), *(found.groupby("part") if parts else ())):
        if len(values := part.set_index("name")[column].dropna()):
            worst = values.idxmax() if most else values.idxmin()
            met = bar is not None and (values.mean() <= bar if most else values.mean() >= bar)
            rows.append([what, f"{name} ({len(values)})", shown(values.mean()), f"{shown(values[worst])}, {worst}"])
            rows[-1].append("–" if bar is None else "met" if met else "missed")
    return rows


def _targets(found: pd.DataFrame, wanted: dict[str, float]) -> Table:
    labels, error, coverage, wrong = (wanted[key] for key in ("labels", "error", "coverage", "wrong_winners"))
    rows = [
        *_rows(found, f"Labels for 80 % power at most {labels} of random rows'", "labels", labels),
        *_rows(found, "The same, with one look for both", "one_look", None, parts=False),
        *_rows(found, "The same, with one look for random rows alone", "against_one_look", None, parts=False),
        *_rows(found, f"Error at 100 labels at most {error} of random rows'", "error scores", error),
        *_rows(found, "The same, without the models' scores", "error answers", None, parts=False),
        *_rows(found, "The same, with scores and a judge", "error judge", None, parts=False),
        *_rows(found, f"Coverage of {coverage:.0%} at 100 labels", "coverage", coverage, False),
        *_rows(found, "The same at 20 labels", "coverage 20", None, False, False),
        *_rows(found, "The same at 300 labels", "coverage 300", None, False, False),
        *_rows(found, "The same for macro F1, the lower at 100 and 300 labels", "coverage f1", None, False, False),
        *_rows(found, f"A winner between equal models at most {wrong:.0%}", "winner", wrong),
        *_rows(found, "The same, if a test at 10 % were repeated", "repeated_test", None, parts=False),
    ]
    notes = [
        "Plain means over data sets. Random rows get McNemar's statistic, and the plain mean as their estimate. A set "
        "on which all its rows would not give the power has no ratio of labels. Equal models are looked at after "
        "every 20 labels, up to 600. In the paper profile a set has 150 draws and 80 sessions, so the worst of "
        "them is in part luck."
    ]
    return Table("comparing_targets", "Targets of compare", _TARGETS, rows, notes, 2)


def _sets(found: pd.DataFrame, wanted: dict[str, float]) -> Table:
    header = ["Data set", "Difference", "Disagree", "Labels", "Of random rows", "Error", "Coverage", "Wrong winners"]
    rows = [
        [
            row["name"],
            number(row["gain"], 1),
            percent(row["disagreement"]),
            *(number(row[key], 0) for key in ("ours", "theirs")),
            number(row["error scores"], 2),
            *(percent(row[key]) for key in ("coverage", "winner")),
        ]
        for row in found.to_dict("records")
    ]
    notes = [
        "The difference is in points of accuracy, and labels are those for 80 % power. At 100 labels, the error is "
        "over that of random rows. Wrong winners are between the same answers, dealt to the two models by a coin."
    ]
    return Table("comparing_sets", "compare on each data set", header, rows, notes)


def _judged(group: Group) -> dict[str, Any]:
    result = group.results[0]
    methods = result["methods"]
    wilson, ppi = methods[WILSON], methods[PPI]
    found = {key: result[key] for key in ("accuracy", "judge_accuracy")}
    found |= {"error PPI++": _ratio(ppi["error"], wilson["error"]), "coverage PPI++": ppi["coverage"]}
    for job in (job for job in JOBS if f"{job}, none" in methods):
        own, plain, *poor = (methods[f"{job}, {kind}"] for kind in ("stand-in", "none", "useless", "biased"))
        found |= {f"error {job}": _ratio(own["error"], wilson["error"]), f"coverage {job}": own["coverage"]}
        found[f"against {job}"] = _ratio(own["error"], ppi["error"])
        found[f"poor width {job}"] = max(_ratio(each["width"], plain["width"]) for each in poor)
        found[f"poor coverage {job}"] = np.mean([each["coverage"] for each in poor])
    return found


def _judge_targets(found: pd.DataFrame, wanted: dict[str, float]) -> Table:
    error, peer, coverage, width = (wanted[key] for key in ("error", "against_ppi", "coverage", "width"))
    rows = []
    for job in (job for job in JOBS if f"error {job}" in found):
        rows += _rows(found, f"{job}: error at most {error} of Wilson's", f"error {job}", error)
        rows += _rows(found, f"{job}: error no more than PPI++'s", f"against {job}", peer)
        rows += _rows(found, f"{job}: coverage of {coverage:.0%}", f"coverage {job}", coverage, False, False)
        rows += _rows(found, f"{job}: the same with a poor judge", f"poor coverage {job}", coverage, False, False)
        rows += _rows(found, f"{job}: width with a poor judge at most {width}", f"poor width {job}", width, parts=False)
    rows += _rows(found, "PPI++: error over Wilson's", "error PPI++", None)
    rows += _rows(found, "PPI++: coverage", "coverage PPI++", None, False, False)
    notes = [
        "The old model's accuracy, from the same 100 random labels and no scores; plain means over data sets. PPI++ is "
        "ppi-python's. One poor judge is shuffled, and the other repeats the model in four rows of five; the "
        "width is the larger of theirs, over that without a judge. compare also sees the new model's answers. Each "
        "of tweets, newsgroups and CALTECH has 300 draws; a log has 100 for compare and 60 for monitor; a poor judge "
        "has 30 and 20. With so few, one set's coverage is uncertain by 3 to 7 points."
    ]
    return Table("comparing_judge_targets", "Targets of the judge", _TARGETS, rows, notes, 2)


def _judge_sets(found: pd.DataFrame, wanted: dict[str, float]) -> Table:
    methods = [method for method in (*JOBS, PPI) if f"error {method}" in found]
    rows = [
        [row["name"], *(percent(row[key]) for key in ("accuracy", "judge_accuracy"))]
        + [f"{number(row[f'error {method}'], 2)}, {percent(row[f'coverage {method}'])}" for method in methods]
        for row in found.to_dict("records")
    ]
    notes = ["For each method: its error over Wilson's at 100 labels, and its coverage."]
    return Table(
        "comparing_judge_sets", "The judge on each data set", ["Data set", "Model", "Judge", *methods], rows, notes
    )
