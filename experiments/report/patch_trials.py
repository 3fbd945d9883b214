"""The patch's verdicts, late outcomes and few labels: the report's tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..tables.results import Group, Results
from ..tables.table import Table, number

_LOSSES, _FOUND, _GAIN, _LABELS = 0.05, 0.7, 0.03, 300  # the verdict's targets
_RETRAINING, _TOLD, _NOT_TOLD = "Retrain on mature rows", "Patch", "Patch that is not told"


def tables(results: Results) -> Iterator[Table]:
    late, few = (results.where(experiment=f"log_patching_{name}") for name in ("late", "embedded"))
    if varied := results.where(experiment="log_patching_verdicts"):
        whole = results.where(experiment=("log_patching_few", "log_patching_rest"), variant="Patch")
        yield _verdicts(whole, varied, {"Late outcomes": late, "Few labels and an embedding": few})
    if {group["variant"] for group in late} == {_RETRAINING, _TOLD, _NOT_TOLD}:
        yield _late(late)
    if few:
        yield _few(few)


def _share(flags: Any) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.0%})" if len(flags) else "–"


def _verdicts(whole: list[Group], varied: list[Group], others: dict[str, list[Group]]) -> Table:
    parts = {"All labels": whole} | {g["variant"]: [o for o in varied if o["variant"] == g["variant"]] for g in varied}
    pooled = [*whole, *(group for group in varied if "new patch" not in group["variant"])]
    parts |= {
        "All, a tenth and late labels": pooled,
        "The same, on the seen logs": [g for g in pooled if g["set_aside"]],
    }
    rows = []
    for name, groups in (parts | others).items():
        if len(v := pd.DataFrame([each for g in groups for r in g.results for each in r.get("verdicts", [])])):
            helps, large = v["outcome"] == "helps", (v["gain"] >= _GAIN) & (v["n_judged"] >= _LABELS)
            lost, found, miss = v["gain"][helps] < 0, helps[large], 100 * (v["would_change"] - v["changed"]).abs()
            met = ["met" if each else "missed" for each in (lost.mean() <= _LOSSES, found.mean() >= _FOUND)]
            counts = [_share(lost), _share(found), _share(helps[large & (v["gain"] < 2 * _GAIN)])]
            judged = ", ".join(met) if groups is pooled else ""
            rows.append([name, str(len(v)), *counts, number(miss.median(), 1), number(miss.max(), 1), judged])
    header = [
        "Labels",
        "Verdicts",
        "“Helps”, then a loss",
        "Gain of 3 points or more, called “helps”",
        "Of 3 to 6 points",
    ]
    notes = [
        f"The targets are at most {_LOSSES:.0%} and at least {_FOUND:.0%}, over the real logs with all, a tenth and "
        "late labels. A gain is that of the saved patch in the next period, so it is 0 for one that is not in use. "
        f"The second and third shares are of verdicts on at least {_LABELS} labels.",
        "The miss is that of would_change, against the share of the next period that was changed, in points.",
        "The seen logs were once set aside, and have been run before.",
    ]
    header += ["Median miss", "Worst miss", "Targets"]
    return Table("log_patching_verdicts", "Is the verdict borne out?", header, rows, notes)


def _late(groups: list[Group]) -> Table:
    cells = [(g["dataset"], g["variant"], r["accuracy"]) for g in groups for r in g.results]
    cells += [(g["dataset"], "Deployed", r["deployed"]) for g in groups for r in g.results]
    frame = 100 * pd.DataFrame(cells).pivot_table(2, 0, 1)[["Deployed", _RETRAINING, _TOLD, _NOT_TOLD]]
    worst, lead = (
        frame[[_TOLD, _NOT_TOLD]].sub(frame["Deployed"], axis=0).min().min(),
        frame[_TOLD] - frame[_RETRAINING],
    )
    frame.loc["Mean"], wanted = frame.mean(), groups[0]["targets"]
    notes = [
        "The patch is told label_time, matures, default and as_of; or it gets only the labels so far. hotel_outcomes "
        "has real waits, and the others made ones. Retraining is the deployed model's LightGBM. One run each.",
        "The test by early reports was added after the patch had lost 3 points on electricity without it.",
        f"Never over {wanted['below_deployed']} points below the deployed model: "
        f"{'met' if worst >= -wanted['below_deployed'] else 'missed'}; the worst is {worst:+.2f}.",
        f"When told, as good as retraining in the mean: "
        f"{'met' if lead.mean() >= wanted['mean_accuracy'] else 'missed'}, "
        f"by {lead.mean():+.2f}; the worst is {lead.min():+.2f} ({lead.idxmin()}).",
    ]
    rows = [[str(log), *(number(value, 2) for value in row)] for log, row in frame.iterrows()]
    return Table("log_patching_late", "Accuracy where outcomes come late (%)", ["Log", *frame.columns], rows, notes)


def _few(groups: list[Group]) -> Table:
    rows, wanted = [], groups[0]["targets"]
    for group in sorted(groups, key=lambda group: (group["dataset"], group["n_labels"])):
        each = {key: 100 * np.array([r[key] for r in group.results]) for key in ("frozen", "offset", "plain", "patch")}
        frozen, offset, plain, ours = (values.mean(axis=0).max() for values in each.values())
        met = ours >= max(offset - wanted["level"], plain - wanted["level"], frozen - wanted["below_frozen"])
        shown = [number(value, 1) for value in (frozen, plain, offset, ours, (each["patch"] - each["frozen"]).min())]
        rows.append([group["dataset"], str(group["n_labels"]), *shown, "met" if met else "missed"])
    notes = [
        f"Means of {len(groups[0].results)} draws of the labels, on 1,000 other rows. Each regression has the best of "
        f"three penalties in hindsight. The target is to be within {wanted['level']} points of both, and of the frozen "
        "model, or ahead.",
        "The frozen models are logistic regressions on TF-IDF and on VGG16's features. The embeddings are MiniLM's and "
        "ResNet-50's. The patch's settings for few labels were chosen on these data sets, with other draws.",
    ]
    header = ["Data", "Labels", "Frozen", "Plain regression", "With offset", "Patch", "Its worst gain", "Target"]
    return Table("log_patching_embedded", "Accuracy from few labels and an embedding (%)", header, rows, notes, 2)
