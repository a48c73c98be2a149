"""Finds a few facts that break a claim.

Each open predicate has some slots, in order, each of which may hold a fact. Every solution is then
a branch of its own, so cuts, counts and recursion need nothing special. What is found is only a
candidate: arithmetic is exact here, and a table is followed only so deep.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any, NamedTuple, TypeAlias

from kbengine.program.policy import Policy
from kbengine.reasoning.libraries import Z3Script
from kbengine.reasoning.relations.branches import (
    Answers,
    Bindings,
    Branch,
    Solutions,
    Stop,
    Trouble,
    only_if,
    stopped,
    unified,
)
from kbengine.reasoning.relations.built_ins import Items, bag, distinct
from kbengine.reasoning.relations.claims import Subject, broken
from kbengine.reasoning.relations.interpreter import Interpreter, Scope
from kbengine.reasoning.relations.script import (
    Formula,
    Script,
    Value,
    all_of,
    any_of,
    equal,
    negated,
)
from kbengine.syntax.terms import CONS, Compound, Indicator, Term, Var, arguments, indicator, make

_DEFINITIONS = """(define-fun round ((x Real)) Real x)
(define-fun rank ((a V)) Real (to_real (other_of a)))"""
_ARITHMETIC = """(define-fun evaluated ((a V)) V a)
(define-fun opproduct ((a V) (b V)) V (op*2 a b))
(define-fun opquotient ((a V) (b V)) V (op/2 a b))"""
_MOST_STEPS = 150_000
_DEEPEST = 7
_LONGEST = 5
"""Of a list in a fact."""
_TIDYING = 1.0
"""The most seconds that go on lowering a candidate's numbers."""

Found: TypeAlias = Mapping[str, Any]


class Slot(NamedTuple):
    is_filled: Formula
    values: tuple[Value, ...]


