"""Results as JSON."""

import json
import math
from dataclasses import asdict, is_dataclass
from typing import Any


def as_json(result: Any) -> str:
    """Dataclasses become objects, and numbers that JSON lacks become null."""
    return json.dumps(_plain(result), default=str)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "tolist") and not hasattr(value, "isoformat"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
