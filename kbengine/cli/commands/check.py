"""Finds gaps, conflicts, dead rules and redundant tests in a set of rules.

A gap is an input that gets no answer. A conflict is an overlap of two rules
with different outcomes. A dead rule never fires. No data is needed. Exits
with 0 only if the rules are proved to have no gap, conflict or dead rule.

Example:
  kbengine check rules.pl
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.options import FindingOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    options.add(parser, "output", FindingOptions, "reading", "json")


def run(arguments: argparse.Namespace) -> int:
    keywords = options.given(arguments, FindingOptions)
    found = kbengine.check(arguments.knowledge_base, options.table(arguments), **keywords)
    output.write_clauses(found.clauses, arguments.output)
    output.show(found, arguments)
    return 0 if found else 1
