"""Reading and writing whole files, with errors that name them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeAlias

from kbengine.errors import KBEngineError, Location

PathLike: TypeAlias = str | os.PathLike[str]


def read_bytes(path: PathLike, error: type[KBEngineError]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as problem:
        raise error(f"cannot be read: {problem.strerror}.", Location(str(path))) from None


def read_text(path: PathLike, error: type[KBEngineError]) -> str:
    try:
        return read_bytes(path, error).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise error("is not UTF-8 text.", Location(str(path))) from None
