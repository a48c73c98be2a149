"""Proves properties of a set of rules, or refutes them with counterexamples.

No data is needed. Exits with 0 only if every property is proved. A property is
one of these Prolog terms:

  always(Outcome, Condition)        if Condition holds, the answer is Outcome
  never(Outcome, Condition)         if Condition holds, it is never Outcome
  answers(Condition)                if Condition holds, there is an answer
  ignores(Feature)                  Feature never affects the answer
  rises(Feature, [Low, ..., High])  raising Feature never lowers the answer
  falls(Feature, [Low, ..., High])  raising Feature never raises the answer
  never(Goal)                       no possible facts make Goal succeed

Example:
  kbengine verify loans.pl --property "never(grant, age < 18)"
"""

from __future__ import annotations

import argparse
from pathlib import Path

import kbengine
from kbengine.cli import options, output
from kbengine.errors import OptionError
from kbengine.options import StudyOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    add_properties(parser)
    options.add_facts(parser)
    options.add_open(parser)
    options.add(parser, StudyOptions, "json")


def add_properties(parser: argparse.ArgumentParser) -> None:
    for flag, metavar, kind, help in (
        (
            "--property",
            "TERM",
            str,
            "a property to prove, such as 'never(grant, age < 18)'; may be repeated",
        ),
        ("--properties", "FILE", Path, "a file of properties, each ending in a full stop"),
    ):
        parser.add_argument(
            flag, metavar=metavar, type=kind, help=help, dest="stated", action="append"
        )


def run(arguments: argparse.Namespace) -> int:
    if not arguments.stated:
        raise OptionError("give --property TERM, or --properties FILE.")
    keywords = options.given(arguments, StudyOptions)
    keywords |= {"facts": arguments.facts, "open": arguments.open}
    table = options.table(arguments)
    found = kbengine.verify(arguments.knowledge_base, arguments.stated, table, **keywords)
    output.show(found, arguments)
    return 0 if found else 1
