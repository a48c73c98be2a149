"""Loads Prolog files together, runs their plunit tests, and explains failures.

Exits with 1 if a test does not pass.

Example:
  kbengine test policy.pl
"""

from __future__ import annotations

import argparse
from pathlib import Path

from kbengine.cli import options, output
from kbengine.options import LimitOptions
from kbengine.saving import check_output, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "knowledge_bases",
        metavar="FILE",
        nargs="+",
        help="a Prolog file; with NAME.pl, the tests in NAME.plt are loaded too",
    )
    options.add_facts(parser)
    parser.add_argument(
        "--junit", dest="output", metavar="FILE", help="also write the results as JUnit XML"
    )
    options.add(parser, LimitOptions, "json")


def run(arguments: argparse.Namespace) -> int:
    from kbengine.api.testing import read_files, run_program
    from kbengine.cli.junit import as_junit
    from kbengine.data.relations import split_name
    from kbengine.runtime.runtime import Runtime

    runtime = Runtime(**options.given(arguments, LimitOptions))
    program = read_files([*map(Path, arguments.knowledge_bases)], runtime)
    if arguments.output:
        check_output(arguments.output, kept=[program.source, *program.files])
        for each in arguments.facts:
            check_output(arguments.output, data=split_name(each)[1])
    found = run_program(program, runtime, arguments.facts)
    if arguments.output:
        write_atomically(arguments.output, as_junit(found))
    output.show(found, arguments)
    return 0 if found else 1
