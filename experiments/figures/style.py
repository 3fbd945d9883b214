"""A method keeps its colour and its dashes in all figures."""

from typing import Any

from cgem_patching.render.style import BLUE, GREEN, ORANGE, PURPLE, RED, SKY, literal

from ..seeds import seed_of

CLASSES = (BLUE, ORANGE, GREEN, PURPLE)
MARKERS = ("o", "^", "s", "D")
_LOOKS = {
    **dict.fromkeys(("CGEM", "Patching"), (BLUE, "-")),
    **dict.fromkeys(("CGEM+", "Adaptive"), (RED, "-")),
    **dict.fromkeys(("CV", "AUE"), (ORANGE, "--")),
    **dict.fromkeys(("ITT", "AWE"), (GREEN, "-.")),
    **dict.fromkeys(("Curve", "OzaBoost"), (PURPLE, (0, (3, 1, 1, 1, 1, 1)))),
    **dict.fromkeys(("Holdout", "Retrain"), (SKY, (0, (5, 1)))),
    **dict.fromkeys(("Truth", "Baseline"), ("black", ":")),
}


def look(method: str) -> dict[str, Any]:
    """The arguments of ``plot`` for a method. Any other method is a grey of its own."""
    color, dashes = _LOOKS.get(method, (str(0.3 + seed_of(method) % 4 / 10), "-"))
    return {"color": color, "linestyle": dashes, "label": literal(method), "linewidth": 1.5}


def colour(method: str) -> Any:
    return look(method)["color"]
