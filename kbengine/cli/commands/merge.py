"""Combines several sets of rules into one that gives the result of their vote.

Example:
  kbengine merge first.pl second.pl third.pl -o merged.pl
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.errors import counted
from kbengine.options import MergeOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_bases", metavar="KB", nargs="+", help=options.RULES)
    options.add(parser, *options.WRITING, MergeOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    table, theories = options.inputs(arguments, arguments.knowledge_bases)
    keywords = options.given(arguments, MergeOptions)
    merged = kbengine.merge(theories, table, **keywords)
    output.write_rules(merged, arguments)
    output.note(f"{counted(len(merged.rules), 'rule')}, which also vote on missing values.")
    return 0
