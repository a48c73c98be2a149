"""Writes rules as standard Prolog, plain text, a CSV table or versioned JSON."""

from __future__ import annotations

import argparse

from kbengine.cli import options, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB")
    options.add(
        parser,
        *options.WRITING,
        *options.TABLE,
        *options.ROWS,
        *options.LABELS,
        *options.RULES,
        "json",
    )


def run(arguments: argparse.Namespace) -> int:
    table = options.table(arguments)
    [knowledge_base] = options.knowledge_bases(arguments, [arguments.knowledge_base], table)
    to = arguments.to or ("json" if arguments.json else None)
    keywords = options.given(arguments, *options.ROWS, *options.LABELS)
    output.write_rules(knowledge_base, arguments.output, to, data=table, **keywords)
    return 0
