"""Writes rules as standard Prolog, plain text, a CSV table or JSON.

Example:
  kbengine convert tree.pmml -o tree.pl
"""

from __future__ import annotations

import argparse

from kbengine.cli import options, output
from kbengine.options import StudyOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    options.add(parser, *options.WRITING, StudyOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    table, [knowledge_base] = options.inputs(arguments, [arguments.knowledge_base])
    keywords = options.given(arguments, StudyOptions)
    output.write_rules(knowledge_base, arguments, data=table, **keywords)
    return 0
