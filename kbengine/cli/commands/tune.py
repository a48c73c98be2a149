"""Extracts rules from a black-box model with many settings, and keeps the best.

The winner is chosen on validation rows and reported on separate test rows.
Exits with 1 if no candidate meets the minimums (see --min).

Example:
  kbengine tune --data rows.csv --target class --model rf -o best.pl
"""

from __future__ import annotations

import argparse
import sys
from typing import get_args

import kbengine
from kbengine.cli import options
from kbengine.cli.commands.extract import deliver, required_table
from kbengine.layout import rendered
from kbengine.options import ScoreName, TuneOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        choices=get_args(ScoreName),
        help="choose the winner by this score (default: the smallest theory whose fidelity is "
        "close to the best)",
    )
    parser.add_argument(
        "--methods",
        metavar="A,B,...",
        type=options.names,
        help="try only these methods, out of cart, gridex and gridrex",
    )
    parser.add_argument(
        "--reference",
        metavar="KB",
        help="a theory that the winner must resemble; say how closely with --min, as in --min "
        "retained=0.95",
    )
    parser.add_argument("--limit", metavar="N", type=int, help="also rank the best N candidates")
    options.add(parser, "min", TuneOptions, *options.WRITING, "json")


def run(arguments: argparse.Namespace) -> int:
    table = required_table(arguments)
    paths = [arguments.reference] if arguments.reference else []
    found = kbengine.tune(
        table,
        reference=next(iter(options.knowledge_bases(arguments, paths, table)), None),
        minimums=dict(arguments.min),
        progress=_show_progress if sys.stderr.isatty() else None,
        **options.given(arguments, "by", "methods", TuneOptions),
    )
    rules = found.winner.knowledge_base if found.winner else None
    report = rendered(found.words(**options.given(arguments, "limit")))
    deliver(arguments, rules, found.to_dict(), report)
    return 0 if found.winner else 1


def _show_progress(done: int, total: int) -> None:
    print(
        f"\rTried {done} of {total}" if done < total else "\r\x1b[K",
        end="",
        file=sys.stderr,
        flush=True,
    )
