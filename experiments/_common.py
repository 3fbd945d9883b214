"""Errors, digests, seeds and atomic writes."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

Config: TypeAlias = dict[str, Any]
Array: TypeAlias = Any


class UserError(Exception):
    """A mistake that the user can mend. The command prints it as one line and exits with status 2."""


class Unavailable(UserError):
    """A data set or an optional package is not here. The message says how to get it."""


def digest(value: Any) -> str:
    """A short hash of plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def seed_of(*names: Any) -> int:
    return int(digest(names), 16) % 2**31


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of ``path`` once the block has succeeded."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a regular file; name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield temporary
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
