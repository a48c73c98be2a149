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
    "demo": "compute the published comparison on the Wisconsin data",
    "predict": "the outcome and the rule for each row, as CSV",
    "explain": "which rule fires on one instance, and why",
    "compare": "how alike knowledge bases are",
    "score": "how good knowledge bases are, and which is best",
    "check": "prove gaps, conflicts, dead rules and redundant parts",
    "diff": "prove where two knowledge bases disagree",
    "verify": "prove or refute properties, such as that a feature is ignored",
    "report": "one HTML page on knowledge bases, to hand to a colleague",
    "simplify": "an equivalent knowledge base that is never larger",
    "merge": "one knowledge base from the vote of several",
    "revise": "the few edits that make rules fit the labels, or a model",
    "extract": "rules from a black box, by GridEx, GridREx or CART",
    "tune": "search extractors for the best theory",
    "plot": "draw theories, explanations, similarity or quality",
    "convert": "write rules as Prolog, text, CSV or JSON",
    "query": "ask a Prolog goal about knowledge bases",
    "why": "the proof of any goal, or why it fails",
    "test": "run plunit tests, and say why each failure fails",
    "grade": "mark submissions against a reference",
    "repl": "a Prolog top level over knowledge bases",
    "mcp": "serve these tools to a model, by the Model Context Protocol",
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
        f"kbengine {name}", description=module.__doc__, allow_abbrev=False
    )
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def _parse(words: Sequence[str]) -> argparse.Namespace:
    if words and words[0] in COMMANDS:
        return command_parser(words[0]).parse_intermixed_args(words[1:])
    parser = argparse.ArgumentParser(
        "kbengine",
        description="Explain, compare and score Prolog knowledge bases.",
        epilog="Exit status: 0 success, 1 a finding, 2 bad input or a limit.",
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
