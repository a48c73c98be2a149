"""Measures how similar knowledge bases are on a table of rows.

Gives figures from 0 to 1 for every ordered pair: how often the two agree, and
how much the rules that fire overlap. The second of a pair is the reference.
Exits with 1 if the first file misses a --min against the second.

Example:
  kbengine compare new.pl old.pl --data rows.csv --target class
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine import layout
from kbengine.cli import options, output
from kbengine.options import CompareOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_bases", metavar="KB", nargs="+", help=options.RULES)
    parser.add_argument(
        "--breakdown",
        metavar="N",
        type=int,
        default=5,
        help="show the N pairs of rules that lower the similarity most (default 5)",
    )
    options.add(parser, "min", CompareOptions, "table", "json")


def run(arguments: argparse.Namespace) -> int:
    from kbengine.metrics.similarity import demands

    minimums = demands(dict(arguments.min))
    table = options.stream(arguments)
    theories = options.knowledge_bases(arguments, arguments.knowledge_bases, table)
    pairs = kbengine.compare_all(theories, table, **options.given(arguments, CompareOptions))
    shortfalls, most = pairs[0].shortfalls(minimums), max(arguments.breakdown, 0)
    if arguments.json:
        output.print_json(pairs.to_dict(minimums, most))
    else:
        output.show(pairs, arguments, pairs.words(most))
    for figure, least in shortfalls.items():
        value = layout.figure(pairs[0].figure(figure), digits=4)
        output.note(
            f"{pairs[0].first} against {pairs[0].second}: {figure} is {value}, and the minimum is "
            f"{least}."
        )
    return 1 if shortfalls else 0
