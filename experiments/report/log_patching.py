"""Patching real logs: the report's tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..tables.results import Group, Results, captions_of
from ..tables.table import Table, number
from . import patch_trials

MAIN = ("log_patching_few", "log_patching_rest", "log_patching_fading", "log_patching_f1")
FADING = "Retrain with fading"
RETRAININGS = ["Retrain on all", "Retrain on 4", "Retrain on 1"]
CONTROLS, OURS, FOR_F1 = ["Deployed", *RETRAININGS], "Patch", "Patch for F1"
_PROTOCOL = (
    "LightGBM learns a table's first fifth, and its answers on the rest are the log, in 24 periods. The last 20 are "
    "scored, each before its labels are learned. Retraining is the same LightGBM on the log's features and scores: on "
    "all rows, on the last 4 periods, or on the last one; the best in hindsight is of those and the deployed model. "
    "With fading, it has all rows with weights that fall by 0.85 a period, and half of the columns for each tree. One "
    "run each."
)
_ASIDE = "* marks a seen log: it was set aside while the method was first designed, and has been run before."
_DISCLOSURE = (
    "Two rules of the patch were changed after the set-aside logs had been seen. One, for categories that keep "
    "arriving, was prompted by hotel_bookings, and gains 1.4 points there. The other, for periods of one class, was "
    "prompted by a development log. The experts and the verdict have been changed since, on the development logs."
)


def measured(groups: list[Group], key: str, scale: float = 100) -> pd.DataFrame:
    """Logs down, learners across."""
    cells = [(g["dataset"], g["variant"], scale * r[key]) for g in groups for r in g.results if key in r]
    return pd.DataFrame(cells, columns=["log", "learner", "value"]).pivot_table("value", "log", "learner")


def _table(name: str, title: str, frame: pd.DataFrame, groups: list[Group], *notes: str, total: str = "Mean") -> Table:
    aside = {group["dataset"] for group in groups if group["set_aside"]}
    rows = [[f"{log}{' *' * (log in aside)}", *(number(value, 2) for value in row)] for log, row in frame.iterrows()]
    if len(rows) > 1:
        rows.append([total, *(number(value, 2) for value in frame.agg(total.lower(), skipna=False))])
    captions = [note for note in captions_of(groups) if not note.startswith("Variant")]
    return Table(name, title, ["Log", *frame.columns], rows, [*notes, *[_ASIDE] * bool(aside), *captions])


def tables(results: Results) -> Iterator[Table]:
    groups = results.where(experiment=MAIN)
    accuracy = measured(groups, "accuracy").reindex(columns=[*CONTROLS, OURS]).dropna()
    if len(accuracy):
        accuracy.insert(len(CONTROLS), "Best in hindsight", accuracy[CONTROLS].max(axis=1))
        if FADING in (every := measured(groups, "accuracy")):
            accuracy.insert(len(CONTROLS) + 1, FADING, every[FADING])
        f1 = measured(groups, "f1_macro").reindex(index=accuracy.index, columns=["Deployed", OURS, FOR_F1])
        tuned = measured(groups, "f1_when_tuned")[RETRAININGS].add_suffix(", for F1")
        f1 = pd.concat([f1[["Deployed"]], tuned.loc[f1.index], f1[[OURS, FOR_F1]]], axis=1).dropna(axis=1, how="all")
        seconds = measured(groups, "seconds", 1).loc[accuracy.index, [*RETRAININGS, OURS]]
        yield _targets(groups, accuracy, f1, seconds, measured(groups, "megabytes", 1)[OURS])
        refused = int(measured(groups, "refused", 1)[OURS].sum())
        forced = f"{refused} of the patch's {19 * len(accuracy)} updates were refused as ambiguous, and then forced."
        yield _table("log_patching_accuracy", "Accuracy on real logs (%)", accuracy, groups, _PROTOCOL, forced)
        how = "For F1, retraining's thresholds are tuned on its own answers in the last 4 periods."
        yield _table("log_patching_f1", "Macro F1 on real logs (%)", f1, groups, how)
        what = "Of learning and answering, on one core. The patch's includes reading the table, checks and verdicts."
        yield _table("log_patching_seconds", "CPU seconds for a whole log", seconds, groups, what, total="Sum")
    if worded := results.where(experiment="log_patching_text"):
        with_text = measured(worded, "accuracy")
        both = pd.concat(
            [accuracy.reindex(index=with_text.index, columns=with_text.columns), with_text.add_suffix(", with text")],
            axis=1,
        )
        words = "Retraining gets the TF-IDF of the 1,000 commonest words, and the patch their presence."
        yield _table("log_patching_text", "What a text column adds: accuracy (%)", both, worded, words)
    if (ablated := results.where(experiment="log_patching_ablation")) and "All ideas" in (
        each := measured(ablated, "accuracy")
    ):
        changes = each.sub(each["All ideas"], axis=0).assign(**{"All ideas": each["All ideas"]})
        note = "Accuracy (%) with all ideas, and its change without each. The library's learner, a period a batch."
        note += " These are the four that take least time, and leave out the two on which patching gains most."
        ordered = changes[list(dict.fromkeys(group["variant"] for group in ablated))]
        yield _table("log_patching_ablation", "What each idea earns on four development logs", ordered, ablated, note)
    yield from patch_trials.tables(results)


def _targets(groups: list[Group], accuracy: pd.DataFrame, f1: pd.DataFrame, seconds: pd.DataFrame, sizes: Any) -> Table:
    wanted, rows = groups[0]["targets"], []
    aside = accuracy.index.isin([group["dataset"] for group in groups if group["set_aside"]])

    def add(target: str, logs: Any, reached: str, met: Any) -> None:
        part = f"All {len(logs)}" if logs.all() else f"{logs.sum()} seen"
        rows.append([target, part, reached, "met" if met else "missed"])

    for logs in [aside | ~aside, *[aside] * bool(aside.any() and not aside.all())]:
        ours, best, deployed = (accuracy[column][logs] for column in (OURS, "Best in hindsight", "Deployed"))
        lead, reached = (ours - best).mean(), f"{ours.mean():.2f} against {best.mean():.2f}"
        add("Mean accuracy at least that of the best in hindsight", logs, reached, lead >= wanted["mean_accuracy"])
        if logs.all():
            add("The goal: a point more", logs, f"{lead:+.2f}", lead >= wanted["mean_accuracy_goal"])
        for key, whom, gaps in (
            ("behind_best", "its best", ours - best),
            ("below_deployed", "the deployed model", ours - deployed),
        ):
            points, most = wanted[key]["points"], wanted[key]["logs"]
            reached = f"{(gaps < -points).sum()}; the worst is {gaps.min():+.2f} ({gaps.idxmin()})"
            add(
                f"At most {most} of the logs over {points} points behind {whom}",
                logs,
                reached,
                (gaps < -points).sum() <= most,
            )
        if FADING in accuracy and accuracy[FADING].notna().all():
            theirs = accuracy[FADING][logs].mean()
            target = "Mean accuracy at least that of retraining with fading"
            add(target, logs, f"{ours.mean():.2f} against {theirs:.2f}", ours.mean() >= theirs)
        largest = sizes[ours.index].max()
        add(
            f"Saved in under {wanted['megabytes']} MB",
            logs,
            f"the largest has {largest}",
            largest < wanted["megabytes"],
        )
        if FOR_F1 in f1 and f1[FOR_F1].notna().all():
            mine, theirs = (f1[column][logs].mean() for column in (FOR_F1, "Retrain on all, for F1"))
            target = "Mean macro F1 at least that of retraining for F1"
            add(target, logs, f"{mine:.2f} against {theirs:.2f}", mine - theirs >= wanted["mean_f1"])
        mine, theirs = (seconds[column][logs] for column in (OURS, "Retrain on all"))
        reached = f"{mine.sum() / theirs.sum():.2f} of it in all; more on {(mine > theirs).sum()} of the logs"
        add("No more CPU time than retraining on all rows", logs, reached, mine.sum() <= wanted["cpu"] * theirs.sum())
    captions = [note for note in captions_of(groups) if not note.startswith("Variant")]
    return Table(
        "log_patching_targets",
        "Targets of patching on real logs",
        ["Target", "Logs", "Reached", "Verdict"],
        rows,
        [*captions, _DISCLOSURE] if aside.any() else captions,
        4,
    )
