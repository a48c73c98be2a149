"""Prints the outcome and the rule for each row, as CSV. An abstention leaves both empty."""

from __future__ import annotations

import argparse

from kbengine.cli import options, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB")
    options.add(parser, *options.TABLE, *options.ROWS, *options.RULES, "json")


def run(arguments: argparse.Namespace) -> int:
    from kbengine.formats.writers import table as csv_table

    table = options.table(arguments)
    [knowledge_base] = options.knowledge_bases(arguments, [arguments.knowledge_base], table)
    sample, verdicts = knowledge_base._verdicts(table, options.given(arguments, *options.ROWS))
    rules = [rule or None for rule in verdicts.answering().tolist()]
    rows = zip(sample.row_numbers.tolist(), verdicts.outcomes().tolist(), rules, strict=True)
    header = "row", "prediction", "rule"
    if arguments.json:
        predictions = [dict(zip(header, row, strict=True)) for row in rows]
        output.print_json({"predictions": predictions, "missing_rows": sample.missing_rows})
        return 0
    print(csv_table.write([header, *rows]), end="")
    if sample.missing_rows:
        dropped = arguments.missing == "drop"
        output.note(output.about_rows(len(rules), sample.missing_rows, None, dropped))
    return 0
