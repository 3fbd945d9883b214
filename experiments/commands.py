"""Where the experiment commands start, before numpy is loaded."""

import sys
from collections.abc import Sequence
from typing import Any

from .rounding import round_as_the_records_do


def command(name: str, arguments: Sequence[str], **options: Any) -> int:
    round_as_the_records_do()
    from .actions import act

    return act(name, arguments, **options)


def figure_script(name: str) -> int:
    """Draw one figure; the command line holds Hydra overrides."""
    return command("figures", sys.argv[1:], names=[name])
