"""Runs Prolog in worker processes that can be killed, and are then started again."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from kbengine import deadline
from kbengine.errors import Location
from kbengine.options import OPTIONS
from kbengine.runtime.connection import Connection
from kbengine.runtime.failures import fault_error
from kbengine.runtime.pool import Pool
from kbengine.runtime.query import Found, Query, Question
from kbengine.runtime.unit import MISSING, Unit
from kbengine.runtime.wire import encode_rows
from kbengine.runtime.world import World
from kbengine.syntax.terms import Compound, Term, arguments, make
from kbengine.syntax.writer import write_canonical

_MEMORY_LIMIT: int = OPTIONS["memory_limit"].default
_WORKERS: int = OPTIONS["workers"].default
_FIRST_BATCH = 256
_GROWTH = 4
_MOST_CELLS = 20_000
_BATCH_SHARE = 0.1
"""The share of the time limit after which the worker hands back the rows that it has done."""

_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
_shared: dict[int, Session] = {}


class Session:
    """Workers, started on first use, with ``memory_limit`` MB each for Prolog's stacks.

    After a kill or a crash, the next call starts a new worker and loads what it needs again.
    Threads may share a session, and a forked child gets workers of its own.
    """

    def __init__(self, memory_limit: int = _MEMORY_LIMIT, workers: int = _WORKERS) -> None:
        self.memory_limit, self._workers = memory_limit, workers
        self.pool = Pool(memory_limit, workers)
        _sessions.add(self)

    def start(self) -> None:
        """Begin starting a worker, without waiting for it."""
        with self.pool.lease():
            pass

    def close(self) -> None:
        """End the workers. A later call starts another."""
        self.pool.close()

    def check(self, unit: Unit, time_limit: float, *, is_strict: bool = False) -> None:
        """Load the unit. Raise if Prolog refuses a clause, or a decision calls what it may not."""
        with self._worker() as connection:
            connection.module(unit, time_limit, is_strict=is_strict)

    def fire(
        self, unit: Unit, rows: Sequence[Sequence[Term | None]], time_limit: float
    ) -> tuple[list[int], list[Term | None]]:
        """For each row, the rule that fires and its outcome; 0 and None if there is none."""
        rules: list[int] = []
        outcomes: list[Term | None] = []
        for picks, answers in self._batches("fire", unit, rows, time_limit):
            numbers = [rule for rule, _ in answers]
            values = [outcome if rule else None for rule, outcome in answers]
            rules += map(numbers.__getitem__, picks)
            outcomes += map(values.__getitem__, picks)
        return rules, outcomes

    def holding(
        self, unit: Unit, rows: Sequence[Sequence[Term | None]], time_limit: float
    ) -> list[list[int]]:
        """For each row, the rules whose clause succeeds when it runs alone, in order."""
        batches = self._batches("holding", unit, rows, time_limit)
        return [list(answers[pick]) for picks, answers in batches for pick in picks]

    def try_cases(
        self,
        unit: Unit,
        plan: Term,
        cases: Sequence[Sequence[Term | None]],
        seconds: float,
        limit: float,
    ) -> Sequence[Term]:
        """The results of as many as ``prolog/deciding/cases.pl`` gets through in that time."""
        if not cases:
            return ()
        with self._worker() as connection:
            module = connection.module(unit, limit)
            request = f"cases({module},{write_canonical(plan)},{seconds:f},{encode_rows(cases)})"
            return arguments(connection.request(request, limit, Location(unit.source), seconds))

    def prove(self, unit: Unit, source: Unit, row: Term, fired: Term, time_limit: float) -> Term:
        """The proof of a decision, as ``prolog/explaining/decisions.pl`` gives it."""
        with self._worker() as connection:
            module = connection.module(unit, time_limit)
            facts = connection.module(source, time_limit)
            request = write_canonical(make("proof", module, facts, row, fired))
            return connection.request(request, time_limit, Location(unit.source))

    def solve(
        self,
        question: Question,
        world: World,
        time_limit: float,
        output: Callable[[str], object] | None = None,
    ) -> Generator[Found, None, None]:
        """Lazily, each solution. ``output`` is given what the goal prints."""
        with self.pool.lease() as connection:
            yield from Query(connection, world, question, time_limit, output).solutions()

    def _batches(
        self, question: str, unit: Unit, rows: Sequence[Sequence[Term | None]], time_limit: float
    ) -> Iterator[tuple[Sequence[int], Sequence[Any]]]:
        """For each batch, its distinct answers and which of them each row picks.

        The next batch is encoded while the worker answers this one.
        """
        if not rows:
            self.check(unit, time_limit)
            return
        location = Location(unit.source)
        seconds = min(time_limit * _BATCH_SHARE, 1.0)
        largest = max(_MOST_CELLS // (len(rows[0]) + 1), 1)
        encoded: dict[tuple[int, int], str] = {}

        def batch_after(done: int, size: int) -> tuple[int, int]:
            return done, min(done + min(size * _GROWTH, largest), len(rows))

        def encode(start: int, stop: int) -> None:
            if start < stop and (start, stop) not in encoded:
                encoded.clear()
                encoded[start, stop] = encode_rows(rows[start:stop])

        start, stop = batch_after(0, _FIRST_BATCH // _GROWTH)
        while start < stop:
            encode(start, stop)
            encode_next = partial(encode, *batch_after(stop, stop - start))
            with self._worker() as connection:
                module = connection.module(unit, time_limit)
                text = f"rows({question},{module},{seconds:f},{encoded[start, stop]})"
                reply = connection.request(
                    text, time_limit, location, seconds, encode_next, runs_rules=True
                )
            match reply:
                case Compound("row_error", (tuple(values), Compound() as fault)):
                    cells = tuple(None if value == MISSING else value for value in values)
                    row = next((n for n in range(start, stop) if tuple(rows[n]) == cells), start)
                    raise fault_error(fault, self.memory_limit, location, row)
            picks, answers = cast("tuple[Any, ...]", arguments(reply))
            yield picks, answers
            start, stop = batch_after(start + len(picks), len(picks))

    @contextmanager
    def _worker(self) -> Iterator[Connection]:
        with self.pool.lease() as connection, deadline.holding(connection.lock):
            connection.release()
            yield connection

    def forget_workers(self) -> None:
        """After a fork, in the child."""
        self.pool.disown()
        self.pool = Pool(self.memory_limit, self._workers)


def shared_session(memory_limit: int = _MEMORY_LIMIT) -> Session:
    """The one session that this process keeps for the memory limit."""
    return _shared.get(memory_limit) or _shared.setdefault(memory_limit, Session(memory_limit))


def _after_fork() -> None:
    for session in _sessions:
        session.forget_workers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
