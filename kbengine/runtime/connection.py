"""The conversation with one worker, and what that worker holds."""

from __future__ import annotations

import secrets
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from contextvars import Context
from itertools import repeat
from typing import TypeVar

from kbengine import collector, deadline, limits
from kbengine.errors import (
    KBEngineError,
    LimitError,
    Location,
    RulesError,
    SetupError,
    listing,
    warn,
)
from kbengine.program.modules import named
from kbengine.runtime import failures
from kbengine.runtime.installation import install_line
from kbengine.runtime.process import Died, Flooded, Process, TimedOut
from kbengine.runtime.replicas import Replica, View
from kbengine.runtime.unit import Unit
from kbengine.runtime.wire import decode_reply, line_term, numbered_clause
from kbengine.syntax.terms import Indicator, Term, arguments, is_a, make
from kbengine.syntax.writer import write_canonical, write_term

T = TypeVar("T")

SETUP_SECONDS = 60.0
"""The least time allowed for starting, loading and checking, in which no rule runs."""

_RELEASE_SECONDS = 2.0
_REST_SECONDS = 0.1
_MOST_IDLE = 200


class Connection:
    """Lives as long as its worker. ``step``, ``replica`` and ``finish`` take its lock themselves.

    Garbage collection can end a unit or a query in the middle of a request, so both are queued
    here and freed by ``release``.
    """

    def __init__(self, memory_limit: int) -> None:
        self.memory_limit = memory_limit
        self.process = Process(memory_limit)
        self.lock = threading.Lock()
        self.last_used = time.monotonic()
        self._idle: list[Replica] = []
        """The one that was used last is last."""
        self._ready = False
        self._modules: weakref.WeakKeyDictionary[Unit, str] = weakref.WeakKeyDictionary()
        self._checked: weakref.WeakSet[Unit] = weakref.WeakSet()
        self._dead_modules: deque[str] = deque()
        self._finished: deque[tuple[int | None, Collection[Replica]]] = deque()

    @property
    def is_resting(self) -> bool:
        """Whether it has had nothing to do for a while, as between two solutions."""
        return not self.lock.locked() and time.monotonic() - self.last_used > _REST_SECONDS

    def request(
        self,
        text: str,
        time_limit: float,
        location: Location | None,
        grace: float = 0.0,
        meanwhile: Callable[[], object] | None = None,
        *,
        is_query: bool = False,
        runs_rules: bool = False,
    ) -> Term:
        """Send a request and return its reply.

        The worker has ``time_limit + grace`` seconds, or until the deadline if that is sooner. Then
        it is killed, unless it is running a query and gives that up when it is told to. For a
        query, or a request that ``runs_rules``, the error says which of them loops.
        """
        (due := deadline.current()).check(location)
        is_sent = False
        try:
            if not self._ready:
                self._await_start()
            self.process.send(text)
            is_sent = True
            if meanwhile:
                meanwhile()
            data = self.process.receive(time_limit + grace)
        except BaseException as error:
            is_late = isinstance(error, TimedOut)
            may_answer = (is_query or runs_rules) and is_sent and is_late
            fault = self._give_up(may_answer=may_answer, may_stay=is_query)
            if is_late:
                seconds = due.limit if due.has_passed else time_limit
                raise failures.late_error(seconds, fault, location) from None
            if isinstance(error, Flooded):
                raise failures.memory_limit_error(self.memory_limit, location) from None
            if isinstance(error, Died):
                raise failures.death_error(error, self.memory_limit, location) from None
            raise
        finally:
            self.last_used = time.monotonic()
        reply = decode_reply(data)
        if not is_query and is_a(reply, "kb_error", 2):
            raise failures.fault_error(reply, self.memory_limit, location)
        return reply

    def _give_up(self, *, may_answer: bool, may_stay: bool) -> Term | None:
        fault = None
        try:
            with suppress(Died, Flooded):
                fault = self.process.stop_rules() if may_answer else None
        finally:
            if not (may_stay and fault is not None and is_a(fault, "kb_error", 2)):
                self.process.kill()
        return fault

    def step(self, text: str, time_limit: float, printed: list[str]) -> Term:
        """A request that runs a query. What it prints is put in ``printed``, come what may."""
        with deadline.holding(self.lock):
            self._require_worker()
            try:
                return self.request(text, time_limit, None, is_query=True)
            finally:
                printed[:] = [self.process.printed()]

    def _require_worker(self) -> None:
        if not self.process.alive:
            raise LimitError("The query was lost when its worker stopped. Ask it again.")

    def set_up(self, request: str, time_limit: float, location: Location | None) -> Term:
        with deadline.excused():
            return self.request(request, max(time_limit, SETUP_SECONDS), location)

    def module(self, unit: Unit, time_limit: float, *, is_strict: bool = False) -> str:
        """The name of the unit's module, which is loaded if need be.

        No clause of a decision, or of a unit that is checked strictly, may be seen to call what is
        forbidden. Strictly, a decision may call nothing that is undefined either.
        """
        name = self._modules.get(unit) or self._load(unit, time_limit)
        if is_strict or (unit.decision and unit not in self._checked):
            kinds = "forbidden,undefined" if is_strict and unit.decision else "forbidden"
            self.set_up(f"check({name},[{kinds}])", time_limit, Location(unit.source))
            self._checked.add(unit)
        return name

    def _load(self, unit: Unit, time_limit: float) -> str:
        name = failures.UNIT_PREFIX + secrets.token_hex(16)
        request = write_canonical(_load_request(name, unit))
        skipped = self.set_up(request, time_limit, Location(unit.source))
        self._modules[unit] = name
        weakref.finalize(unit, self._dead_modules.append, name)
        for pair in arguments(skipped):
            declaration, line = arguments(pair)
            warn(
                f"Skipped {write_term(declaration)}: it is not a library that "
                f"{'SWI-Prolog has' if unit.trusted else 'the sandbox allows'}.",
                failures.located(line, unit.source),
            )
        return name

    def replica(self, view: View, held: Replica | None, time_limit: float) -> Replica:
        """A replica of the view, for one query: the one it holds, an idle one, or a new one."""
        with deadline.holding(self.lock):
            self._require_worker()
            self.release()
            if held is None:
                ready = next((each for each in reversed(self._idle) if each.holds(view)), None)
                if ready:
                    self._idle.remove(ready)
                    ready.view = view
                    return ready
            with collector.paused():
                return self._moved(view, held, time_limit) or self._new_replica(view, time_limit)

    def _moved(self, view: View, held: Replica | None, time_limit: float) -> Replica | None:
        near = sorted(self._idle, key=lambda each: each.view.name == view.name)
        for replica in [held] if held else reversed(near):
            if not replica.is_spoilt and (route := replica.route(view)):
                self._idle = [each for each in self._idle if each is not replica]
                replica.is_spoilt = True  # until it gets there
                orders, lost = replica.orders(route, view)
                if self._amend(replica, orders, lost, time_limit):
                    if self._amend(replica, replica.definitions(lost, view), lost, time_limit):
                        replica.view, replica.is_spoilt, replica.is_in_doubt = view, False, False
                        return replica
                break
        return None

    def _amend(
        self, replica: Replica, orders: Iterable[str], lost: set[Indicator], time_limit: float
    ) -> bool:
        """Adds to ``lost`` the predicates that must be defined anew."""
        for text in orders:
            reply = self.set_up(f"amend({replica.module},{text})", time_limit, None)
            if reply == "stale":
                return False
            lost.update(filter(None, map(named, arguments(reply))))
        return True

    def _new_replica(self, view: View, time_limit: float) -> Replica:
        self._idle = [each for each in self._idle if each.view.name != view.name][-_MOST_IDLE:]
        self.release()
        replica = Replica(view)
        replica.module = self.module(replica.unit, time_limit)
        if not self._amend(replica, replica.definitions(replica.in_bulk, view), set(), time_limit):
            raise RulesError(f"Prolog cannot take the records of {listing(replica.in_bulk)}.")
        return replica

    def forget(self, is_wanted: Callable[[View], bool]) -> None:
        """Lets go of the other idle replicas."""
        with deadline.holding(self.lock):
            self._idle = [each for each in self._idle if is_wanted(each.view)]

    def finish(self, query: int | None, replicas: Collection[Replica]) -> None:
        """Others may use these replicas, once the query is freed if it is still open.

        This never waits for the lock: the garbage collector may call it while that is held.
        """
        self._finished.append((query, replicas))
        if self.lock.acquire(blocking=False):
            try:
                self.release()
            finally:
                self.lock.release()

    def release(self) -> None:
        """Free the abandoned queries and the collected units."""
        queries = []
        for query, replicas in _drain(self._finished):
            queries += [] if query is None else [query]
            self._idle += (each for each in replicas if not each.is_spoilt)
        if not (queries or self._dead_modules) or not self.process.alive:
            return
        request = make("release", tuple(queries), (*_drain(self._dead_modules),))
        try:
            with deadline.excused():  # and with no deadline at all, even one that was cancelled
                Context().run(self.request, write_canonical(request), _RELEASE_SECONDS, None)
        except KBEngineError:  # a query's cleanup handler never ended, or broke the worker
            self.process.kill()

    def _await_start(self) -> None:
        try:
            with deadline.excused():
                self.process.receive(SETUP_SECONDS, can_cancel=False)
        except (Died, TimedOut):
            cause = self.process.printed().strip().rpartition("\n")[2] or "it gave no reason"
            raise SetupError(
                f"SWI-Prolog did not start: {cause}. Install it with: {install_line()}"
            ) from None
        self._ready = True
        if "unlimited" in self.process.printed().splitlines():
            limits.warn_of_no_memory_limit("Prolog's atoms and clauses")


def _load_request(name: str, unit: Unit) -> Term:
    flags = {"trusted": unit.trusted, "decision": unit.decision, "program": unit.calls_engine}
    numbered = zip(unit.clauses, unit.ids or repeat(0), strict=False)
    return make(
        "load",
        name,
        (make("source", unit.source), *(flag for flag, is_set in flags.items() if is_set)),
        tuple(make("-", term, line_term(line)) for term, line in unit.declarations),
        tuple(numbered_clause(*clause, number) for clause, number in numbered),
    )


def _drain(queue: deque[T]) -> Iterator[T]:
    while queue:
        yield queue.popleft()
