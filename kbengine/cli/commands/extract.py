"""Extracts readable rules that imitate a black-box model.

Trains the model on --data unless you supply one, and reports how closely the
rules follow it on held-out rows.

Example:
  kbengine extract cart --data rows.csv --target class -o rules.pl
"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

import kbengine
from kbengine.cli import options, output
from kbengine.errors import OptionError
from kbengine.options import ExtractOptions

if TYPE_CHECKING:
    from kbengine.data.table import Table


_PARAMETERS = ("slices", "depth", "threshold", "min_examples", "merge", "leaves")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "method",
        choices=("gridex", "gridrex", "cart"),
        help="fit a grid of cells (gridex), a grid of linear formulas (gridrex) or a tree (cart)",
    )
    add = parser.add_argument_group("the extractor").add_argument
    add(
        "--slices",
        help="how many slices a grid cuts each feature into: N, NAME=N,... or "
        "adaptive[:RELEVANCE=N,...] (default: adaptive)",
    )
    add(
        "--depth",
        type=int,
        metavar="N",
        help="the maximum depth of the tree or grid (default 1 for a grid)",
    )
    add(
        "--threshold",
        type=float,
        metavar="X",
        help="split a grid cell again if its predictions vary by at least X (default 0.1)",
    )
    add(
        "--min-examples",
        type=int,
        metavar="N",
        help="add synthetic rows until each grid cell has N (default 15)",
    )
    add(
        "--merge",
        action=argparse.BooleanOptionalAction,
        help="merge neighbouring grid cells that agree (on by default)",
    )
    add("--leaves", type=int, metavar="N", help="give a CART tree at most N leaves (default 8)")
    options.add(parser, ExtractOptions, *options.WRITING, "json")


def run(arguments: argparse.Namespace) -> int:
    parameters = options.given(arguments, *_PARAMETERS)
    keywords = options.given(arguments, ExtractOptions)
    found = kbengine.extract(arguments.method, required_table(arguments), parameters, **keywords)
    deliver(arguments, found.knowledge_base, found.to_dict(), str(found))
    return 0


def required_table(arguments: argparse.Namespace) -> Table:
    if (table := options.table(arguments)) is None:
        raise OptionError("give the rows with --data.")
    return table


def deliver(
    arguments: argparse.Namespace,
    rules: kbengine.KnowledgeBase | None,
    result: dict[str, object],
    report: str,
) -> None:
    """Without ``-o`` the rules take standard output, and the report goes to standard error."""
    if rules is not None and arguments.output:
        kbengine.save(rules, arguments.output, arguments.to)
    text = None if rules is None else kbengine.dumps(rules, arguments.to or "prolog")
    if arguments.json:
        output.print_json({**result, "rules": text})
        return
    print(report, file=sys.stdout if arguments.output else sys.stderr)
    if text and not arguments.output:
        print(text, end="")
