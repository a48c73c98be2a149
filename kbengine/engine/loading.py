"""Puts a new edition of a file, or of records, under the changes that were made to the last."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

from kbengine.engine import stored
from kbengine.engine.locks import Fixed
from kbengine.engine.snapshot import Edit, Layer, Put, Snapshot
from kbengine.errors import RulesError, counted, listing, warn
from kbengine.program.program import Clause
from kbengine.program.relation import Relation
from kbengine.program.versions import Added, Change, Imported, Removed, Version, new_ids
from kbengine.syntax.terms import Indicator, Term, arguments, with_numbered_variables
from kbengine.syntax.writer import write_canonical, write_term


def is_same_source(old: Layer, new: Layer) -> bool:
    if old.author != new.author:
        return False
    if old.file and new.file and os.path.realpath(old.file) == os.path.realpath(new.file):
        return True
    text = new.version.origin
    return stored.are_alike(replace(old.version.origin, source=text.source), text)


def loading(
    snapshot: Snapshot,
    name: str,
    layer: Layer,
    relations: Sequence[Relation],
    *,
    keeps_changes: bool | None,
    locks: Callable[[str, Layer], bool],
) -> list[Edit]:
    """Changes can be kept only for the same file or text. With None, they go with a warning."""
    old, version, changes = snapshot.layers.get(name), layer.version, list[Change]()
    if old and keeps_changes and is_same_source(old, layer):
        changes = old.version.net()
        if stored.are_alike(old.version.origin, version.origin):
            version = old.version
    elif old and keeps_changes is not False:
        lost = sum(isinstance(change, Added | Removed) for change in old.version.net())
        is_reset = old.author == layer.author and stored.are_alike(
            old.version.origin, version.origin
        )
        if lost and not is_reset:
            warn(
                f"{name} is replaced by other rules, which discards its {counted(lost, 'change')}."
            )
    if (
        (imported := _with_records(changes, relations)) != changes
        or not old
        or version is not old.version
    ):
        version = Version.of(version.origin, version.key, imported)
    layer = replace(layer, version=version)
    if old is None or version is old.version:
        return [] if old and vars(layer) == vars(old) else [Put(name, layer)]
    after, edits = snapshot.after(Put(name, layer)), list[Edit]()
    for each in (name, *after.above(name)):
        edition = _Edition(each, old.version, version)
        carried = edition.carried(after.stack(each))
        before, stack = Fixed.of(snapshot.stack(each)), after.stack(each)
        edition.check_additions(before, stack, locks(each, stack[-1]))
        if locks(each, stack[-1]):
            carried = edition.closed(carried, before, Fixed.of(stack))
        if each == name or carried is not after.layers[each].version:
            edits.append(Put(each, replace(after.layers[each], version=carried)))
    return edits


def _with_records(changes: Sequence[Change], relations: Sequence[Relation]) -> list[Change]:
    """Each relation in the place of any earlier one of its name, and else at the end."""
    new, found = {relation.name: relation for relation in relations}, list[Change]()
    for change in changes:
        if (
            isinstance(change, Imported)
            and (relation := new.pop(change.relation.name, None)) is not None
        ):
            is_same = stored.write_relation(relation) == stored.write_relation(change.relation)
            found.append(change if is_same else Imported(new_ids(), relation))
        else:
            found.append(change)
    return [*found, *(Imported(new_ids(), relation) for relation in new.values())]


class _Edition:
    """An edit of one layer, as it bears on that layer or on one above it."""

    def __init__(self, name: str, old: Version, new: Version) -> None:
        self._name, self._old, self._new = name, old, new

    def carried(self, stack: Sequence[Layer]) -> Version:
        """What was retracted stays so, even if it was gone from the file for a while."""
        version = stack[-1].version
        changes, runs = version.net(), [run for layer in stack for run in _ids(layer.version)]
        added = {run.start for run in runs if len(run) == 1}
        runs = [run for run in runs if len(run) > 1]
        gone: dict[str, list[int]] = {}
        for place, change in enumerate(changes):
            if isinstance(change, Removed) and change.id not in added:
                if not any(change.id in run for run in runs) and (clause := self._clause(change)):
                    changes[place] = Removed(change.id, clause)
                    gone.setdefault(_key(clause.term), []).append(place)
        if not gone:
            return version
        removals = {place: c for place, c in enumerate(changes) if isinstance(c, Removed)}
        predicates = {c.clause.predicate for c in removals.values() if c.clause}
        for number, clause in self._fresh(predicates):
            if places := gone.get(_key(clause.term)):
                place = places.pop(0)
                changes[place] = Removed(number, clause)
                if number in self._new.ids and removals[place].id not in self._old.ids:
                    warn(f"{self._name}: {clause.shown} is in the file again, and stays retracted.")
        self._warn_of_rewritten([removals[p] for places in gone.values() for p in places])
        return Version.of(version.origin, version.key, changes)

    def _clause(self, removal: Removed) -> Clause | None:
        old = self._old
        return old.origin.clauses[removal.id - old.key] if removal.id in old.ids else removal.clause

    def _fresh(self, predicates: Container[Indicator]) -> Iterator[tuple[int, Clause]]:
        """The clauses of those predicates that have new ids."""
        old, new = self._old, self._new
        numbered = zip(new.ids, new.origin.clauses if new.key != old.key else (), strict=False)
        yield from (pair for pair in numbered if pair[1].predicate in predicates)
        known = {change.id for change in old.net() if isinstance(change, Imported)}
        for each in new.net():
            if isinstance(each, Imported) and each.id not in known:
                facts = each.relation if each.relation.predicate in predicates else ()
                yield from zip(each.rows, map(Clause.of, facts), strict=False)

    def _new_clauses(self, predicate: Indicator) -> list[Clause]:
        """Those of the predicate that the edit has brought."""
        before = Counter(_key(c.term) for c in self._old.origin.predicates.get(predicate, ()))
        return [
            c for c in self._new.origin.predicates.get(predicate, ()) if not before[_key(c.term)]
        ]

    def _warn_of_rewritten(self, unmatched: Sequence[Removed]) -> None:
        by_predicate = {
            r.clause.predicate: r.clause for r in unmatched if r.clause and r.id in self._old.ids
        }
        for predicate, clause in by_predicate.items():
            if others := self._new_clauses(predicate):
                warn(
                    f"{self._name}: {clause.shown} was retracted, and is no longer in the file. "
                    f"The file now has {listing((each.shown for each in others), 3)} That is now "
                    "in effect."
                )

    def closed(self, version: Version, before: Fixed, now: Fixed) -> Version:
        """What a locked policy now fixes is as its file has it, since nobody could put it back."""

        def is_fixed(fixed: Fixed, clause: Clause) -> bool:
            return fixed.has(clause.predicate) or fixed.has_setting(clause)

        kept, undone = list[Change](), list[str]()
        for change in version.net():
            clause = change.clause if isinstance(change, Added | Removed) else None
            if clause and is_fixed(now, clause) and not is_fixed(before, clause):
                if now.has_setting(clause):
                    undone.append(f"the setting {write_term(arguments(clause.head)[0])}")
                else:
                    undone.append(clause.shown)
            else:
                kept.append(change)
        if not undone:
            return version
        shown = listing(dict.fromkeys(undone), 3)
        warn(
            f"{self._name}: these changes are undone, since the file now locks what they changed: "
            f"{shown}"
        )
        return Version.of(version.origin, version.key, kept)

    def check_additions(self, before: Fixed, stack: Sequence[Layer], is_locked: bool) -> None:
        added: dict[Indicator, list[Clause]] = {}
        for change in stack[-1].version.net():
            if isinstance(change, Added):
                added.setdefault(change.clause.predicate, []).append(change.clause)
        now = Fixed.of(stack)
        for predicate, clauses in added.items():
            if now.has(predicate) and not before.has(predicate):
                problem = (
                    f"{self._name} now defines {predicate}, to which "
                    f"{counted(len(clauses), 'clause')} had been added"
                )
                if is_locked:
                    raise RulesError(f"{problem}. Retract what was added, or declare it dynamic.")
                warn(f"{problem}. Both the file's clauses and the added ones are in effect.")
            elif new := {_key(clause.term) for clause in self._new_clauses(predicate)}:
                if twice := [clause.shown for clause in clauses if _key(clause.term) in new]:
                    warn(
                        f"{self._name}: these clauses were added earlier, and are now in the file "
                        f"too: {listing(twice, 3)}"
                    )


def _ids(version: Version) -> Iterator[range]:
    yield version.ids
    for change in version.net():
        if isinstance(change, Added | Imported):
            yield change.rows if isinstance(change, Imported) else range(change.id, change.id + 1)


def _key(clause: Term) -> str:
    return write_canonical(with_numbered_variables(clause))
