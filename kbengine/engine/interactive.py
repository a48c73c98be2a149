"""An engine that behaves as a Prolog top level: all that is consulted shares one name space."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import reduce

from kbengine.analysis.partial import Partial
from kbengine.api.explain import explain_partial
from kbengine.engine import asking, editing
from kbengine.engine.engine import Engine, OnPrint
from kbengine.engine.snapshot import Edit, Layer, Put, Snapshot
from kbengine.errors import RulesError, collected_warnings, listing, warn
from kbengine.knowledge.knowledge_base import KnowledgeBase
from kbengine.knowledge.solution import Solution
from kbengine.program.layers import contents
from kbengine.program.modules import USER
from kbengine.program.versions import Removed
from kbengine.runtime.query import Question, Tracer
from kbengine.syntax.terms import indicator, is_a, subterms
from kbengine.syntax.writer import write_term

_CHANGES = {("assert", 1), ("asserta", 1), ("assertz", 1), ("use_module", 1), ("op", 3)}
_CHANGES |= {("set_prolog_flag", 2)}


class InteractiveEngine(Engine):
    """The knowledge base ``user`` holds what is typed, and lies on the others. It is made only
    when it is needed, so each of those can still be asked, and measured, by itself."""

    def read_from(self, read_line: Callable[[], str]) -> None:
        """Where ``read/1`` gets its lines."""
        self._read_line = read_line

    def define(self, clauses: str) -> None:
        """Adds clauses, in place of any that their predicates had."""
        self._database.update(_gathering)
        more = self._read_clauses(USER, clauses, None)
        added = tuple(editing.additions(more, is_first=False))

        def replacing(snapshot: Snapshot) -> list[Edit]:
            held = contents(snapshot.view(USER).layers, USER).only(more.predicates.__contains__)
            old = [Removed(*numbered) for numbered in held.clauses()]
            return [editing.amending(snapshot, USER, [*old, *added])]

        self._database.update(replacing)

    def defines(self, name: str, arity: int) -> bool:
        snapshot = self._database.latest()
        return any((name, arity) in snapshot.view(each).predicates for each in snapshot.tops())

    def explain_partial(self, name: str, known: Mapping[str, object]) -> Partial:
        """With the data and the domain that are attached."""
        state = self._state_of(self._database.latest())
        return explain_partial(state.named(name), known, state.table, **state.keywords)

    def traced(
        self, goal: str, tracer: Tracer | None, on_print: OnPrint
    ) -> Generator[Solution, None, None]:
        """``solutions``, under the tracer if there is one."""
        asked = asking.Asked(goal, {}, None, (), None)

        def question(snapshot: Snapshot) -> Question:
            return replace(asked.question(snapshot), tracer=tracer)

        with closing(self._call(question, None, on_print).each()) as found:
            yield from map(asked.solution, found)

    def subject(self, goal: str) -> tuple[KnowledgeBase, str]:
        """The one knowledge base that a goal is about, and the goal there."""
        if not self.knowledge_bases:
            self._database.update(_gathering)
        snapshot = self._database.latest()
        name, term = asking.subject(snapshot, goal, None)
        text = write_term(term, asking.read_goal(snapshot, goal).operators)
        return snapshot.knowledge_base(name or USER), text

    def inner_goal(self, name: str, goal: str) -> str | None:
        """The G of ``name(G)``, if that is all that is asked and no rule defines ``name/1``."""
        snapshot = self._database.latest()
        term, _, operators, home, *_ = asking.read_goal(snapshot, goal)
        if not is_a(term, name, 1) or (home and (name, 1) in home.predicates):
            return None
        return write_term(term.args[0], operators=operators)

    def prepare(self, goal: str) -> None:
        """Makes ``user``, if the goal calls into a knowledge base that is apart, or needs one."""
        snapshot = self._database.latest()
        apart = [name for name in snapshot.tops() if name != snapshot.home]
        try:
            parts = list(subterms(asking.read_goal(snapshot, goal).term))
        except RulesError:  # it may be written with the operators of one that is apart
            parts = list(subterms(asking.read_goal(_gathered(snapshot), goal).term))
        named = set(map(indicator, parts))
        is_first_change = not snapshot.layers and not named.isdisjoint(_CHANGES)
        is_asked = any(name in parts for name in apart)
        calls_apart = any(snapshot.view(name).predicates & named for name in apart)
        if is_first_change or (calls_apart and not is_asked):
            self._database.update(_gathering)


def _gathered(snapshot: Snapshot) -> Snapshot:
    with collected_warnings():
        return reduce(Snapshot.after, _gathering(snapshot), snapshot)


def _gathering(snapshot: Snapshot) -> list[Edit]:
    """Of two that define one predicate, the later wins. What a peer sent stays apart."""
    layer = snapshot.layers.get(USER) or Layer.empty(USER)
    wanted = {*layer.bases, *snapshot.tops()} - {USER, *snapshot.above(USER)}
    bases: list[str] = []
    for name in reversed(list(snapshot.layers)):
        if name not in wanted or snapshot.layers[name].author == "peer":
            continue
        own = snapshot.view(name).predicates
        if rival := next((base for base in bases if snapshot.view(base).predicates & own), None):
            shared = listing(sorted(snapshot.view(rival).predicates & own), 3)
            warn(
                f"{rival} also defines {shared}, so goals do not run in {name} by default. Use "
                f"ask({name}, Goal)."
            )
        else:
            bases.insert(0, name)
    is_same = USER in snapshot.layers and tuple(bases) == layer.bases
    return [] if is_same else [Put(USER, replace(layer, bases=tuple(bases)))]
