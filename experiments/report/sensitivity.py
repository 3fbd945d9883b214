"""Whether a verdict flips when a setting takes another reasonable value."""

from collections.abc import Iterable, Iterator

from ..tables.patching import curves_of
from ..tables.results import Results, captions_of
from ..tables.table import Table
from .claims import Claim, beats, of_streams, settings_of_cgem

_REDUCED = tuple(f"variants_patching_{n}" for n in (2, 3, 4))
_WINDOWS = {"each chunk alone": None, "250 rows": 250, "500 rows": 500, "2,000 rows": 2000}


def _comparisons(results: Results) -> Iterator[tuple[str, Iterable[Claim], Iterable[Claim]]]:
    """Each change, with the claims before and after it."""
    cgem = results.where(experiment=tuple(f"variants_cgem_{n}" for n in (2, 4, 6)))

    def of_cgem(label: str) -> list[Claim]:
        return [
            beats(f"CGEM beats CV and ITT {where}", own, label, ("CV", "ITT"))
            for where, own in settings_of_cgem(cgem, "mirrors")
        ]

    for label in cgem[0].results[0]["at_hand"] if cgem else ():
        if label.startswith("CGEM with"):
            yield label, of_cgem("CGEM"), of_cgem(label)
    default, as_written = (results.where(experiment=_REDUCED, variant=name) for name in ("default", "as_written"))
    if default and as_written:
        yield "as_written (quick profile)", of_streams(default, "mirrors"), of_streams(as_written, "mirrors")
    if streams := results.where(protocol="chunks", table=(2, 3, 4)):
        before = list(of_streams(streams))
        for label, window in _WINDOWS.items():
            if window is None or str(window) in streams[0].results[0]["windows"]:
                yield f"Accuracy window: {label}", before, of_streams(streams, window=window)


def flips(results: Results) -> Table:
    rows = []
    for change, before, after in _comparisons(results):
        pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.holds is not None]
        flipped = [
            f"{new.text}: now {'holds' if new.holds else 'fails'}. {new.evidence}"
            for old, new in pairs
            if old.holds != new.holds
        ]
        rows.append([change, f"{len(flipped)} of {len(pairs)}", " ".join(flipped) or "–"])
    notes = ["Each change is compared with the default under the same profile."]
    notes += captions_of([group for group in results.groups if group["experiment"].startswith("variants_")])
    return Table(
        "flips", "Do the verdicts hold under other settings?", ["Change", "Verdicts flipped", "Which"], rows, notes, 3
    )


def as_written(results: Results) -> Iterator[Table]:
    default, written = (results.streams(experiment=_REDUCED, variant=name) for name in ("default", "as_written"))
    methods = list(dict.fromkeys(method for stream in written.values() for method in stream))
    rows = [
        [
            *key,
            *(
                " / ".join(
                    f"{curves_of(s[m]).final_accuracies.mean():.1f}" if m in s else "–" for s in (default[key], stream)
                )
                for m in methods
            ),
        ]
        for key, stream in written.items()
        if key in default
    ]
    if rows:
        notes = captions_of(results.where(experiment=_REDUCED, variant="default"))
        yield Table(
            "as_written",
            "F.Acc by default, and as the paper is written",
            ["Scenario", "Data set", *methods],
            rows,
            notes,
            2,
        )
