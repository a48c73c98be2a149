"""Removes needless rules and tests, and proves that no answer changes.

Example:
  kbengine simplify rules.pl -o simpler.pl
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.errors import counted
from kbengine.options import LoadOptions, TableOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    options.add(parser, "unordered", *options.WRITING, TableOptions, "domain", LoadOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    table, [theory] = options.inputs(arguments, [arguments.knowledge_base])
    simpler = kbengine.simplify(theory, table, **options.given(arguments, "unordered", "domain"))
    output.write_rules(simpler, arguments)
    output.note(
        f"{theory.name}: from {counted(len(theory.rules), 'rule')} to {len(simpler.rules):,}."
    )
    return 0
