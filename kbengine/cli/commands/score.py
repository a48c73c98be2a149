"""Measures the accuracy, size and coverage of knowledge bases, and ranks them.

Three scores combine these: WInd (higher is better), and FiRe and Qs (lower is
better). For a risk score or risk bands, --positive adds event rates, cut-offs,
AUC and calibration. Exits with 1 if any knowledge base misses a --min, such as
--min 'recall(CLASS)=0.95'.

Example:
  kbengine score new.pl old.pl --data rows.csv --target class
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.options import ScoreOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_bases", metavar="KB", nargs="+", help=options.MODEL)
    options.add(parser, "min", ScoreOptions, "table", "json")


def run(arguments: argparse.Namespace) -> int:
    table = options.stream(arguments)
    theories = options.models(arguments, arguments.knowledge_bases, table)
    keywords = options.given(arguments, ScoreOptions)
    found = kbengine.rank(theories, table, minimums=dict(arguments.min), **keywords)
    output.show(found, arguments)
    return 1 if any(each.shortfalls for each in found.knowledge_bases) else 0
