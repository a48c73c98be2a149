"""Asks Prolog which rule fires on one instance, and shows its conditions and its region."""

from __future__ import annotations

import argparse
import textwrap
from typing import TYPE_CHECKING

import kbengine
from kbengine.cli import options, output
from kbengine.errors import OptionError, listing

if TYPE_CHECKING:
    from kbengine.data.table import Table

_MOST_LINES = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB")
    parser.add_argument(
        "values",
        metavar="NAME=VALUE",
        nargs="*",
        type=options.pair,
        help="the instance, or changes to the row; ? is a missing value",
    )
    parser.add_argument("--row", type=int, metavar="N", help="explain this row of the data, from 1")
    options.add(parser, *options.TABLE, "domain", "region", *options.RULES, "json")


def run(arguments: argparse.Namespace) -> int:
    table = options.table(arguments)
    [knowledge_base] = options.knowledge_bases(arguments, [arguments.knowledge_base], table)
    instance = _instance(arguments, knowledge_base, table)
    found = knowledge_base.explain(instance, **options.given(arguments, "region", "domain"))
    if arguments.json:
        output.print_json(found.to_dict())
    else:
        _print(found, arguments.knowledge_base, arguments.region or "sound")
    return 0


def _instance(
    arguments: argparse.Namespace, knowledge_base: kbengine.KnowledgeBase, table: Table | None
) -> dict[str, object]:
    given = [name for name, _ in arguments.values]
    if repeated := {name for name in given if given.count(name) > 1}:
        raise OptionError(f"{listing(repeated)} is given twice.")
    if arguments.row is None:
        if not given:
            raise OptionError("give an instance as NAME=VALUE..., or as --data FILE --row N.")
        return dict(arguments.values)
    table = knowledge_base._table(table)
    if not 1 <= arguments.row <= len(table):
        raise OptionError(f"--row must be from 1 to {len(table)}, not {arguments.row}.")
    return table.row(arguments.row - 1) | {table.find(n): value for n, value in arguments.values}


def _section(title: str, lines: list[str]) -> None:
    if len(lines) > _MOST_LINES:
        lines = [
            *lines[:_MOST_LINES],
            f"... and {len(lines) - _MOST_LINES} more lines (see --json)",
        ]
    if lines:
        print(f"\n{title}\n" + textwrap.indent("\n".join(lines), "  "))


def _print(found: kbengine.Explanation, source: str, mode: str) -> None:
    from kbengine.api.region import lines

    if found.rule is None:
        print("No rule fires, so there is no answer.")
        return
    place = f"{source}:{found.line}" if found.line else "--otherwise"
    print(
        f"{'No answer' if found.outcome is None else found.outcome}, by rule {found.rule} ({place})"
    )
    _section("Clause", (found.clause or "").splitlines())
    width = min(50, max((len(condition.goal) for condition in found.conditions), default=0))
    conditions = []
    for condition in found.conditions:
        values = (
            f"{n} = {'?' if value is None else value}" for n, value in condition.values.items()
        )
        conditions.append(f"{condition.goal:{width}}   {', '.join(values)}".rstrip())
    _section("Conditions", conditions)
    unknown = ["not a union of boxes, or too many to list"]
    _section(f"Region ({mode})", unknown if found.region is None else lines(found.region))
