"""Adaptive patching against every competitor, on the development streams and the others apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..tables.patching import PHASES, curves_of, ranking
from ..tables.results import Group, Results, captions_of
from ..tables.table import Table, number
from .beyond_cgem import PARTS

OURS, RIVALS = "Adaptive", ("Patching", "Retrain", "AWE", "AUE", "OzaBoost")
DEVELOPMENT = ("MNISTmerge", "MNISTflip", "20NGR/T", "SEAlin", "Waves")
_MAIN = (*(f"beyond_patching_{n}" for n in (2, 3, 4)), "beyond_electricity")
_SIDE = {
    "beyond_no_harm": "No drift, and 10 % label noise",
    "beyond_late_labels": "Labels that come three chunks late",
    "beyond_peers": "Adaptive random forest and streaming random patches, from MOA",
    "beyond_ablation": "What each idea of adaptive patching earns",
}


def _part(dataset: str) -> str:
    return PARTS[dataset not in DEVELOPMENT]


def accuracies(results: Results, experiments: Any) -> pd.DataFrame:
    """Mean per-chunk accuracy from the first change on: streams down, methods across."""
    streams = results.streams(experiment=experiments)
    return pd.DataFrame(
        [{m: curves_of(g).chunk_accuracies.mean() for m, g in s.items()} for s in streams.values()], list(streams)
    )


def _update_cost(stream: dict[str, Group]) -> float:
    """CPU time against Patching's, both without that of the base, which Baseline measures."""
    ours, theirs, base = (
        np.mean([r["cpu_seconds"] for r in stream[m].records.values()]) for m in (OURS, "Patching", "Baseline")
    )
    return float((ours - base) / max(theirs - base, 1e-3))


def targets(results: Results) -> Iterator[list[str]]:
    streams = {k: s for k, s in results.streams(experiment=_MAIN).items() if {OURS, "Baseline", *RIVALS} <= set(s)}
    if not streams:
        return
    table = accuracies(results, _MAIN).loc[list(streams)]

    def row(target: str, part: str, reached: str, met: Any) -> list[str]:
        return [f"Adaptive: {target}", part, reached, "met" if met else "missed"]

    for part in PARTS:
        if not (keys := [key for key in streams if _part(key[1]) == part]):
            continue
        lead = (table[OURS] - table[list(RIVALS)].max(axis=1)).loc[keys]
        reached = f"on {(lead >= -0.5).sum()} of {len(lead)}; least lead {lead.min():+.2f} ({lead.idxmin()[1]})"
        yield row("at most 0.5 points below the best, on each stream", part, reached, lead.min() >= -0.5)
        if short := [key for key in keys if key[0] == "patching" and key[1].startswith("MNIST")]:
            gain = (table[OURS] - table["Patching"]).loc[short].mean()
            yield row("4 points above Patching on the MNIST patching streams", part, f"{gain:+.1f} points", gain >= 4)
        for phase, label in PHASES.items():
            if found := ranking([streams[key] for key in keys], phase, (OURS, *RIVALS)):
                second = min(RIVALS, key=found.ranks.__getitem__)
                beaten = ", ".join(m for m in RIVALS if found.beats(OURS, m)) or "none"
                reached = (
                    f"{found.ranks[OURS]:.2f}, then {second} {found.ranks[second]:.2f}; significantly above: {beaten}"
                )
                yield row(f"best mean rank, {label} phase", part, reached, found.ranks[OURS] < found.ranks[second])
        if costs := {key[1]: _update_cost(streams[key]) for key in keys if key[0] == "stream"}:
            reached = ", ".join(f"{name} {cost:.2f}" for name, cost in costs.items())
            yield row(
                "a third of Patching's CPU time, on each long stream", part, reached, max(costs.values()) <= 1 / 3
            )
    if {OURS, "Baseline"} <= set(steady := accuracies(results, "beyond_no_harm")):
        harm = (steady[OURS] - steady["Baseline"]).min()
        yield row(
            "at most 0.3 points below the base without drift", "Both", f"at worst {harm:+.2f} points", harm >= -0.3
        )


def _table(results: Results, name: str, title: str, experiments: Any) -> Iterator[Table]:
    if (table := accuracies(results, experiments)).empty:
        return
    groups = results.where(experiment=experiments)
    rows = [
        [_part(key[1]), *key, *(number(value, 2) for value in values)]
        for key, values in zip(table.index, table.to_numpy(), strict=True)
    ]
    counts = " or ".join(map(str, sorted({len(group.records) for group in groups})))
    notes = [f"Mean per-chunk accuracy (%) from the first change on. Repetitions: {counts}.", *captions_of(groups)]
    yield Table(name, title, ["Set", "Scenario", "Data set", *table], sorted(rows, key=lambda row: row[0]), notes, 3)


def tables(results: Results) -> Iterator[Table]:
    yield from _table(results, "beyond_streams", "Adaptive patching against every competitor", _MAIN)
    for name, title in _SIDE.items():
        yield from _table(results, name, title, (name, f"{name}_long"))