class SmallWorlds:
    """All those with at most so many facts of each predicate."""

    def __init__(self, subjects: Sequence[Subject], sizes: Mapping[Indicator, int]) -> None:
        self._script = script = Script()
        self._slots = {p: [self._slot(p) for _ in range(size)] for p, size in sizes.items()}
        depth = min(max(sizes.values(), default=0) + 1, _DEEPEST)
        machines = [FewFacts(each.policy, script, self._slots, depth) for each in subjects]
        answers = [m.answers(s.goal, s.wanted) for m, s in zip(machines, subjects, strict=True)]
        self.steps = sum(machine.steps for machine in machines)
        every = [slot for slots in self._slots.values() for slot in slots]
        for slots in self._slots.values():
            script.lines += (
                f"(assert (=> {b.is_filled} {a.is_filled}))" for a, b in pairwise(slots)
            )
        filled = " ".join(slot.is_filled for slot in every)
        self._at_most = [script.flag(f"((_ at-most {n}) {filled})") for n in range(len(every))]
        found = broken(script, answers)
        troubled = [stopped(each, *Trouble) for each in answers]
        self._clean = script.flag(all_of([found, *map(negated, troubled)]))
        raising = [stopped(each, Trouble.RAISES, Trouble.UNBOUND) for each in answers]
        one_raises = f"(xor {' '.join(raising)})" if len(answers) > 1 else "false"
        self._rough = script.flag(
            all_of([any_of([found, one_raises]), any_of(map(negated, troubled))])
        )
        self._loose = script.flag(found)
        self._apart = script.flag(all_of(self._differences()))
        self._plain = script.flag(all_of(_is_plain(v) for slot in every for v in slot.values))
        self._solver = Z3Script(script.whole(_DEFINITIONS, _ARITHMETIC))
        self.is_settled = True
        """Whether the solver has answered all that it was asked."""

    def _slot(self, predicate: Indicator) -> Slot:
        script = self._script
        values = (Value(script.symbol(script.fresh(), 0, "V")) for _ in range(predicate.arity))
        return Slot(script.symbol(script.fresh(), 0, "Bool"), tuple(values))

    def _differences(self) -> Iterator[Formula]:
        for one, other in (pair for each in self._slots.values() for pair in combinations(each, 2)):
            alike = (equal(a.text, b.text) for a, b in zip(one.values, other.values, strict=True))
            yield negated(all_of([other.is_filled, *alike]))

    def candidates(self, left: Callable[[], float], fewer_than: int | None) -> Iterator[list[Term]]:
        """The fewest facts of each kind, from those that look most like real ones to the least."""
        bound = self._at_most[fewer_than - 1 :][:1] if fewer_than else []
        clean = [[self._clean, self._apart, self._plain], [self._clean, self._apart], [self._clean]]
        for kinds in (clean, [[self._rough]], [[self._loose]]):
            if self._has([*kinds[-1], *bound], left()):
                for flags in kinds:
                    if self._has([*flags, *bound], left()):
                        yield self._facts(self._lowest(flags, self._fewest(flags, left), left))

    def _fewest(self, flags: Sequence[str], left: Callable[[], float]) -> Found:
        """The solver's last model, or else one with as few facts as there can be."""
        model = self._solver.values()
        while (size := len(self._filled(model))) and self._has(
            [*flags, self._at_most[size - 1]], left()
        ):
            model = self._solver.values()
        return model

    def _lowest(self, flags: Sequence[str], model: Found, left: Callable[[], float]) -> Found:
        """With each number in turn whole and near to 0, if it can be. So it shows a boundary."""
        slots = [slot for _, slot in self._filled(model)]
        kept = [*flags, *self._at_most[len(slots) :][:1], *(slot.is_filled for slot in slots)]
        until = max(left() - _TIDYING, left() / 2)

        def allows(formula: Formula) -> bool:
            """If so, the model satisfies it from now on."""
            nonlocal model
            if (seconds := left() - until) <= 0:
                return False
            if not self._solver.is_satisfiable([*kept, flag := self._flag(formula)], seconds):
                return False
            model = self._solver.values()
            kept.append(flag)
            return True

        for value in (each for slot in slots for each in slot.values):
            if _held(model, value)[0] == "float":
                allows(f"(whole {value.text})")
            if _held(model, value)[0] != "int":
                continue
            least = 0
            while least < (size := abs(_held(model, value)[1])) and left() > until:
                if not allows(_within(value, middle := (least + size - 1) // 2)):
                    least = middle + 1
            kept.append(self._flag(_within(value, size)))
        return model

    def _flag(self, formula: Formula) -> str:
        start = len(self._script.lines)
        flag = self._script.flag(formula)
        self._solver.add(self._script.lines[start:])
        return flag

    def _has(self, flags: Sequence[str], seconds: float) -> bool:
        found = self._solver.is_satisfiable(flags, seconds) if seconds > 0 else None
        self.is_settled &= found is not None
        return bool(found)

    def _filled(self, model: Found) -> list[tuple[Indicator, Slot]]:
        every = ((p, slot) for p, slots in self._slots.items() for slot in slots)
        return [(p, slot) for p, slot in every if model.get(slot.is_filled) == ("true",)]

    def _facts(self, model: Found) -> list[Term]:
        return [
            make(p.name, *(self._script.term(_held(model, v)) for v in slot.values))
            for p, slot in self._filled(model)
        ]


def _held(model: Found, value: Value) -> Any:
    return model.get(value.text, ("int", 0))


def _within(value: Value, size: int) -> Formula:
    return f"(and (whole {value.text}) (<= (abs (int_of {value.text})) {size}))"


def _is_plain(value: Value) -> Formula:
    return f"(ite (whole {value.text}) (<= 0 (int_of {value.text})) (not (number {value.text})))"


class FewFacts(Interpreter):
    def __init__(
        self, policy: Policy, script: Script, slots: Mapping[Indicator, list[Slot]], depth: int
    ) -> None:
        super().__init__(policy, script, _MOST_STEPS)
        self._slots, self._depth = slots, depth
        self._known: dict[object, Answers] = {}

    def shortened(self, text: str, sort: str = "Bool") -> str:
        return self.script.named(text, sort)

    def facts(self, call: Term) -> Solutions:
        predicate = indicator(call)
        return [
            Branch(match.value, (slot.is_filled, *match.guard))
            for slot in (self._slots.get(predicate, ()) if predicate else ())
            for match in unified(self.script, arguments(call), slot.values, {})
        ]

    def items(self, listed: Value) -> tuple[Items, Formula]:
        cell, rest, goes_on = self.script.constructor(CONS, 2), listed.text, "true"
        items, ends = [], []
        for _ in range(_LONGEST):
            ends.append(all_of([goes_on, equal(rest, self.script.text(()))]))
            goes_on = self.shortened(all_of([goes_on, f"((_ is {cell}) {rest})"]))
            items.append((goes_on, Value(f"({cell}_0 {rest})")))
            rest = f"({cell}_1 {rest})"
        return items, any_of([*ends, all_of([goes_on, equal(rest, self.script.text(()))])])

    def uninterpreted(
        self, goal: Term, outputs: Sequence[Var], error: Stop | None
    ) -> Answers | None:
        """What the policies do not mention is an atom here."""
        match goal:
            case Compound("atom", (Value(text),)):
                return only_if(f"((_ is other) {text})", ())
            case Compound("is_list", (Value() as listed,)):
                return only_if(self.items(listed)[1], ())
        return None

    def called(self, call: Term, scope: Scope) -> Answers:
        key = self.script.texts([call])[0], scope.is_ordered, scope.frames
        if key not in self._known:
            self._known[key] = super().called(call, scope)
        return self._known[key]

    def recursive(self, call: Term, scope: Scope) -> Answers:
        frame = scope.frames[-1]
        is_tabled = frame.predicate in self.policy.tabled
        if frame.depth > self._depth:
            return [] if is_tabled else [Branch(self.stop(Trouble.NOT_UNDERSTOOD, call, scope))]
        if not is_tabled:
            return self.called(call, scope)
        answers = self.called(call, replace(scope, is_ordered=False))
        if not scope.is_ordered:
            return answers
        items = [(b.happens, b.value) for b in answers if not isinstance(b.value, Stop)]
        self.count(len(items) ** 2 // 10)
        once = (Branch(arguments(value), (guard,)) for guard, value in distinct(self, items))
        return [*(each for each in answers if isinstance(each.value, Stop)), *once]

    def earliest(self, answers: Answers, choice: Callable[[], list[Term] | None]) -> Answers:
        found: Answers = []
        earlier = "false"
        for each in answers:
            found += only_if(self.shortened(all_of([each.happens, negated(earlier)])), each.value)
            if not isinstance(each.value, Stop):
                earlier = self.shortened(any_of([earlier, each.happens]))
        return self.merged(found)

    def collected(self, template: Term, goal: Term, bindings: Bindings, scope: Scope) -> Answers:
        found = self.projected(
            self.solve(goal, bindings, scope.inside(is_ordered=True)), [template]
        )
        items = [
            (self.shortened(b.happens), b.value[0]) for b in found if not isinstance(b.value, Stop)
        ]
        troubles = self.merged([each for each in found if isinstance(each.value, Stop)])
        return [*troubles, Branch((bag(self, items),))]
