"""Adaptive patching against every competitor, on the development streams and the others apart."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..tables.patching import PHASES, curves_of, ranking
from ..tables.results import Results, captions_of
from ..tables.table import Table, number
from .beyond_cgem import PARTS

OURS, RIVALS = "Adaptive", ("Patching", "Retrain", "AWE", "AUE", "OzaBoost")
DEVELOPMENT = ("MNISTmerge", "MNISTflip", "20NGR/T", "SEAlin", "Waves", "Alternating", "MovingCentres", "Sensors")
_MAIN = (*(f"beyond_patching_{n}" for n in (2, 3, 4)), "beyond_electricity")
_SIDE = {
    "beyond_no_harm": "No drift, and 10 % label noise",
    "beyond_late_labels": "Labels that come three chunks late",
    "beyond_peers": "Adaptive random forest and streaming random patches, from MOA, with its 100 trees",
    "beyond_small_peers": "The same with ten trees, on the long streams",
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


def _update_seconds(results: Results) -> dict[str, tuple[float, float]]:
    """By data set, an update's CPU time: ours, and Patching's."""
    groups = results.where(protocol="updates", method="Patching")
    seconds = {g["dataset"]: pd.DataFrame(r["update_seconds"] for r in g.results).mean() for g in groups}
    return {name: (means["ours"], means["theirs"]) for name, means in seconds.items()}


def targets(results: Results) -> Iterator[list[str]]:
    streams = {k: s for k, s in results.streams(experiment=_MAIN).items() if {OURS, *RIVALS} <= set(s)}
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
        if costs := {name: a / b for name, (a, b) in _update_seconds(results).items() if _part(name) == part}:
            worst = max(costs, key=costs.__getitem__)
            reached = f"{min(costs.values()):.2f} to {costs[worst]:.2f} ({worst})"
            yield row(
                "an update takes a third of Patching's, on each long stream", part, reached, costs[worst] <= 1 / 3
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
    rows = [
        [_part(name), name, number(1000 * ours, 1), number(1000 * theirs, 1), number(ours / theirs, 2)]
        for name, (ours, theirs) in _update_seconds(results).items()
    ]
    header = ["Set", "Data set", f"{OURS} (ms)", "Patching (ms)", "Ratio"]
    notes = ["Mean CPU time of an update. The two took turns on each chunk, in one process."]
    notes += captions_of(results.where(protocol="updates"))
    yield Table("beyond_update_cost", "What an update costs", header, sorted(rows), notes, 2)
