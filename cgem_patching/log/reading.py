"""From a source, and any sheets of labels, to a `Log`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..sources.readers import Source, read_table
from ..sources.sheet import Dialect
from .classes import Classes
from .log import Log
from .roles import Roles
from .scores import Scores
from .sheets import CHANCE, with_labels


def sources_of(labels: Any) -> list[Source]:
    """One table may stand for a list of it."""
    return list(labels) if isinstance(labels, Sequence) and not isinstance(labels, str) else [labels]


def read_log(
    source: Source,
    roles: Roles,
    dialect: Dialect | None,
    labels: Any = (),
    *,
    wanted: Sequence[str] = (),
    classes: Classes | None = None,
    scoring: Scores | None = None,
    order_only: bool = False,
) -> Log:
    """``wanted`` are further columns that must be there. The last three arguments are those of `Log.of`."""
    sheets = sources_of(labels)
    optional = [roles.target, roles.chance] if sheets else [roles.chance] * (classes is not None)
    table = read_table(source, dialect, [*(name for name in roles.names if name not in optional), *wanted])
    if sheets:
        table, roles = (
            with_labels(table, roles.target, sheets, roles.chance),
            replace(roles, chance=roles.chance or CHANCE),
        )
    return Log.of(table, roles, classes or Classes(), scoring, order_only)
