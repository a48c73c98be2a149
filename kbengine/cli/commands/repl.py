"""Starts an interactive Prolog top level. Type help. there for its commands.

Example:
  kbengine repl --kb family.pl
"""

from __future__ import annotations

import argparse
import sys

from kbengine.cli import engines, options
from kbengine.errors import OptionError
from kbengine.options import ReadingOptions, SetupOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    engines.add_for_goals(parser)


def run(arguments: argparse.Namespace) -> int:
    from kbengine.cli.consoles import Pipe, Terminal
    from kbengine.cli.top_level import TopLevel
    from kbengine.engine.interactive import InteractiveEngine

    if arguments.data == "-":
        raise OptionError("goals come from standard input, so --data must name a file.")
    is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
    with engines.filled(
        InteractiveEngine(**options.given(arguments, SetupOptions)), arguments
    ) as engine:
        console = Terminal(engine) if is_interactive else Pipe(**options.given(arguments, "limit"))
        reading = options.given(arguments, ReadingOptions)
        TopLevel(engine, console, reading, arguments.program).run()
    return 0
