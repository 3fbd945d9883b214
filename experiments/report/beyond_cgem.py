"""CGEM+ against every other estimator, on the development sets and the others apart."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..tables.results import Results, captions_of
from ..tables.table import Table, number

PLUS = "CGEM+"
DEVELOPMENT = r"four_gaussians_r[13]|wdbc|outdoor|voc2012|drift_.*_[135]"
PARTS = ("Development", "Other")
_EXPERIMENTS = tuple(f"beyond_cgem_{n}" for n in (2, 3, 4, 6))


def scores(results: Results) -> pd.DataFrame:
    """A row for each estimator in each cell, averaged over repetitions."""
    rows = []
    for group in results.where(experiment=_EXPERIMENTS):
        for result in group.results:
            for pool, found in result["pools"].items():
                own = found["estimators"] | (
                    {"The truth": {"stopping": found["stopping"]}} if "stopping" in found else {}
                )
                place = {"table": group["mirrors"], "dataset": f"{group['dataset_name']}_{pool}".rstrip("_")}
                place |= {"classifier": group["classifier"], "label": group["dataset"]}
                rows += [
                    place | {"estimator": name, **score, **score.get("stopping", {})} for name, score in own.items()
                ]
    if not rows:
        return pd.DataFrame()
    keys = ["table", "dataset", "label", "classifier", "estimator"]
    frame = pd.DataFrame(rows).groupby(keys, sort=False).mean(numeric_only=True).reset_index()
    return frame.assign(part=[PARTS[0] if own else PARTS[1] for own in frame["dataset"].str.fullmatch(DEVELOPMENT)])


def _by_part(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows.groupby(["estimator", "part"], sort=False)[column].mean().unstack(sort=False).reindex(columns=PARTS)


def _percent(value: Any) -> str:
    return "–" if pd.isna(value) else f"{100 * value:.1f} %"


def _flags(drift: pd.DataFrame) -> dict[str, float]:
    return {
        part: own["far_off_flagged"].sum() / (own["far_off"].sum() or float("nan"))
        for part, own in drift.groupby("part")
    }


def targets(results: Results) -> Iterator[list[str]]:
    """Target, part, what was reached, and whether that meets it."""
    frame = scores(results)
    if frame.empty or not {PLUS, "CGEM"} <= set(frame["estimator"]):
        return
    at_hand = results.where(experiment=_EXPERIMENTS)[0].results[0]["at_hand"]
    rivals = [name for name, needs in at_hand.items() if not needs.startswith("S with") and not name.startswith(PLUS)]
    drift = frame.query("table == 3 and estimator == @PLUS")

    def row(target: str, part: str, reached: str, met: Any) -> list[str]:
        return [target, part, reached, "met" if met else "missed"]

    for part, own in frame.query("table != 3").groupby("part"):
        aee, plus = own.groupby("estimator")["aee"].mean(), own.query("estimator == @PLUS")
        cut, best = 1 - aee[PLUS] / aee["CGEM"], aee[rivals].idxmin()
        yield row(
            "CGEM+: mean AEE at least 40 % below CGEM's",
            str(part),
            f"{cut:.0%} ({aee[PLUS]:.4f} against {aee['CGEM']:.4f})",
            cut >= 0.4,
        )
        yield row(
            "CGEM+: below every estimator that does without S",
            str(part),
            f"{aee[PLUS]:.4f} against {best}'s {aee[best]:.4f}",
            aee[PLUS] < aee[best],
        )
        coverage, worst = plus["coverage"].mean(), plus.groupby("label")["coverage"].mean()
        reached = f"{_percent(coverage)}; at least {_percent(worst.min())} ({worst.idxmin()}); "
        reached += f"width {plus['width'].mean():.3f}"
        yield row(
            "CGEM+: 90 % interval covers 85–95 %, and 75 % on each data set",
            str(part),
            reached,
            0.85 <= coverage <= 0.95 and worst.min() >= 0.75,
        )
    for part, share in _flags(drift).items():
        yield row(
            "CGEM+: flags 80 % of the drift estimates that are off by over 0.1", part, _percent(share), share >= 0.8
        )
    if len(still := drift.query("dataset == 'drift_none_0'")["flagged"]):
        yield row("CGEM+: flags at most 10 % without drift", PARTS[1], _percent(still.mean()), still.mean() <= 0.1)


def tables(results: Results) -> Iterator[Table]:
    frame, groups = scores(results), results.where(experiment=_EXPERIMENTS)
    if frame.empty or PLUS not in set(frame["estimator"]):
        return
    notes = ["Development sets: r1, r3, WDBC, OUTDOOR, VOC, and drift of odd intensity.", *captions_of(groups)]
    static, at_hand = frame.query("table != 3"), groups[0].results[0]["at_hand"]
    errors, drifting = _by_part(static, "aee"), _by_part(frame.query("table == 3"), "aee").reindex(list(at_hand))
    ablated = [name for name in at_hand if name.startswith(f"{PLUS} without")]
    uses_s = groups[0].results[0]["labels_on_s"]
    rows = [
        [
            name,
            needs,
            "all" if uses_s[name] else "none",
            *(number(v, 4) for v in (*errors.loc[name], *drifting.loc[name])),
        ]
        for name, needs in at_hand.items()
        if name not in ablated and name in errors.index
    ]
    header = ["Estimator", "Needs at hand", "Labels of S", *PARTS, *(f"Drift, {part.lower()}" for part in PARTS)]
    yield Table(
        "beyond_estimators", "Mean AEE over the cells of Tables 2, 4 and 6, and of Table 3", header, rows, notes, 3
    )

    plus = frame.query("estimator == @PLUS")
    names = plus["label"].where(
        plus["table"] != 3, plus["dataset"].str.replace(r"_\d$", "", regex=True).str.replace("_", " ")
    )
    means = plus.groupby(names, sort=False)[["aee", "width", "coverage", "flagged", "far_off"]].mean()
    rows = [
        [str(name), number(a, 4), number(w, 3), *map(_percent, shares)] for name, (a, w, *shares) in means.iterrows()
    ]
    header = ["Data set", "AEE", "Width", "Covered", "Flagged", "Off by over 0.1"]
    yield Table("beyond_intervals", "CGEM+'s 90 % interval and its flag", header, rows, notes[1:])

    if "early" in static:
        early, never, labels = (_by_part(static, column) for column in ("early", "never", "labels"))
        rows = [
            [
                name,
                *(
                    t
                    for p in PARTS
                    for t in (
                        _percent(early.loc[name, p]),
                        _percent(never.loc[name, p]),
                        number(labels.loc[name, p], 0),
                    )
                ),
            ]
            for name in (PLUS, "CGEM", "CV", "ITT", "The truth")
            if name in early.index
        ]
        header = ["Stops by", *(f"{part}: {what}" for part in PARTS for what in ("too early", "never", "labels"))]
        about = "The goals are 80, 90, 95 and 98 % of the final accuracy on S. CGEM+ stops by its lower bound."
        yield Table("beyond_stopping", "Stopping at a desired accuracy", header, rows, [about, *notes])

    rows = [
        [name, *(number(value, 4) for value in errors.loc[name])] for name in (PLUS, *ablated) if name in errors.index
    ]
    yield Table("beyond_cgem_ablation", "What each idea of CGEM+ earns (mean AEE)", ["Estimator", *PARTS], rows, notes)
