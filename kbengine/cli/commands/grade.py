"""Grades Prolog submissions by comparing their answers with a reference's.

Exits with 1 unless every submission passes.

Example:
  kbengine grade solution.pl submissions/ --goals goals.pl -o grades.csv
"""

from __future__ import annotations

import argparse
from pathlib import Path

import kbengine
from kbengine.cli import options, output
from kbengine.errors import OptionError
from kbengine.options import GradeOptions
from kbengine.saving import check_output, write_atomically

_BY_ENDING = {".csv": "csv", ".json": "json", ".xml": "junit"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REFERENCE", help="the file of the correct solution")
    parser.add_argument(
        "submissions",
        metavar="SUBMISSION",
        nargs="+",
        help="a student's file, or a folder of submissions",
    )
    parser.add_argument(
        "--goals",
        metavar="FILE",
        help="the goals to test, each ending in a full stop; not needed if the reference is a "
        "theory (a classifier)",
    )
    parser.add_argument(
        "--to",
        dest="form",
        choices=("table", *_BY_ENDING.values(), "gradescope"),
        help="write the grades in this format (default: from the output file's extension, or else "
        "a table)",
    )
    options.add(parser, "output", GradeOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    from kbengine.grading import reports
    from kbengine.grading.submissions import ENDINGS, files_in

    if arguments.output:
        inside = (file for each in arguments.submissions for file in files_in(Path(each)))
        submitted = [*arguments.submissions, *(f for f in inside if f.suffix.lower() in ENDINGS)]
        check_output(arguments.output, kept=submitted)
    if arguments.form == "gradescope":
        if len(arguments.submissions) > 1 or arguments.folder in ("class", "files"):
            raise OptionError(
                "Gradescope's results are for one submission. Give one file or folder."
            )
        arguments.folder = "submission"
    given = arguments.reference, arguments.submissions, arguments.goals
    grades = kbengine.grade(*given, progress=True, **options.given(arguments, GradeOptions))
    usual = (
        "json" if arguments.json else _BY_ENDING.get(Path(arguments.output or "").suffix.lower())
    )
    writers = {"csv": reports.as_csv, "junit": reports.as_junit, "table": "{}\n".format}
    writers["gradescope"] = reports.as_gradescope
    form = arguments.form or usual or "table"
    text = output.as_json(grades.to_dict()) + "\n" if form == "json" else writers[form](grades)
    if arguments.output:
        write_atomically(arguments.output, text)
        output.note(*grades.summary())
    else:
        print(text, end="")
    return 0 if grades else 1
