"""Shows the proof of a Prolog goal, or why the goal fails.

Exits with 1 if the goal does not succeed.

Example:
  kbengine why "ancestor(bob, ann)" --kb family.pl
"""

from __future__ import annotations

import argparse

from kbengine.cli import engines, options, output
from kbengine.options import LoadOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("goal", metavar="GOAL", help="a Prolog goal, in quotes")
    engines.add_knowledge_bases(parser)
    engines.add_assuming(parser)
    parser.add_argument(
        "--needs",
        action="store_true",
        help="also list the smallest sets of facts that would make the goal succeed",
    )
    options.add_open(parser)
    parser.add_argument(
        "--proof",
        choices=output.PROOF_FORMS,
        default="text",
        help="print the proof in this form (default text)",
    )
    options.add(parser, LoadOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    with engines.opened(arguments) as engine:
        found = engine.why(
            arguments.goal, assuming=arguments.assuming, needs=arguments.needs, open=arguments.open
        )
    output.show(found, arguments, [output.proof_as(arguments.proof, found.proof), *found.needed()])
    return 0 if found else 1
