"""The Patching paper's claims. Those on ranks are judged twice: against MOA's competitors, and against ours."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..tables import patching
from ..tables.ranks import MOA, STRONGEST, paper_streams, rankings, settings, without_newsgroups
from ..tables.results import Group, Results
from .verdict import Claim, missing, repetitions

EQUAL_POINTS = 1.0
_FIRST = (
    (2, 5, 6, ["adaptation_rank", "final_rank"], "Patching ranks first in five of the six patching streams"),
    (4, 3, 5, ["adaptation_rank"], "Patching adapts best on most drift streams"),
)


def _leads(stream: pd.DataFrame, measures: list[str]) -> bool:
    return bool(stream.loc[stream["method"] == "Patching", measures].eq(stream[measures].min()).all(axis=1).any())


def _first(groups: list[Group], window: Any) -> Iterator[Claim]:
    rows = patching.frame(groups, window).dropna(subset="final_rank")
    stand_in = any(group.stand_in for group in groups)
    listed = rows if stand_in else rows.dropna(subset="paper_final_rank")
    for table, needed, whole, measures, text in _FIRST:
        streams = {str(name): s for name, s in listed[listed["table"] == table].groupby("dataset", sort=False)}
        complete = [name for name, s in streams.items() if set(s["method"]) == set(patching.PAPER_METHODS)]
        first = [name for name in complete if _leads(streams[name], measures)]
        evidence = f"On {len(first)} of {len(complete)}: {', '.join(first) or 'none'}."
        if len(others := set(without_newsgroups(complete))) < len(complete):
            evidence += f" Without the newsgroups, on {len(others & set(first))} of {len(others)}."
        # Streams without records could still tip it.
        holds = True if len(first) >= needed else None if len(first) + whole - len(complete) >= needed else False
        bar = f"First in {' and '.join(m.replace('_', ' ') for m in measures)} on {needed} of {whole} streams"
        yield Claim(text, holds, evidence, bar, stand_in, f"patching_table_{table}")


def _significant(groups: list[Group], window: Any) -> Iterator[Claim]:
    streams = paper_streams(groups)
    found = rankings(list(streams.values()), window)
    fewer = rankings([streams[key] for key in streams if without_newsgroups([key[1]])], window)
    for other in ("AWE", "OzaBoost"):
        text, bar = f"Patching beats {other} significantly", "Friedman's and Nemenyi's tests at 5 %, in both phases"
        if not found or found["Finish"].n_streams < 14:
            yield Claim(text, None, "The test needs all 14 of the paper's streams.", bar)
            continue
        sentences = (
            "; ".join(f"{phase} {r.ranks['Patching']:.2f} against {r.ranks[other]:.2f}" for phase, r in own.items())
            + f"; critical distance {own['Finish'].critical_distance:.2f}."
            for own in (found, fewer)
        )
        evidence = "Mean ranks: {} Without the newsgroups: {}".format(*sentences)
        yield Claim(
            text, all(r.beats("Patching", other) for r in found.values()), evidence, bar, shown_in="patching_friedman"
        )


def of_streams(groups: list[Group], window: Any = "configured") -> list[Claim]:
    """The claims that rest on the ranks of Tables 2 to 4."""
    return [*_first(groups, window), *_significant(groups, window)]


def gains(streams: dict[Any, dict[str, Group]], method: str, other: str) -> Any:
    """On each stream, the lead in F.Acc."""
    pairs = [(stream[method], stream[other]) for stream in streams.values() if {method, other} <= set(stream)]
    return np.array([np.subtract(*(patching.curves_of(g).final_accuracies.mean() for g in pair)) for pair in pairs])


def _regions(results: Results) -> Claim:
    text, groups = "Rule regions and one region do about equally well", results.where(experiment="patching_regions")
    if not len(leads := gains(results.streams(experiment="patching_regions"), "Patching (rules)", "Patching")):
        return missing(text)
    evidence = (
        f"F.Acc with rules differs by {leads.mean():+.1f} points on average ({leads.min():+.1f} to {leads.max():+.1f}) "
        f"over {len(leads)} streams. Repetitions: {repetitions(groups)}."
    )
    bar = f"F.Acc within {EQUAL_POINTS:g} point on average"
    return Claim(text, bool(abs(leads.mean()) <= EQUAL_POINTS), evidence, bar, any(g.stand_in for g in groups))


def _printed_ozaboost(results: Results) -> str:
    rows = patching.papers_frame(results).query("table == 2").dropna(subset="paper_final_accuracy")
    if len(rows) < 6 * len(patching.PAPER_METHODS):
        return ""
    accuracy = rows["final_accuracy"].where(rows["method"] != "OzaBoost", rows["paper_final_accuracy"])
    best = rows.loc[accuracy.groupby(rows["dataset"]).idxmax(), "method"] == "Patching"
    return f" With the paper's figures in place of our OzaBoost's, it has the best F.Acc on {best.sum()} of 6."


def ozaboosts(results: Results) -> str:
    """How far each of our two is from the paper's."""
    found, spans = settings(results), []
    for table, name in product((2, 4), (MOA, STRONGEST)):
        rows = patching.frame([group for group in found[name] if group["method"] == "OzaBoost"])
        rows = rows[rows["dataset"].str.startswith("MNIST") & (rows["table"] == table)]
        if (rows := rows.dropna(subset="paper_final_accuracy")).empty:
            return ""
        spans += [rows["final_accuracy"], *[rows["paper_final_accuracy"]] * (name == STRONGEST)]
    return (
        "Neither OzaBoost is the paper's. On the MNIST streams of Table 2, MOA's has an F.Acc of {}, the strongest {} "
        "and the paper's {}; on those of Table 4, {}, {} and {}."
    ).format(*(f"{span.min():.0f}–{span.max():.0f}" for span in spans))


def claims(results: Results) -> Iterator[Claim]:
    found = {name: of_streams(settings(results)[name]) for name in (MOA, STRONGEST)}
    found[STRONGEST][0].evidence += _printed_ozaboost(results)
    for pair in zip(*found.values(), strict=True):
        yield from (
            replace(claim, text=f"{claim.text}, against {name}") for name, claim in zip(found, pair, strict=True)
        )
    yield replace(_regions(results), shown_in="patching_regions")
