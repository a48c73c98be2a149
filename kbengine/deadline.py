"""One deadline over Python and Prolog.

Whoever starts a timed job has its deadline ``enforced``. All that runs within, in either language,
reads it as ``current()``.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import attrgetter

from kbengine.errors import LimitError, Location
from kbengine.faces import advice


class Deadline:
    def __init__(self, limit: float = math.inf) -> None:
        self.limit = limit
        """The seconds that the user allowed."""
        self._end = time.monotonic() + limit

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    @property
    def has_passed(self) -> bool:
        return self.left <= 0

    def check(self, location: Location | None = None) -> None:
        if self.has_passed:
            raise time_limit_error(self.limit, location)

    def cancel(self) -> None:
        """Any thread may call this. The job then ends as it would at its limit."""
        self._end = -math.inf

    def postpone(self, seconds: float) -> None:
        self._end += seconds

    def share(self, part: float) -> Deadline:
        """An earlier deadline, after this part of the time that is left."""
        earlier = Deadline(self.limit)
        if self.limit < math.inf:
            earlier.postpone(self.left * part - self.limit)
        return earlier


NO_DEADLINE = Deadline()
_END = attrgetter("_end")
_enforced: ContextVar[tuple[Deadline, ...]] = ContextVar("deadlines", default=())


def current() -> Deadline:
    return min(_enforced.get(), key=_END, default=NO_DEADLINE)


@contextmanager
def enforced(deadline: Deadline) -> Iterator[None]:
    token = _enforced.set((*_enforced.get(), deadline))
    try:
        yield
    finally:
        _enforced.reset(token)


@contextmanager
def excused() -> Iterator[None]:
    """Stops the clock, for what is no part of the job: setting up, or waiting for a turn.

    A deadline with no limit stays in force, since it can only be there to be cancelled.
    """
    stopped, started = _enforced.get(), time.monotonic()
    token = _enforced.set(tuple(each for each in stopped if each.limit == math.inf))
    try:
        yield
    finally:
        _enforced.reset(token)
        for deadline in stopped:
            deadline.postpone(time.monotonic() - started)


@contextmanager
def holding(lock: threading.Lock | threading.RLock) -> Iterator[None]:
    """Waiting for another thread's job does not count against this one."""
    if not lock.acquire(blocking=False):
        with excused():
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def time_limit_error(seconds: float, location: Location | None, cause: str = "") -> LimitError:
    more = advice(" If it only needs longer, raise {}.", "time_limit")
    return LimitError(f"Stopped at the time limit of {seconds:g} s.{cause}{more}", location)
