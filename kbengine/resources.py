"""Finds the folders that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def resource(relative: str) -> Path:
    """A path such as ``grammar/prolog.lark``: in the package in a wheel, beside it in a clone."""
    packaged = _PACKAGE / relative
    return packaged if packaged.exists() else _PACKAGE.parent / relative
