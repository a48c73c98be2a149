"""A Prolog list of options as keywords, by the one table of options."""

from __future__ import annotations

from typing import Any

from kbengine.errors import OptionError, listing
from kbengine.options import members
from kbengine.syntax.terms import Compound, Term, arguments
from kbengine.syntax.writer import write_term


def keywords(options: Term, *groups: Any) -> Any:
    """``subset(backward_compatible)`` gives its value, and a bare ``unordered`` means true."""
    allowed = {each.name: each for each in members(*groups) if not each.only_in_python}
    found: dict[str, object] = {}
    for option in arguments(options):
        match option:
            case str(name) if name in allowed and allowed[name].type is bool:
                found[name] = True
            case Compound("cost", (pairs,)) if "cost" in allowed:
                found["cost"] = amounts(pairs)
            case Compound(name, (value,)) if name in allowed and allowed[name].type is not bool:
                is_choice = isinstance(value, str) and allowed[name].choices
                found[name] = str(value).replace("_", "-") if is_choice else value
            case _:
                forms = (n if each.type is bool else f"{n}(_)" for n, each in allowed.items())
                raise OptionError(f"{write_term(option)} is not an option. Use {listing(forms)}.")
    return found


def amounts(pairs: Term) -> dict[Any, Any]:
    """From ``[scan=20]`` or ``[recall(scan)=0.9]``."""
    found: dict[Any, Any] = {}
    for pair in pairs if isinstance(pairs, tuple) else [None]:
        match pair:
            case Compound("=", (Compound(figure, (str() | int() | float() as label,)), amount)):
                found[f"{figure}({label})"] = amount
            case Compound("=", (str() | int() | float() as name, amount)):
                found[name] = amount
            case _:
                raise OptionError(f"expected a list of Name=Number, not {write_term(pairs)}.")
    return found
