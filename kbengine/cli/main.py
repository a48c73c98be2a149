"""Picks the command, and turns errors and warnings into lines on standard error."""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from kbengine.cli.options import CommandLine
from kbengine.cli.overwriting import protect_inputs
from kbengine.errors import KBEngineError, KBEngineWarning
from kbengine.options import OPTIONS, checked

COMMANDS = {
    "demo": "recompute the published tables for the Wisconsin data",
    "predict": "print each row's outcome and the rule that fired, as CSV",
    "explain": "show which rule fires on one instance, and why",
    "compare": "measure how similar knowledge bases are",
    "score": "measure accuracy, size and coverage, and rank by them",
    "check": "find gaps, conflicts, dead rules and redundant tests",
    "diff": "show where two knowledge bases disagree",
    "verify": "prove a property of the rules, or find a counterexample",
    "report": "write an HTML report on knowledge bases",
    "simplify": "shorten the rules without changing their answers",
    "merge": "combine several knowledge bases by a vote",
    "revise": "suggest edits that make rules fit labels or a model",
    "extract": "extract rules from a black-box model",
    "tune": "try many extraction settings, and keep the best rules",
    "plot": "draw rules, metrics or a goal's search tree",
    "convert": "write rules as Prolog, text, CSV or JSON",
    "query": "run a Prolog goal, and print its solutions",
    "why": "show why a Prolog goal succeeds or fails",
    "test": "run plunit tests, and explain each failure",
    "grade": "grade Prolog homework against a reference solution",
    "repl": "start an interactive Prolog top level",
    "mcp": "start a Model Context Protocol server for AI agents",
}
_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print("kbengine", version("kbengine"))
        parser.exit()


def command_parser(name: str) -> argparse.ArgumentParser:
    """Each command's module has ``add_arguments(parser)`` and ``run(arguments) -> exit status``."""
    module = import_module(f"kbengine.cli.commands.{name}")
    parser = argparse.ArgumentParser(
        f"kbengine {name}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def _parse(words: Sequence[str]) -> argparse.Namespace:
    if words and words[0] in COMMANDS:
        return command_parser(words[0]).parse_intermixed_args(words[1:])
    parser = argparse.ArgumentParser(
        "kbengine",
        description="Run, explain, compare and verify knowledge bases: Prolog programs, other "
        "rule sets, and saved models. For a command's options and an example, run kbengine "
        "COMMAND --help.",
        epilog="Exit status: 0 on success; 1 for a finding, such as a defect, a difference or a "
        "goal with no solution; 2 for bad input or an exceeded limit.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser.parse_args(words or ["--help"])


def _prepare_streams() -> None:
    raw = getattr(sys.stdout, "buffer", None)
    if isinstance(raw, io.FileIO) and sys.stdout is sys.__stdout__:
        # Unbuffered, Python ignores a write that is cut short, so a full disk would go unnoticed.
        sys.stdout = os.fdopen(raw.fileno(), "w", buffering=1, closefd=False)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def main(words: Sequence[str] | None = None) -> int:
    _prepare_streams()
    said: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    try:
        arguments = _parse(sys.argv[1:] if words is None else words)
        with warnings.catch_warnings(), CommandLine(vars(arguments)).speaking():
            warnings.simplefilter("always", KBEngineWarning)
            warnings.showwarning = show
            checked({n: v for n, v in vars(arguments).items() if n in OPTIONS and v is not None})
            protect_inputs(arguments)
            status: int = arguments.run(arguments)
            sys.stdout.flush()
            return status
    except KBEngineError as error:
        print(error if error.location else f"error: {error}", file=sys.stderr)
        return _BAD_INPUT
    except MemoryError:
        print("error: out of memory. Try fewer rows or smaller rules.", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Python flushes standard output again as it exits, which would fail in the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        print(f"error: {error}", file=sys.stderr)
        return _BAD_INPUT
