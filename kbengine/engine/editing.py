"""The edits that adding and retracting come to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kbengine.engine.keeping import check_program
from kbengine.engine.snapshot import Snapshot
from kbengine.errors import OptionError
from kbengine.files import normalised
from kbengine.knowledge.parameters import filled_in
from kbengine.program import goals, slips
from kbengine.program.consulting import consult
from kbengine.program.program import Clause, Program
from kbengine.program.versions import Added, Bounded, Change, Declared, Touched, is_hidden, new_ids
from kbengine.runtime.query import Question
from kbengine.runtime.replicas import View
from kbengine.runtime.world import Amendment
from kbengine.syntax.terms import Term, Var, indicator, is_a, make


def amending(snapshot: Snapshot, name: str | None, changes: Sequence[Change]) -> Amendment:
    """A new predicate stays defined when its clauses are gone, as it does after ``assertz/1``."""
    view = snapshot.view(name)
    added = {change.clause.predicate for change in changes if isinstance(change, Added)}
    new = (p for p in sorted(added) if not any(p in each.predicates for each in view.outlines))
    before, changes = view.layers[-1], (*map(Touched, new), *changes)
    return Amendment(name, before, changes, before.changed(changes))


def read_clauses(text: str, parameters: Mapping[str, object], under: Sequence[Term]) -> Program:
    """A value is put in after the text is read, so it can never be taken for a clause or a goal."""
    indent = " " * text.startswith("#")  # only in a file is such a first line skipped
    more = consult(indent + normalised(text), "added clauses", under=under)
    slips.check_clauses(more.clauses, more.source, parameters)
    if parameters:
        given = {Var(name) for name in parameters}
        for clause in more.clauses:
            if not given.isdisjoint(goal for goal in clause.calls if isinstance(goal, Var)):
                raise OptionError(
                    "a parameter is data, and cannot be a goal.", more.at(clause.line)
                )
        terms = filled_in([clause.term for clause in more.clauses], parameters, "text")
        filled = [Clause.of(term, c.line) for term, c in zip(terms, more.clauses, strict=True)]
        more = replace(more, clauses=filled)
    check_program(more)
    return more


def warn_of_near_names(more: Program, view: View) -> None:
    rules = (rule for outline in view.outlines for rule in outline.rules)
    slips.warn_of_near_names(more.clauses, more.source, view.predicates, rules)


def additions(more: Program, *, is_first: bool) -> Iterator[Change]:
    """The new clauses have no line, since they are not in the knowledge base's file."""
    yield from (Declared(declaration) for declaration, _ in more.declarations)
    yield from map(Bounded, more.axes)
    for number, clause in enumerate(more.clauses[:: -1 if is_first else 1], new_ids()):
        yield Added(number, replace(clause, line=0), is_first)


def retracting(snapshot: Snapshot, name: str | None, pattern: Term) -> Question:
    """Its one value is how many clauses matched. It names no predicate that is not defined."""
    head = pattern.args[0] if is_a(pattern, ":-", 2) else pattern
    defined = [p for p in sorted(snapshot.view(name).predicates) if not is_hidden(p)]
    count = Var("Count", -1)
    search: Term = "fail"
    if isinstance(head, Var):
        clause, heads = Var("Clause", -1), [make("functor", head, *each) for each in defined]
        steps = [goals.disjunction(heads), make("=", clause, pattern), make("retract", clause)]
        search = goals.conjunction(steps)
    elif indicator(head) in defined:
        search = make("retract", pattern)
    each = Var("Each", -1)
    goal = make(",", make("findall", 0, search, each), make("length", each, count))
    return Question(goal, (count,), within=name, most=1)
