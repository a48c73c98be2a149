"""The one place where an engine's knowledge bases change."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from kbengine import deadline
from kbengine.engine.snapshot import Edit, Snapshot
from kbengine.engine.store import Store
from kbengine.errors import KBEngineError
from kbengine.program.versions import Version

_GLANCE = 0.002


class Database:
    """Holds the latest snapshot. With a store, an edit counts only once the store has it."""

    def __init__(self, snapshot: Snapshot, store: Store | None) -> None:
        self._snapshot, self.store = snapshot, store
        self._lock, self._is_busy = threading.RLock(), False
        self._draft: Snapshot | None = None
        """What the turn that is under way has made so far."""

    def latest(self, seconds: float | None = None) -> Snapshot:
        """It does not wait for a turn to end, since no other process can commit during one."""
        while self.store and self._draft is None:
            if self._lock.acquire(timeout=_GLANCE):
                try:
                    with self._alone(), self._caught_up(seconds, is_writing=False):
                        break
                finally:
                    self._lock.release()
        return self._snapshot

    @contextmanager
    def turn(self, seconds: float | None = None) -> Iterator[Snapshot]:
        """No other caller, in any process, can commit within it. Its updates count at its end."""
        with deadline.holding(self._lock):
            if self._draft:
                yield self._draft
                return
            try:
                with self._caught_up(seconds, is_writing=True):
                    self._draft = self._snapshot
                    yield self._draft
                self._snapshot = self._draft
            finally:
                self._draft = None

    def update(
        self, plan: Callable[[Snapshot], Sequence[Edit]], seconds: float | None = None
    ) -> Snapshot:
        """Makes all of the edits, or none. They are planned while nobody else can make any."""
        with self.turn(seconds) as snapshot, self._alone():
            deadline.current().check()
            made = [(edit, snapshot := snapshot.after(edit)) for edit in plan(snapshot)]
            for edit, after in made if self.store else ():
                if self.store and edit.name is not None:
                    self.store.write(edit, after.layers.get(edit.name))
            self._draft = snapshot
            return snapshot

    def set_program(self, program: Version) -> None:
        with self._alone():
            self._snapshot = self._snapshot.with_program(program)

    def close(self) -> None:
        if self.store:
            with self._alone():
                self.store.close()

    @contextmanager
    def _caught_up(self, seconds: float | None, *, is_writing: bool) -> Iterator[None]:
        """Within a transaction of any store, whose lock it waits so many seconds for."""
        if not self.store:
            yield
            return
        wait = self._snapshot.runtime.time_limit if seconds is None else seconds
        with self.store.transaction(wait, is_writing=is_writing):
            if (layers := self.store.read()) is not None:
                self._snapshot = self._snapshot.with_layers(layers)
            yield

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """The garbage collector may close a query, and so commit, during another commit."""
        with deadline.holding(self._lock):
            if self._is_busy:
                raise KBEngineError(
                    "a query was abandoned while it was making a change, and did not clean up."
                )
            self._is_busy = True
            try:
                yield
            finally:
                self._is_busy = False
