"""``%%prolog`` cells and ``%prolog`` lines, over one engine for the notebook."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import IPython.display
from IPython.core.error import UsageError

from kbengine.engine.answers import Answers
from kbengine.engine.interactive import InteractiveEngine
from kbengine.errors import KBEngineError, collected_warnings
from kbengine.files import normalised
from kbengine.report.plots.search import plot_search
from kbengine.syntax import tokens

_display: Callable[[object], object] = IPython.display.display

_MOST_ANSWERS = 100
_ASKED = re.compile(rf"{tokens.LAYOUT}\?-")


class PrologMagics:
    def __init__(self) -> None:
        self._engine = InteractiveEngine()
        self._engine.read_from(lambda: input() + "\n")

    @classmethod
    def register(cls, shell: Any) -> None:
        shell.register_magic_function(cls().prolog, "line_cell", "prolog")

    def prolog(self, line: str, cell: str | None = None) -> Answers | InteractiveEngine | None:
        """Loads a cell's clauses, then shows the answers of each ``?- Goal.`` in it.

        The clauses replace those of their predicates. ``%%prolog NAME`` loads them as a knowledge
        base of that name instead. ``%prolog GOAL`` gives its answers, and ``%prolog`` the engine.
        """
        with _briefly():
            if cell is None:
                return self._ask(line) if line.strip() else self._engine
            clauses, goals = _split(normalised(cell))
            if name := line.strip():
                self._engine.loads(clauses, name=name)
            elif not re.fullmatch(tokens.LAYOUT, clauses):
                self._engine.define(clauses)
            for goal in goals:
                self._show(goal)
        return None

    def _ask(self, goal: str) -> Answers:
        self._engine.prepare(goal)
        return self._engine.query(goal, limit=_MOST_ANSWERS)

    def _show(self, goal: str) -> None:
        self._engine.prepare(goal)
        print(f"?- {goal.strip()}", flush=True)
        if explained := self._engine.inner_goal("why", goal):
            _display(self._engine.why(explained))
        elif searched := self._engine.inner_goal("plot_search", goal):
            _display(plot_search(*self._engine.subject(searched)).figure)
        else:
            found = self._engine.query(goal, limit=_MOST_ANSWERS, on_print=sys.stdout.write)
            sys.stdout.flush()
            _display(Answers(found.solutions, found.exhausted))


def _split(text: str) -> tuple[str, list[str]]:
    """The clauses, on the lines that they had, and the goals."""
    clauses, goals, start = [], [], 0
    while start < len(text):
        sentence = text[start : (start := tokens.end_of_clause(text, start))]
        if asked := _ASKED.match(sentence):
            goals.append(sentence[asked.end() :])
        clauses.append("\n" * sentence.count("\n") if asked else sentence)
    return "".join(clauses), goals


@contextmanager
def _briefly() -> Iterator[None]:
    """A mistake in Prolog needs no Python traceback."""
    with collected_warnings() as said:
        try:
            yield
        except KBEngineError as error:
            raise UsageError(str(error)) from None
        finally:
            for warning in said:
                print(f"warning: {warning}", file=sys.stderr)
