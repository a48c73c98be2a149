"""Writes a file whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
from pathlib import Path

from kbengine.errors import KBEngineError, Location


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a device or a pipe, which must not be replaced
        else:
            _replace(Path(path).resolve(), data)
    except OSError as problem:
        raise KBEngineError(
            f"cannot be written: {problem.strerror}.", Location(str(path))
        ) from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
