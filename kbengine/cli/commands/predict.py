"""Applies rules to each row of a table, and prints the results as CSV.

The columns are row, prediction and rule. The last two are empty if the rules
give no answer.

Example:
  kbengine predict rules.pl --data rows.csv
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from kbengine import layout
from kbengine.cli import options, output
from kbengine.options import PredictOptions, ReadingOptions, RowOptions, checked

if TYPE_CHECKING:
    from kbengine.geometry.values import Integers
    from kbengine.knowledge.firings import Firings

_HEADER = "row", "prediction", "rule"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("knowledge_base", metavar="KB", help=options.RULES)
    options.add(parser, PredictOptions, ReadingOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    from kbengine.knowledge.knowledge_base import inside
    from kbengine.knowledge.rows import answers_on

    data = options.stream(arguments)
    [knowledge_base] = options.knowledge_bases(arguments, [arguments.knowledge_base], data)
    listed: list[dict[str, object]] = []
    rows = missing = 0
    chunks = answers_on(inside(knowledge_base), data, checked(options.given(arguments, RowOptions)))
    for number, (dataset, firings) in enumerate(chunks):
        numbers = dataset.row_numbers
        rows, missing = rows + len(numbers), missing + dataset.missing_rows
        if arguments.json:
            rules = [rule or None for rule in firings.answering().tolist()]
            found = zip(numbers.tolist(), firings.outcomes().tolist(), rules, strict=True)
            listed += [dict(zip(_HEADER, row, strict=True)) for row in found]
        else:
            print(_csv(numbers, firings, with_header=not number), end="")
    if arguments.json:
        output.print_json({"predictions": listed, "missing_rows": missing})
    elif missing:
        output.note(layout.about_rows(rows, missing, None, arguments.missing == "drop"))
    return 0


def _csv(numbers: Integers, firings: Firings, with_header: bool) -> str:
    import polars as pl

    from kbengine.formats.writers.table import as_text

    texts = pl.Series(
        [None if c is None else str(as_text(c)) for c in firings.choices], dtype=pl.String
    )
    outcomes = texts.gather(firings.picks)
    if firings.computed is not None:
        outcomes = pl.Series(firings.computed, nan_to_null=True).cast(pl.String).fill_null(outcomes)
    columns = numbers, outcomes, pl.Series(firings.answering()).replace(0, None)
    return pl.DataFrame(dict(zip(_HEADER, columns, strict=True))).write_csv(
        include_header=with_header
    )
