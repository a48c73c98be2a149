"""Who may change what. A locked knowledge base takes ground facts where it invites them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from kbengine.engine.exports import exported_predicates
from kbengine.engine.snapshot import Author, Edit, Layer, Put, Snapshot
from kbengine.errors import SandboxError
from kbengine.program.goals import RESERVED
from kbengine.program.program import Clause
from kbengine.program.slips import calls_of
from kbengine.program.versions import (
    FLAGS,
    RECORDED,
    Added,
    Change,
    Declared,
    Imported,
    Removed,
    Touched,
    is_hidden,
    predicate_of,
)
from kbengine.runtime.world import Amendment
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.terms import Indicator, Term, arguments, is_a, variables
from kbengine.syntax.writer import write_term


class Fixed(NamedTuple):
    """The predicates that are closed to whoever is locked out."""

    defined: set[Indicator]
    dynamic: set[Indicator]
    libraries: set[str]
    settings: set[tuple[Indicator, Term]]
    """The flags, global variables and records that directives have set, by key."""
    own: frozenset[Indicator]
    """Those that were loaded with the top layer."""

    @staticmethod
    def of(stack: Sequence[Layer]) -> Fixed:
        top = stack[-1].version
        own = frozenset({*top.origin.predicates, *top.origin.dynamic, *top.outline.imported})
        found = Fixed(set(), set(), set(), set(), own)
        for version in (layer.version for layer in stack):
            outline = version.outline
            found.defined.update(version.origin.predicates, outline.rules_of, outline.imported)
            found.dynamic.update(version.origin.dynamic)
            kept = (c for p in (FLAGS, RECORDED) for c in version.origin.predicates.get(p, ()))
            found.settings.update((each.predicate, arguments(each.head)[0]) for each in kept)
            found.libraries.update(operators_after(outline.declarations).libraries)
        return found

    def has(self, predicate: Indicator) -> bool:
        if predicate in self.dynamic or is_hidden(predicate):
            return False
        return predicate in self.defined or bool(built_in(predicate, self.libraries))

    def has_say_in(self, predicate: Indicator) -> bool:
        return predicate in self.own or bool(built_in(predicate, self.libraries))

    def has_setting(self, clause: Clause) -> bool:
        predicate = clause.predicate
        return is_hidden(predicate) and (predicate, arguments(clause.head)[0]) in self.settings


@dataclass(frozen=True)
class Caller:
    author: Author = "operator"
    writable: frozenset[str] = frozenset()
    """What the operator has opened to clients."""

    def is_locked_out(self, name: str, layer: Layer) -> bool:
        is_anothers = self.author == "client" and layer.author == "operator"
        return name not in self.writable and (layer.is_locked or is_anothers)

    def permitted(self, snapshot: Snapshot, edit: Edit) -> Edit:
        """The edit, or a SandboxError. What a client replaces with leave stays the operator's."""
        name = edit.name
        layer = None if name is None else snapshot.layers.get(name)
        if name is None:
            assert isinstance(edit, Amendment)
            self._check_program(snapshot, edit)
        elif layer and (closed := self._closed(snapshot, name)):
            if not isinstance(edit, Amendment):
                what = "it" if name in closed else f"its base {name}"
                problem = f"{what} cannot be replaced or unloaded"
                raise SandboxError(f"{next(iter(closed))} is locked, so {problem}.")
            _check_facts(name, closed, edit.changes)
        is_operators = name is None or (layer and layer.author == "operator")
        if self.author == "client" and is_operators:
            self._check_names(snapshot, edit)
            if isinstance(edit, Put):
                return Put(edit.name, replace(edit.layer, author="operator"))
        return edit

    def _closed(self, snapshot: Snapshot, name: str) -> dict[str, Fixed]:
        """Those that it is locked out of, among this knowledge base and all that lie on it."""
        if (found := snapshot.memo.get(key := ("closed", name, self))) is None:
            names = (name, *snapshot.above(name))
            locked = (each for each in names if self.is_locked_out(each, snapshot.layers[each]))
            found = snapshot.memo[key] = {each: Fixed.of(snapshot.stack(each)) for each in locked}
        return cast("dict[str, Fixed]", found)

    def _check_program(self, snapshot: Snapshot, edit: Amendment) -> None:
        """Every goal runs in the program, whose predicates and operators come first."""
        old, new = snapshot.program.outline, edit.after.outline
        if new is old:
            return
        declared = (c.declaration for c in edit.changes if isinstance(c, Declared))
        is_setting = any(not is_a(each, "dynamic", 1) for each in declared)
        defined = {p for p in new.predicates - old.predicates if not is_hidden(p)}
        for name in (n for n, layer in snapshot.layers.items() if self.is_locked_out(n, layer)):
            if is_setting:
                raise SandboxError(
                    f"{name} is locked, so nothing can be declared for every goal. Declare it in "
                    "a knowledge base of your own."
                )
            view = snapshot.view(name)
            rules = (rule for outline in view.outlines for rule in outline.rules)
            known = view.predicates | calls_of(rules) if defined else ()
            if taken := [p for p in defined if p in known or p.name.startswith(RESERVED)]:
                raise SandboxError(
                    f"{name} is locked, so its {min(taken)} cannot be defined outside it. To add "
                    f"a fact to it, write ask({write_term(name)}, assertz(Fact))."
                )

    def _check_names(self, snapshot: Snapshot, edit: Edit) -> None:
        """Everybody's goals would mean the client's predicate."""
        new: set[Indicator] = set()
        if isinstance(edit, Put):
            new.update(edit.layer.version.outline.predicates)
        elif isinstance(edit, Amendment):
            new.update(edit.after.outline.predicates - snapshot.view(edit.name).predicates)
        for predicate in sorted(new):
            if predicate in exported_predicates() or (edit.name is None and built_in(predicate)):
                raise SandboxError(
                    f"{predicate} is built in. Give yours another name, or load it as a knowledge "
                    "base of your own."
                )


def _check_facts(name: str, closed: Mapping[str, Fixed], changes: Iterable[Change]) -> None:
    """What is not locked itself is free, but for all that a locked one on top has a say in."""
    for change in changes:
        predicate = predicate_of(change)
        for locked, fixed in closed.items():
            is_free = name not in closed and predicate and not fixed.has_say_in(predicate)
            if not is_free and (problem := _problem(change, fixed)):
                raise SandboxError(
                    f"{locked} is locked, so {problem}. It accepts only facts without variables, "
                    "for predicates that it declares dynamic or does not define."
                )


def _problem(change: Change, fixed: Fixed) -> str | None:
    predicate = predicate_of(change)
    if isinstance(change, Imported):
        return f"the records of {predicate} cannot be changed"
    if predicate is None or not isinstance(change, Added | Removed | Touched):
        return "nothing can be declared in it"
    if fixed.has(predicate):
        return f"{predicate} cannot be changed"
    clause = None if isinstance(change, Touched) else change.clause
    if clause and clause.body != "true":
        return f"the rules of {predicate} cannot be changed"
    if clause and fixed.has_setting(clause):
        return f"its setting {write_term(arguments(clause.head)[0])} cannot be changed"
    if clause and variables(clause.head):
        what = "a record" if is_hidden(predicate) else f"a fact of {predicate}"
        return f"{what} that has a variable cannot be added or removed"
    return None
