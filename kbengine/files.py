"""Reading whole files, with errors that name them."""

from __future__ import annotations

import codecs
import os
import re
import unicodedata
from pathlib import Path
from typing import TypeAlias

from kbengine import limits
from kbengine.errors import KBEngineError, Location, OptionError

PathLike: TypeAlias = str | os.PathLike[str]

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it begins with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_PROBE = 8192


def read_bytes(path: PathLike, error: type[KBEngineError], most: int = -1) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(most)
    except OSError as problem:
        raise error(f"cannot be read: {problem.strerror}.", Location(str(path))) from None


def read_text(path: PathLike, error: type[KBEngineError]) -> str:
    """A file of rules or declarations. One that is too large is not read to its end."""
    raw = read_bytes(path, error, limits.FILE_SIZE.most + 1)
    limits.FILE_SIZE.check(len(raw), Location(str(path)))
    return decode(raw, str(path), error)


def decode(raw: bytes, source: str, error: type[KBEngineError], encoding: str | None = None) -> str:
    """The text of a file, with composed accents, line feeds and no byte-order mark."""
    marked = (name for mark, name in _MARKS.items() if raw.startswith(mark))
    encoding = encoding or next(marked, None)
    try:
        text = raw.decode(encoding) if encoding else _unmarked(raw)
    except LookupError:
        raise OptionError(f"there is no text encoding called {encoding}.") from None
    except UnicodeError:
        expected = encoding or "UTF-8 or Windows-1252"
        raise error(f"is not {expected} text. Save it as UTF-8.", Location(source)) from None
    if "\0" in text or _CONTROL.search(text, 0, _PROBE):
        raise error("is not text. If it should be, save it as UTF-8.", Location(source))
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff").removesuffix("\x1a"))


def _unmarked(raw: bytes) -> str:
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        return raw.decode("cp1252")
