"""The two consoles that the top level can talk to."""

from __future__ import annotations

import io
import os
import re
import sys
import termios
import tty
from collections import deque
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from kbengine.cli import output
from kbengine.engine.engine import Engine
from kbengine.engine.exports import exported_predicates
from kbengine.errors import KBEngineError, counted
from kbengine.knowledge.solution import Solution
from kbengine.syntax import tokens
from kbengine.syntax.writer import write_term

_LAYOUT = re.compile(tokens.LAYOUT)
_MORE_KEYS = (b";", b" ", b"\t")
_STOP_KEYS = (b"\n", b"\r", b".", b"\x04", b"")


class Pipe:
    """Reads goals from standard input. There is nobody to ask, so it shows every answer."""

    def __init__(self, limit: int = 1000) -> None:
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8", errors="replace")
        self._limit, self._lines = limit, iter(sys.stdin)
        self._waiting: deque[str] = deque()
        """What followed a goal on its line."""

    def goals(self) -> Iterator[str]:
        rest = ""
        for line in self._lines:
            if rest or line.strip() != ";":
                goals, rest = split_goals(rest + line)
                self._waiting += goals
                while self._waiting:
                    yield self._waiting.popleft()
        if rest:
            yield rest

    def read_line(self, *, is_prompted: bool = False) -> str:
        return f"{self._waiting.popleft()}\n" if self._waiting else next(self._lines, "")

    def show(self, solutions: Iterator[Solution]) -> None:
        """A goal with no variables to show has one answer at most."""
        answers: list[str] = []
        try:
            for solution in islice(solutions, self._limit):
                answers.append(str(solution))
                if not solution and not solution.undefined:
                    break
        finally:
            if answers:
                print(" ;\n".join(answers) + ".", flush=True)
        if not answers:
            print("false.")
        elif len(answers) == self._limit:
            output.note(f"Stopped at {counted(self._limit, 'solution')}; see --limit.")


class Terminal:
    """Reads goals with editing, history and completion, and shows one answer at a time."""

    def __init__(self, engine: Engine) -> None:
        keys = KeyBindings()

        @keys.add("enter", filter=Condition(self._is_complete) & ~is_searching)
        def submit(event: KeyPressEvent) -> None:
            event.current_buffer.validate_and_handle()

        self._prompt: PromptSession[str] = PromptSession(
            "?- ",
            multiline=True,
            prompt_continuation="|  ",
            key_bindings=keys,
            history=History(),
            completer=WordCompleter(lambda: vocabulary(engine)),
            complete_while_typing=False,
        )

    def _is_complete(self) -> bool:
        return not split_goals(self._prompt.default_buffer.text)[1]

    def goals(self) -> Iterator[str]:
        print("End a goal with a full stop. Type help. for help, and halt. to leave.\n")
        while True:
            try:
                goals, _ = split_goals(self._prompt.prompt())
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            for goal in goals:
                yield goal
                print()

    def read_line(self, *, is_prompted: bool = False) -> str:
        try:
            return input("" if is_prompted else "|: ") + "\n"
        except EOFError:
            print()
            return ""

    def show(self, solutions: Iterator[Solution]) -> None:
        for solution in solutions:
            print(solution, end="", flush=True)
            if solution.is_last or not _wants_more():
                print(".")
                return
            print(" ;", flush=True)
        print("false.")


class History(FileHistory):
    """Kept in the user's state folder, or only in memory if that cannot be written."""

    def __init__(self) -> None:
        state = Path(os.environ.get("XDG_STATE_HOME", ""))
        if not state.is_absolute():
            state = Path.home() / ".local/state"
        self._file = state / "kbengine/history"
        super().__init__(self._file)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            super().store_string(string)


def split_goals(text: str) -> tuple[list[str], str]:
    """The goals that have their full stop, and the start of the next one."""
    goals, start, scanned = [], 0, 0
    for token in tokens.scan(text):
        scanned = token.end_pos or 0
        if token.type == "END":
            goals.append(text[start:scanned].strip())
            start = scanned
    rest = text[start:]
    # An unclosed quote hides every later full stop. Hand the goal over, to be refused.
    if not _LAYOUT.fullmatch(text, scanned) and rest.rstrip().endswith("."):
        return [*goals, rest.strip()], ""
    return goals, "" if _LAYOUT.fullmatch(rest) else rest


def vocabulary(engine: Engine) -> list[str]:
    """The names of commands, predicates, knowledge bases and features."""
    names = {"halt", "help", "listing", "make", "nodebug", "nospy", "notrace", "spy", "time"}
    names.update(["trace", *engine.knowledge_bases])
    names.update(predicate.name for predicate in exported_predicates())
    for knowledge_base in engine.knowledge_bases.values():
        with suppress(KBEngineError):  # a relational program has no features
            names.update(feature.lower() for feature in knowledge_base.features)
    return sorted(map(write_term, names))


def read_key(keys: Container[bytes], prompt: str = "") -> bytes:
    """Waits for one of these keys, without Enter and without showing it."""
    terminal = sys.stdin.fileno()
    settings = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSANOW)
        print(prompt, end="", flush=True)
        while (key := os.read(terminal, 1)) not in keys:
            pass
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, settings)
    return key


def _wants_more() -> bool:
    with suppress(KeyboardInterrupt):
        return read_key((*_MORE_KEYS, *_STOP_KEYS)) in _MORE_KEYS
    return False
