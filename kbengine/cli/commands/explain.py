"""Shows which rule fires on one instance (one set of feature values), and why.

Prints the outcome, the rule's conditions, the proof, and the rule's region:
the range of inputs that the rule accounts for.

Example:
  kbengine explain rules.pl Age=70 Smoker=yes
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, TypeAlias

import kbengine
from kbengine.cli import options, output
from kbengine.errors import OptionError, assignments
from kbengine.faces import option
from kbengine.options import DEFAULTS, AdviceOptions, LoadOptions, TableOptions

if TYPE_CHECKING:
    from kbengine.data.table import Table

Instance: TypeAlias = dict[str, object]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    parser.add_argument(
        "values",
        metavar="NAME=VALUE",
        nargs="*",
        type=options.pair,
        help="a feature's value, or ? if it is missing; with --row, it replaces the row's value",
    )
    parser.add_argument(
        "--row", type=int, metavar="N", help="explain this row of --data, counting from 1"
    )
    question = parser.add_mutually_exclusive_group()
    question.add_argument(
        "--minimal",
        action="store_true",
        help="also find a minimal set of features whose values are enough to decide the outcome",
    )
    question.add_argument(
        "--partial",
        action="store_true",
        help="treat the features that you leave out as unknown, and list the outcomes that are "
        "still possible",
    )
    question.add_argument(
        "--why-not",
        metavar="OUTCOME",
        type=_outcome,
        help="show why the instance does not get this outcome, and the smallest change that would "
        "give it",
    )
    parser.add_argument(
        "--proof", choices=output.PROOF_FORMS, help="print only the proof, in this form"
    )
    options.add(
        parser,
        AdviceOptions,
        TableOptions,
        "target",
        "domain",
        "region",
        LoadOptions,
        "reading",
        "json",
    )


def run(arguments: argparse.Namespace) -> int:
    is_question = arguments.minimal or arguments.partial or arguments.why_not is not None
    if arguments.proof and (arguments.json or is_question):
        raise OptionError(
            "--proof cannot be combined with --json, --why-not, --minimal or --partial."
        )
    if (advice := options.given(arguments, AdviceOptions)) and arguments.why_not is None:
        raise OptionError(f"{option(next(iter(advice)))} needs --why-not.")
    table, [rules] = options.inputs(arguments, [arguments.knowledge_base])
    instance = {}
    if arguments.values or arguments.row is not None or not arguments.partial:
        instance = options.instance(arguments.values, arguments.row, rules, table)
    if arguments.target and arguments.row and table:
        label = table.find(arguments.target)
        value = table.column(label).cell(arguments.row - 1)
        output.note(f"Row {arguments.row} has {assignments({label: value})}.")
    found: kbengine.WhyNot | kbengine.Partial
    keywords = options.given(arguments, AdviceOptions, "domain")
    if arguments.why_not is not None:
        found = kbengine.why_not(rules, instance, arguments.why_not, table, **keywords)
    elif arguments.partial:
        found = kbengine.explain_partial(rules, instance, table, **keywords)
    elif arguments.minimal:
        return _explain_minimal(arguments, rules, instance, table)
    else:
        return _explain(arguments, rules, instance)
    output.show(found, arguments)
    return 0 if found else 1


def _explain(
    arguments: argparse.Namespace, rules: kbengine.KnowledgeBase, instance: Instance
) -> int:
    if not arguments.json and (goal := _other_goal(rules, instance)):
        asked = kbengine.why(rules, goal)
        print(output.proof_as(arguments.proof or "text", asked.proof))
        return 0 if asked else 1
    found = rules.explain(instance, **options.given(arguments, "region", "domain"))
    proof = arguments.proof and found.proof
    output.show(found, arguments, [output.proof_as(arguments.proof, proof)] if proof else None)
    return 0


def _explain_minimal(
    arguments: argparse.Namespace,
    rules: kbengine.KnowledgeBase,
    instance: Instance,
    table: Table | None,
) -> int:
    fired = rules.explain(instance, **options.given(arguments, "region", "domain"))
    found = kbengine.explain_minimal(rules, instance, table, **options.given(arguments, "domain"))
    if arguments.json:
        output.print_json(fired.to_dict() | found.to_dict())
    else:
        output.show(found, arguments, [*fired.answer(), *found.words()])
    return 0 if found else 1


def _other_goal(knowledge_base: kbengine.KnowledgeBase, instance: Instance) -> str | None:
    from kbengine.knowledge.knowledge_base import inside
    from kbengine.syntax.writer import write_term

    goal = inside(knowledge_base).reader(tuple(instance), DEFAULTS).other_goal(instance)
    return None if goal is None else write_term(goal)


def _outcome(text: str) -> int | float | str:
    """250.10 stays as it is, since it may be another outcome than 250.1."""
    from kbengine.formats.builder import constant

    return constant(text)
