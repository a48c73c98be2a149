"""One call's transaction: the snapshot that it began with, and its own changes to that."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

from kbengine import deadline
from kbengine.engine import replies, requests
from kbengine.engine.keeping import check_changes, check_program
from kbengine.engine.locks import Caller
from kbengine.engine.snapshot import Drop, Edit, Layer, Put, Snapshot
from kbengine.engine.state import State
from kbengine.errors import KBEngineError, SetupError
from kbengine.knowledge.parsing import parse
from kbengine.options import checked
from kbengine.program.footprints import Footprint
from kbengine.program.policy import read_indicators
from kbengine.program.versions import Change, Version
from kbengine.runtime.replicas import View
from kbengine.runtime.world import Amendment
from kbengine.syntax.terms import Compound, String, Term, make
from kbengine.syntax.writer import write_term

StateOf: TypeAlias = Callable[[Snapshot], State]

_SHARE_FOR_A_PEER = 0.5
"""Of the time that a query has left, so that it can go on after refusing an endless theory."""


class Conflict(KBEngineError):
    """Another caller has changed what a goal relied on."""


class Transaction:
    """The ``World`` of a query. With no ``caller`` it is a trial, whose changes are never kept."""

    def __init__(self, snapshot: Snapshot, state_of: StateOf, caller: Caller | None = None) -> None:
        self.snapshot, self._state_of, self._caller = snapshot, state_of, caller
        self._seen = snapshot
        """The latest that is known to give the goal the same answers."""
        self._edits: list[Edit] = []
        self._answered = 0
        """How many of the edits came before the last answer."""
        self._used: dict[str | None, View] = {}
        self._has_asked = False
        """Whether it has asked the engine, which may have looked at anything."""

    def view(self, name: str | None) -> View:
        self._used[name] = view = self.snapshot.view(name)
        return replace(view, is_committed=False) if self._edits else view

    def amend(self, amendment: Amendment) -> None:
        """A goal may go on in a knowledge base that it has unloaded, and that changes nothing."""
        if amendment.changes and self.snapshot.has_origin(amendment):
            if self._caller:
                check_changes(amendment.changes)
            self._make(amendment)

    def answered(self) -> None:
        self._answered = len(self._edits)

    def answer(self, request: Term) -> Term:
        self._has_asked = True
        match request:
            case Compound("load_kb", (str(name), String(text))):
                try:
                    self._receive(name, text)
                except SetupError:
                    raise
                except KBEngineError as refusal:
                    return make("refused", String(str(refusal)))
                return "loaded"
            case Compound("unload_kb", (str(name),)):
                self._make(Drop(name))
                return replies.yes(name)
            case Compound("opening", (str(name), tuple(chosen), goal)):
                opening = self.snapshot.opening(
                    name, tuple(read_indicators(map(write_term, chosen)))
                )
                opening.graph.check_goal(goal, name)
                return opening.term
            case Compound("layer", (str(name), tuple(bases))):
                author = self._caller.author if self._caller else "operator"
                self._make(Put(name, Layer.empty(name, map(str, bases), author)))
                return replies.yes(name)
        return requests.answer(self._state_of(self.snapshot), request)

    def _receive(self, name: str, text: str) -> None:
        """Rules from a peer are never trusted, and are kept only if they pass ``State.vet``."""
        options = checked({"trust": False})
        with deadline.enforced(deadline.current().share(_SHARE_FOR_A_PEER)):
            program = parse(text, name, self._state_of(self.snapshot).table, options)
            check_program(program)
            edit = self._permitted(Put(name, Layer(Version.of(program), options, author="peer")))
            snapshot = self.snapshot.after(edit)
            self._state_of(snapshot).vet(name)
        self.snapshot = snapshot
        self._edits.append(edit)

    def _make(self, edit: Edit) -> None:
        edit = self._permitted(edit)
        self.snapshot = self.snapshot.after(edit)
        self._edits.append(edit)

    def _permitted(self, edit: Edit) -> Edit:
        return self._caller.permitted(self.snapshot, edit) if self._caller else edit

    @property
    def has_edits(self) -> bool:
        """Whether there is anything to commit."""
        return bool(self._caller and self._answered)

    def edits_for(self, latest: Snapshot, footprint: Callable[[], Footprint]) -> list[Edit]:
        """Those up to its last answer, if the goal would have made them in the latest snapshot."""
        if latest is not self._seen:
            changes = list(self._missed(latest))
            if changes and (self._has_asked or any(map(footprint().sees, changes))):
                raise _conflict()
        return self._edits[: self._answered]

    def committed(self, snapshot: Snapshot) -> None:
        del self._edits[: self._answered]
        if not self._has_asked:  # it has yet to be checked against the rest, should it use them
            known = {name: snapshot.layers[name] for name in self._read}
            snapshot = Snapshot({**self._seen.layers, **known}, snapshot.program, snapshot.runtime)
        self._seen, self._answered = snapshot, 0

    @property
    def _read(self) -> list[str]:
        """The knowledge bases that it may have read."""
        used = (name for name in self._used if name is not None)
        return list(self._seen.layers) if self._has_asked else self._seen.below(*used)

    def _missed(self, latest: Snapshot) -> Iterator[Change]:
        """What other callers have changed since, in the knowledge bases that it has used."""
        seen = self._seen
        if self._has_asked and list(seen.layers) != list(latest.layers):
            raise _conflict()
        pairs = [(seen.program, latest.program)]
        for name in self._read:
            old, new = seen.layers[name], latest.layers.get(name)
            if new is None or (old.bases, old.is_locked) != (new.bases, new.is_locked):
                raise _conflict()
            pairs.append((old.version, new.version))
        for before, after in pairs:
            if (route := before.route(after)) is None or route[0]:
                raise _conflict()
            yield from route[1]


def _conflict() -> Conflict:
    return Conflict(
        "another caller changed data that this goal had read. The goal could not be retried, "
        "since it had already given an answer or read input, so its later changes were dropped. "
        "Ask it again."
    )
