"""Shows where two sets of rules disagree, or proves them equivalent.

No data is needed. With --data, it also counts the rows on which they differ.
Exits with 0 only if they are proved equivalent.

Example:
  kbengine diff new.pl old.pl --data rows.csv --target class
"""

from __future__ import annotations

import argparse

import kbengine
from kbengine.cli import options, output
from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.options import AnswerOptions, AttachOptions, DiffOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="KB", help=options.MODEL)
    parser.add_argument(
        "second", metavar="REFERENCE", help="what to compare it with, in any of the same forms"
    )
    parser.add_argument(
        "--model",
        metavar="KB",
        help="also show which of the two this third model or theory agrees with",
    )
    parser.add_argument(
        "--goal",
        help="compare all the answers to this goal instead; works on any two Prolog programs",
    )
    parser.add_argument(
        "--any-facts",
        action="store_true",
        help="with --goal, compare the programs on all possible facts, not only those loaded",
    )
    options.add_facts(parser)
    options.add_open(parser)
    options.add(parser, "output", DiffOptions, "table", "json")


def run(arguments: argparse.Namespace) -> int:
    found = _of_theories(arguments) if arguments.goal is None else _of_answers(arguments)
    output.show(found, arguments)
    return 0 if found else 1


def _of_theories(arguments: argparse.Namespace) -> kbengine.Diff:
    if arguments.facts:
        raise OptionError("--facts needs --goal. To compare two theories on rows, give --data.")
    if arguments.any_facts:
        raise OptionError(
            "--any-facts needs --goal. Without it, two theories are already compared on all "
            "possible facts."
        )
    table = options.table(arguments)
    first, second = options.models(arguments, [arguments.first, arguments.second], table)
    found = kbengine.diff(
        first, second, table, open=arguments.open, **options.given(arguments, "model", DiffOptions)
    )
    output.write_clauses(found.clauses, arguments.output)
    return found


def _of_answers(arguments: argparse.Namespace) -> kbengine.AnswerDiff:
    for name in options.given(
        arguments, "data", "output", "model", "predictions", "cost", "by", "table", AttachOptions
    ):
        raise OptionError(f"{option(name)} cannot be used with --goal.")
    keywords = options.given(arguments, AnswerOptions)
    keywords |= {"facts": arguments.facts, "any_facts": arguments.any_facts, "open": arguments.open}
    return kbengine.diff_answers(arguments.first, arguments.second, arguments.goal, **keywords)
