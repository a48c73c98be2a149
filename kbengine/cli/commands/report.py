"""Writes an HTML report that scores, checks and compares knowledge bases.

The report is one file, and works offline. The last KB is the reference that
the others are compared with.

Example:
  kbengine report new.pl old.pl --data rows.csv --target class -o report.html
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.cli.commands.verify import add_properties
from kbengine.errors import OptionError
from kbengine.options import (
    FoldOptions,
    GroupOptions,
    JudgingOptions,
    RiskOptions,
    ScoringOptions,
    SimilarityOptions,
    StudyOptions,
)

_FIGURES = (SimilarityOptions, ScoringOptions, RiskOptions, GroupOptions, FoldOptions, "limit")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_bases", metavar="KB", nargs="+", help=options.MODEL)
    add_properties(parser)
    options.add(parser, "output", StudyOptions, *_FIGURES, "json")


def run(arguments: argparse.Namespace) -> int:
    if arguments.output is None:
        raise OptionError("name the page to write, as in -o report.html.")
    table = options.table(arguments)
    theories = options.models(arguments, arguments.knowledge_bases, table)
    keywords = options.given(arguments, JudgingOptions, *_FIGURES)
    report = kbengine.write_report(
        theories, table, arguments.output, properties=arguments.stated or (), **keywords
    )
    output.show(report, arguments, [f"{report}\nWrote {arguments.output}."])
    return 0
