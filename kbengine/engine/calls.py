"""One goal, run as if no other caller were there.

It first runs on a snapshot, beside all others. If it has changed nothing, that is the end of it.
Otherwise it commits, unless another caller has since changed what it may have read. Then it runs
once more, in a turn of its own, which cannot conflict.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from kbengine.engine.database import Database
from kbengine.engine.exports import exported_predicates
from kbengine.engine.locks import Caller
from kbengine.engine.snapshot import Snapshot
from kbengine.engine.transaction import Conflict, StateOf, Transaction
from kbengine.errors import KBEngineError
from kbengine.program.footprints import Footprint, footprint
from kbengine.runtime.connection import Connection
from kbengine.runtime.pool import Pool
from kbengine.runtime.query import Found, Query, Question

T = TypeVar("T")


@dataclass
class Call:
    question: Callable[[Snapshot], Question]
    database: Database
    pool: Pool
    state_of: StateOf
    caller: Caller
    seconds: float
    on_print: Callable[[str], object] | None = None
    read_line: Callable[[], str] | None = None

    def all(self) -> list[Found]:
        """For a question that says how many solutions it wants. They count together."""
        with self.pool.lease() as connection:
            run = self._run(connection, self.database.latest(self.seconds))
            run.finish()
        if not self._keeps(run):
            with self.pool.lease() as connection, self.database.turn(self.seconds) as snapshot:
                run = self._run(connection, snapshot)
                run.finish()
                run.commit()
        return run.results()

    def each(self) -> Generator[Found, None, None]:
        """Each solution counts by itself, before it is given."""
        with self.pool.lease() as connection:
            run = self._run(connection, self.database.latest(self.seconds))
            try:
                run.advance()
                if not self._keeps(run):
                    run.query.free()
                    with self.database.turn(self.seconds) as snapshot:
                        run = self._run(connection, snapshot)
                        run.advance()
                        run.commit()
                yield from run.results()
                while not run.query.is_over:
                    run.advance()
                    run.commit()
                    yield from run.results()
            except GeneratorExit:
                run.query.stop()
                run.commit()
                run.flush()
                raise
            finally:
                run.query.free()

    def _keeps(self, run: _Run) -> bool:
        """Whether it has been committed. If not, it can start again."""
        try:
            run.commit()
        except Conflict:
            if run.has_read:
                raise
            return False
        return True

    def _run(self, connection: Connection, snapshot: Snapshot) -> _Run:
        if snapshot.memo.get("pruned") is None:
            snapshot.memo["pruned"] = keys = {each.version.key for each in snapshot.layers.values()}
            connection.forget(lambda view: view.name is None or view.layers[0].key in keys)
        return _Run(self, connection, snapshot)


class _Run:
    """One attempt. What it prints is held back for as long as it may have to start again."""

    def __init__(self, call: Call, connection: Connection, snapshot: Snapshot) -> None:
        self._call, self._snapshot = call, snapshot
        self._question = question = call.question(snapshot)
        caller = None if question.assuming or question.proof else call.caller
        self._transaction = Transaction(snapshot, call.state_of, caller)
        self._can_repeat, self.has_read = caller is not None, False
        self._printed: list[str] = []
        self._found: list[Found] = []
        self._error: KBEngineError | None = None
        if call.read_line:
            question = replace(question, read_line=partial(self._ask, call.read_line))
        if tracer := question.tracer:
            reply = partial(self._ask, tracer.reply)
            question = replace(question, tracer=tracer._replace(reply=reply))
        self.query = Query(connection, self._transaction, question, call.seconds, self._print)

    def advance(self) -> None:
        """An error is kept until the answers before it have been committed."""
        try:
            self._found += self.query.more()
        except KBEngineError as error:
            self._error = error

    def finish(self) -> None:
        try:
            while not (self.query.is_over or self._error):
                self.advance()
        finally:
            self.query.free()

    def commit(self) -> None:
        transaction, call = self._transaction, self._call
        if transaction.has_edits:
            plan = partial(transaction.edits_for, footprint=lambda: self._footprint)
            transaction.committed(call.database.update(plan, call.seconds))

    def results(self) -> list[Found]:
        self.flush()
        if self._error:
            raise self._error
        found, self._found = self._found, []
        return found

    @cached_property
    def _footprint(self) -> Footprint:
        question, snapshot = self._question, self._snapshot
        stack = snapshot.layers.values()
        outlines = [snapshot.program.outline, *(layer.version.outline for layer in stack)]
        return footprint(question.goal, outlines, exported_predicates())

    def _print(self, text: str) -> None:
        self._printed.append(text)
        is_going_on = not self.query.is_over and self._call.on_print
        if is_going_on and not (self._can_repeat and self._footprint.may_write):
            self.flush()

    def flush(self) -> None:
        printed, self._printed = "".join(self._printed), []
        if printed and self._call.on_print:
            self._call.on_print(printed)

    def _ask(self, person: Callable[..., T], *about: object) -> T:
        self._can_repeat, self.has_read = False, True
        self.flush()
        return person(*about)
