"""Suggests a few edits that make rules fit the labels, or a model, better.

An edit is kept only if it helps on held-out rows, keeps every --property
proved, and protects the recall of rare classes. To set a class's minimum
yourself, give --min 'recall(CLASS)=X'. Exits with 1 if that is not reached.

Example:
  kbengine revise rules.pl --data rows.csv --target class -o revised.pl
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.cli.commands.extract import required_table
from kbengine.cli.commands.verify import add_properties
from kbengine.options import ReviseOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    parser.add_argument(
        "--model",
        metavar="KB",
        help=f"fit the rules to this instead of the labels: {options.MODEL}",
    )
    add_properties(parser)
    options.add(parser, "min", "output", ReviseOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    keywords = options.given(arguments, "model", ReviseOptions)
    found = kbengine.revise(
        arguments.knowledge_base,
        required_table(arguments),
        properties=arguments.stated or (),
        minimums=dict(arguments.min),
        **keywords,
    )
    if arguments.output:
        found.save(arguments.output)
    output.show(found, arguments)
    return 1 if found.shortfalls else 0
