"""Runs a Prolog goal, and prints its solutions.

Exits with 1 if the goal has no true solution.

Example:
  kbengine query "ancestor(X, ann)" --kb family.pl
"""

from __future__ import annotations

import argparse
import sys

from kbengine.cli import engines, options, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("goal", metavar="GOAL", help="a Prolog goal, in quotes")
    engines.add_for_goals(parser)
    engines.add_assuming(parser)
    options.add(parser, "json")


def run(arguments: argparse.Namespace) -> int:
    with engines.opened(arguments) as engine:
        limit = options.given(arguments, "limit")
        answers = engine.query(
            arguments.goal, assuming=arguments.assuming, on_print=sys.stderr.write, **limit
        )
    output.show(answers, arguments)
    if not (answers.exhausted or arguments.json):
        output.note(f"Stopped at {len(answers.solutions):,} solutions; see --limit.")
    return 0 if answers else 1
