"""Spells the table of options as flags, and adds those that only the command line has."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args, get_origin

import kbengine
from kbengine.errors import OptionError, listing
from kbengine.faces import Face
from kbengine.options import (
    AttachOptions,
    FoldOptions,
    LoadOptions,
    Option,
    RiskOptions,
    ScoringOptions,
    SimilarityOptions,
    TableOptions,
    checked,
    members,
)
from kbengine.saving import Notation

if TYPE_CHECKING:
    from kbengine.data.streams import FileStream
    from kbengine.data.table import Table


class CommandLine(Face):
    """Spells an option as its flag, with a value that can be pasted into a shell."""

    def option(self, name: str, value: object) -> str:
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        flag = "--min" if name == "minimums" else "--" + name.replace("_", "-")
        text = ",".join(value) if isinstance(value, list) else str(value)
        return flag if value is None or value is True else f"{flag} {shlex.quote(text)}"

    def verb(self, name: str) -> str:
        return _VERBS.get(name, name)


_VERBS = {
    "diff_answers": "diff --goal",
    "dumps": "convert",
    "proof": "--proof text",
    "to_dict": "--json",
    "why_not": "--why-not OUTCOME",
}


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()


def pairs(text: str) -> dict[str, str]:
    return dict(map(pair, text.split(",")))


def amounts(text: str) -> dict[str, float]:
    """A name may hold an equals sign, as the label ``<=50K`` does."""
    parts = [part.rpartition("=") for part in text.split(",")]
    if not all(name.strip() for name, _, _ in parts):
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, not {text!r}")
    return {name.strip(): float(value) for name, _, value in parts}


class _Merge(argparse.Action):
    """A mapping that may be given in several parts."""

    def __call__(
        self, _: Any, arguments: argparse.Namespace, values: Any, flag: Any = None
    ) -> None:
        setattr(arguments, self.dest, (getattr(arguments, self.dest) or {}) | values)


def minimum(text: str) -> tuple[str, float]:
    """A label in brackets stays as it is, and may hold any sign."""
    figure, _, least = text.rpartition("=")
    name, bracket, label = figure.strip().partition("(")
    if not name:
        raise argparse.ArgumentTypeError(f"expected FIGURE=X, not {text!r}")
    return name.replace("-", "_") + bracket + label, float(least)


def number_or_text(text: str) -> int | float | str:
    from kbengine.geometry.values import by_value, plain

    return text if isinstance(value := by_value(text), str) else plain(value)


def instance(
    values: Sequence[tuple[str, str]],
    row: int | None,
    knowledge_base: kbengine.KnowledgeBase,
    rows: Table | None,
) -> dict[str, object]:
    """From NAME=VALUE..., which change a row if one is named."""
    from kbengine.knowledge.knowledge_base import inside
    from kbengine.knowledge.rows import typed_instance

    given = [name for name, _ in values]
    if repeated := {name for name in given if given.count(name) > 1}:
        raise OptionError(f"{listing(repeated)} is given twice.")
    if row is None and not values:
        raise OptionError("give an instance as NAME=VALUE..., or as --data FILE --row N.")
    return typed_instance(inside(knowledge_base), dict(values), rows, row)


_OWN: dict[str, dict[str, Any]] = {
    "data": {
        "metavar": "FILE",
        "help": "read the rows from this CSV, TSV, JSON, JSON Lines, ARFF, Parquet or xlsx file; - "
        "reads standard input",
    },
    "min": {
        "metavar": "FIGURE=X",
        "type": minimum,
        "action": "append",
        "default": [],
        "help": "require a metric to be at least X, and exit with 1 if it is not; may be repeated",
    },
    "output": {"metavar": "FILE", "help": "write the result to this file"},
    "to": {
        "choices": get_args(Notation),
        "help": "write the rules in this notation (default: from the output file's extension, or "
        "else prolog)",
    },
    "table": {"choices": ("markdown", "latex"), "help": "print the tables as Markdown or LaTeX"},
    "reading": {
        "action": "store_true",
        "help": "first print how the rules were read: the decision predicate, the features and any "
        "assumptions",
    },
    "json": {"action": "store_true", "help": "print the result as JSON"},
}
WRITING = ("output", "to")
RULES = "a knowledge base: a file of rules in any supported format, or a saved model"
MODEL = "a file of rules, a saved model, or column:NAME for a column of predictions"

_HEADINGS = {
    each.name: heading
    for heading, options in {
        "rules": members(LoadOptions),
        "data": members(AttachOptions),
        "figures": members(SimilarityOptions, ScoringOptions, RiskOptions, FoldOptions),
    }.items()
    for each in options
} | {"data": "data"}


class _OrFile(tuple[str, ...]):
    """Choices, for any of which a file may stand."""

    def __contains__(self, word: object) -> bool:
        return super().__contains__(word) or Path(str(word)).is_file()


def _flag(option: Option) -> dict[str, Any]:
    """How argparse reads an option follows from its type."""
    if option.type is bool:
        return {"action": "store_true", "default": None}
    if option.choices:
        return {
            "choices": _OrFile(option.choices) if Any in option.alternatives else option.choices
        }
    kinds, read = option.alternatives, cast("Callable[[str], object]", str)
    if kinds[0] == Mapping[Any, float]:
        return {"metavar": option.metavar, "type": amounts, "action": _Merge}
    if option.is_list or get_origin(kinds[0]) is Mapping:
        read = names if option.is_list else pairs
    elif float in kinds or int in kinds:
        read = number_or_text if str in kinds else kinds[0]
    return {"metavar": option.metavar, "type": read}


def add(parser: argparse.ArgumentParser, *chosen: Any) -> None:
    """Groups of options, or single ones by name. With those of a table comes ``--data``."""
    flags = {name: _OWN[name] for name in chosen if name in _OWN}
    for option in members(*(each for each in chosen if each not in _OWN)):
        if option.name in TableOptions.__annotations__:
            flags["data"] = _OWN["data"]
        if not option.only_in_python:
            flags[option.name] = {"help": option.description, **_flag(option)}
    groups = {
        heading: parser.add_argument_group(heading) for heading in dict.fromkeys(_HEADINGS.values())
    }
    for name, flag in flags.items():
        group = groups[_HEADINGS[name]] if name in _HEADINGS else parser
        short = ["-o"] if name == "output" else []
        group.add_argument(*short, "--" + name.replace("_", "-"), **flag)


def given(arguments: argparse.Namespace, *chosen: Any) -> Any:
    """Those of some groups or names that the user gave, as keywords. Python holds the defaults."""
    names = (
        n for each in chosen for n in ([each] if isinstance(each, str) else each.__annotations__)
    )
    return {n: value for n in names if (value := getattr(arguments, n, None)) is not None}


def stream(arguments: argparse.Namespace) -> Table | FileStream | None:
    """The rows, for a command that can take a long file a chunk at a time."""
    from kbengine.data.streams import FileStream
    from kbengine.knowledge.dataset import opened

    found: Table | FileStream | None = opened(
        arguments.data, checked(given(arguments, TableOptions))
    )
    if isinstance(found, FileStream):
        found.show_progress = True
    return found


def table(arguments: argparse.Namespace) -> Table | None:
    from kbengine.data.frames import as_table

    return None if (found := stream(arguments)) is None else as_table(found)


def knowledge_bases(
    arguments: argparse.Namespace, paths: Sequence[str], data: Table | FileStream | None
) -> list[kbengine.KnowledgeBase]:
    from kbengine.knowledge.dataset import first_rows
    from kbengine.knowledge.knowledge_base import all_loaded

    chosen, is_all = checked(given(arguments, LoadOptions)), not given(arguments, "model")
    loaded = all_loaded(paths, first_rows(data, chosen), chosen, is_all=is_all)
    return [*map(kbengine.KnowledgeBase, loaded)]


def inputs(
    arguments: argparse.Namespace, paths: Sequence[str]
) -> tuple[Table | None, list[kbengine.KnowledgeBase]]:
    rows = table(arguments)
    return rows, knowledge_bases(arguments, paths, rows)


def models(
    arguments: argparse.Namespace, words: Sequence[str], data: Table | FileStream | None
) -> list[kbengine.KnowledgeBase | str]:
    """``knowledge_bases``, among which a column of predictions may stand."""
    from kbengine.study.opaque import names_column

    loaded = iter(knowledge_bases(arguments, [w for w in words if not names_column(w)], data))
    return [word if names_column(word) else next(loaded) for word in words]


def add_open(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--open",
        metavar="NAME/ARITY",
        action="append",
        default=[],
        help="assume that this predicate could have any facts; may be repeated (default: every "
        "predicate that is dynamic or not defined)",
    )


def add_facts(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--facts",
        metavar="[NAME=]FILE",
        action="append",
        default=[],
        help="load each row of a table or an SQLite database as a fact; NAME names the predicate; "
        "may be repeated",
    )
