"""report.html: the verdicts, and then every table and figure, folded away."""

import base64
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from cgem_patching.render.html import write_page

from ..tables.results import Results
from ..tables.table import Table
from . import agreement, claims

_TONES = {"replicated": "good", "met": "good", "not replicated": "bad", "missed": "bad"}
_TONES |= dict.fromkeys(("holds on a stand-in", "fails on a stand-in"), "open")


class Picture(NamedTuple):
    heading: str
    name: str
    title: str


def _cells(table: Table) -> list[list[tuple[str, str]]]:
    """Each with its tone. What is in brackets goes below its number, so that wide tables fit."""
    return [
        [(cell.replace(" (", "\n(").replace(" ±", "\u00a0±"), _TONES.get(cell, "")) for cell in row]
        for row in table.rows
    ]


def write_html(
    results: Results,
    out: Path,
    profile: str,
    sections: dict[str, list[Table]],
    pictures: list[Picture],
    notes: list[str],
) -> None:
    """``results`` are without a user's own cells."""
    found, tables = claims.paper_claims(results), {table.name: table for own in sections.values() for table in own}
    titles = {picture.name: picture.title for picture in pictures} | {name: t.title for name, t in tables.items()}
    counts = Counter(claim.verdict for claim in found)
    holds, fails = counts["holds on a stand-in"], counts["fails on a stand-in"]
    tested = counts["replicated"] + counts["not replicated"]
    facts = [
        ("Tests", "Patching's claims on ranks are each tested against two sets of competitors." * bool(tested)),
        ("On stand-ins", f"They hold in {holds} of {holds + fails} tests, counted apart." * bool(holds + fails)),
        ("Not testable here", f"{counts['not testable here']}."),
        ("Numbers", (close := agreement.overall(results)) and f"{close} are within tolerance of the papers'."),
    ]
    write_page(
        out / "report.html",
        "report.html.jinja",
        __package__,
        profile=profile,
        headline=f"The papers' claims replicate in {counts['replicated']} of {tested} tests"
        if tested
        else "No claim was tested with the papers' data and protocol",
        facts=[(question, answer) for question, answer in facts if answer],
        claims=found,
        verdict_notes=tables["verdicts"].notes,
        notes=notes,
        sections={heading: [t for t in own if t.name != "verdicts"] for heading, own in sections.items()},
        pictures=[(p, base64.b64encode((out / "figures" / f"{p.name}.png").read_bytes()).decode()) for p in pictures],
        titles=titles,
        tables=tables,
        agreement=agreement.of_each_table(results),
        tones=_TONES,
        cells=_cells,
    )
