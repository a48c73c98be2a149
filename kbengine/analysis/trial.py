"""Tries a claim about policies on any facts: by proof, in small worlds, and on random ones."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from kbengine import budgets, deadline
from kbengine.analysis.sample_worlds import Sorts
from kbengine.errors import counted, listing
from kbengine.faces import advice
from kbengine.reasoning.relations.any_facts import proves
from kbengine.reasoning.relations.branches import Stop, Trouble
from kbengine.reasoning.relations.claims import Subject
from kbengine.reasoning.relations.few_facts import SmallWorlds
from kbengine.reasoning.relations.interpreter import TooLarge
from kbengine.reasoning.relations.script import Value
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.unit import Unit
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    fold,
    indicator,
    is_a,
    make,
    subterms,
    with_arguments,
)
from kbengine.syntax.writer import write_canonical, write_term

_SIZES = ((1, 1), (2, 2), (3, 3), (2, 6), (4, 4), (1, 12), (1, 32), (1, 110))
"""How many facts a predicate may have: any, and one whose facts are counted."""
_COUNTING = {"findall", "aggregate_all", "bagof", "setof"}
_SHARE_FOR_A_PROOF = 0.4
_CHEAP = 4000
"""Steps of a search after which a larger one is not worth making, just for a smaller witness."""
_WORLDS, _ATTACK_SECONDS = 400, 0.15
_REPEATS = 3, 20
_STEPS, _SAMPLE_STEPS = 900_000, 50_000
_REASONS = {
    Trouble.RAISES: "may raise an error",
    Trouble.UNBOUND: "may raise an error, since a variable has no value yet",
    Trouble.NOT_UNDERSTOOD: "cannot be analysed for all possible facts",
}
_CANNOT_TRANSLATE = TooLarge, RecursionError, OverflowError


class Run(NamedTuple):
    """Of a goal on some facts, in SWI-Prolog."""

    answers: Mapping[str, Term] = {}
    failure: str | None = None
    """``endless``, or the kind of error that it raised."""


class Strength(IntEnum):
    NONE = 0
    NO_NUMBER = 1
    """One policy raises an error, since a fact holds no number, or no list, where it takes one."""
    ERROR = 2
    ANSWERS = 3


class Witness(NamedTuple):
    facts: tuple[Term, ...]
    runs: tuple[Run, ...]

    @property
    def strength(self) -> Strength:
        one, other = self.runs if len(self.runs) > 1 else (*self.runs, Run())
        if not (one.failure or other.failure):
            return Strength.ANSWERS if one.answers.keys() != other.answers.keys() else Strength.NONE
        if len(self.runs) == 1 or (one.failure and other.failure) or self.has_one_endless:
            return Strength.NONE
        is_untyped = (one.failure or other.failure) in ("evaluable", "integer", "list")
        return Strength.NO_NUMBER if is_untyped else Strength.ERROR

    @property
    def own_answers(self) -> list[list[Term]]:
        """For each run, those that the other lacks."""
        others = self.runs[::-1] if len(self.runs) > 1 else [Run()]
        return [
            [answer for key, answer in run.answers.items() if key not in other.answers]
            for run, other in zip(self.runs, others, strict=True)
        ]

    @property
    def has_one_endless(self) -> bool:
        return len(self.runs) > 1 and [each.failure for each in self.runs].count("endless") == 1


class Trial:
    """The claim is that the goal has no answer in one policy, or the same answers in two."""

    def __init__(
        self,
        subjects: Sequence[Subject],
        runtime: Runtime,
        seconds: float | None = None,
        *,
        allows_errors: bool = True,
    ) -> None:
        """If errors are allowed, a goal may raise one, so long as it does in both policies."""
        self.subjects, self._runtime, self._allows_errors = subjects, runtime, allows_errors
        self.open = sorted({predicate for each in subjects for predicate in each.open})
        self.doubts = [*self._differing_samples()]
        """Why it is not settled."""
        budget = budgets.current()
        left = min(deadline.current().left, seconds or budget.facts_seconds)
        self._due = deadline.Deadline(left * budget.share_for_search)
        self._units = [Unit.of(each.policy.program, trusted=runtime.trust) for each in subjects]
        runtime.session.start()

    def _differing_samples(self) -> Iterator[str]:
        one, other = self.subjects[0].policy, self.subjects[-1].policy
        for predicate in (p for p in self.open if p in one.open and p in other.open):
            if one.doubtful_samples(predicate) != other.doubtful_samples(predicate):
                yield (
                    f"The two files have different facts of {predicate}. If those are part of the "
                    "policy, do not declare it dynamic."
                ) + advice(" If they are only samples, name the open predicates with {}.", "open")

    def prove(self) -> bool:
        found = None
        with suppress(*_CANNOT_TRANSLATE):
            due = self._due.share(_SHARE_FOR_A_PROOF)
            found = proves(self.subjects, due, allows_errors=self._allows_errors)
        if isinstance(found, Stop):
            goal = write_term(_as_written(found.goal))
            self.doubts.append(f"{found.location}: {goal} {_REASONS[found.trouble]}.")
        return found is True

    def search(self) -> Witness | None:
        best, searched = Witness((), ()), (0, 0)
        for size, counted_size in self._sizes():
            sizes = {p: counted_size if p in self._counted else size for p in self.open}
            try:
                worlds = SmallWorlds(self.subjects, sizes)
            except _CANNOT_TRANSLATE:
                continue
            is_strong = bool(best.runs) and best.strength is Strength.ANSWERS
            for facts in worlds.candidates(
                lambda: self._due.left, len(best.facts) if is_strong else None
            ):
                [found] = self._tried([facts])
                if found.strength is Strength.ANSWERS or found.strength > (
                    best.strength if best.runs else 0
                ):
                    best = found
                if found.strength is Strength.ANSWERS:
                    break
            if worlds.is_settled:
                searched = max(searched[0], size), max(searched[1], counted_size)
            if best.runs:
                is_least = best.strength is Strength.ANSWERS and len(best.facts) <= size + 1
                if is_least or worlds.steps > _CHEAP or size >= 3:
                    break
        if not best.runs:
            self.doubts.append(self._how_far(*searched))
        return best if best.runs else None

    def _sizes(self) -> Iterator[tuple[int, int]]:
        """Many facts are tried only where a rule has a number that their count could be."""
        rules = tuple(rule.body for each in self.subjects for rule in each.policy.graph.rules)
        every = subterms((rules, *(each.goal for each in self.subjects))) if self._counted else ()
        numbers = {part for part in every if isinstance(part, int | float)}
        last = 0
        for size, counted_size in _SIZES:
            is_needed = size == counted_size or any(last <= n <= counted_size for n in numbers)
            last = max(last, counted_size)
            if is_needed and not self._due.has_passed:
                yield size, counted_size

    @cached_property
    def _counted(self) -> set[Indicator]:
        return {
            predicate
            for policy, goal, _ in self.subjects
            for part in subterms((goal, *(rule.body for rule in policy.graph.rules)))
            if isinstance(part, Compound) and part.name in _COUNTING
            for predicate in policy.graph.reached_by(part)
        }

    def _how_far(self, size: int, counted_size: int) -> str:
        if not size:
            return "No proof was found, and only random facts could be tried."
        more = f", or {counted_size} of each whose facts the rules count" * (counted_size > size)
        return (
            f"No proof was found, and no counterexample with up to {counted(size, 'fact')} of "
            f"each open predicate{more}."
        )

    def attack(self) -> Witness | None:
        """Runs the clauses as they are written, on random facts."""
        tried = self._tried([*self._sorts.worlds(_WORLDS)], _SAMPLE_STEPS, _ATTACK_SECONDS)
        if (found := max(tried, key=lambda each: each.strength)).strength >= Strength.ERROR:
            return found
        for each in [each for each in tried if each.has_one_endless][:1]:
            if (found := self._tried([each.facts])[0]).strength >= Strength.ERROR:
                return found
            if found.has_one_endless:
                policy = self.subjects[found.runs[1].failure == "endless"].policy
                facts = listing(map(write_term, found.facts)) or "no facts"
                self.doubts.append(
                    f"{policy.whole.source} does not seem to terminate, given {facts}."
                )
        return None

    @cached_property
    def _sorts(self) -> Sorts:
        return Sorts(self.subjects)

    def shrunk(self, found: Witness) -> Witness:
        """No fact can be dropped from it, and its individuals are named as the rules name them."""
        found = self._fewest(found)
        used = {
            part
            for each in self.subjects
            for c in each.policy.whole.clauses
            for part in subterms(c.term)
            if isinstance(part, str)
        }
        places = ((indicator(f), n, a) for f in found.facts for n, a in enumerate(arguments(f)))
        for sort, value in {
            (id(s := self._sorts.of(p[:2])), write_canonical(p[2])): (s, p[2]) for p in places
        }.values():
            names = (f"{sort.name.lower() or 'x'}{number}" for number in itertools.count(1))
            used.update(part for part in subterms(found.facts) if isinstance(part, str))
            name = next(name for name in names if name not in used)
            for is_everywhere in () if sort.is_numeric else (False, True):
                facts = [
                    with_arguments(
                        fact,
                        [
                            name
                            if each == value
                            and (is_everywhere or self._sorts.of((indicator(fact), n)) is sort)
                            else each
                            for n, each in enumerate(arguments(fact))
                        ],
                    )
                    for fact in found.facts
                ]
                if (renamed := self._tried([facts])[0]).strength >= found.strength:
                    found = renamed
                    break
        return self._fewest(found)

    def _fewest(self, found: Witness) -> Witness:
        while True:
            fewer = [(*found.facts[:n], *found.facts[n + 1 :]) for n in range(len(found.facts))]
            kept = (each for each in self._tried(fewer) if each.strength >= found.strength)
            if (smaller := next(kept, None)) is None:
                return found
            found = smaller

    def _tried(
        self, worlds: Sequence[Sequence[Term]], steps: int = _STEPS, seconds: float | None = None
    ) -> list[Witness]:
        """As many as there is time for. A difference that comes and goes is put down to chance."""
        found = self._run_on(worlds, steps, seconds)
        for place, each in enumerate(found if self._is_chancy else ()):
            if each.strength and not self._is_steady(each, steps):
                found[place] = Witness(each.facts, (Run(), Run()))
        return found

    def _is_steady(self, found: Witness, steps: int) -> bool:
        return all(
            again == found
            for count in _REPEATS
            for again in self._run_on([found.facts] * count, steps, None)
        )

    @cached_property
    def _is_chancy(self) -> bool:
        footprints = (each.policy.footprint(each.goal) for each in self.subjects)
        return len(self.subjects) > 1 and any(f.is_passing or f.is_open for f in footprints)

    def _run_on(
        self, worlds: Sequence[Sequence[Term]], steps: int, seconds: float | None
    ) -> list[Witness]:
        runtime, runs = self._runtime, []
        for (policy, goal, wanted), unit in zip(self.subjects, self._units, strict=True):
            asked = goal if len(self.subjects) > 1 else make("once", goal)
            cases = [[(*(f for f in facts if indicator(f) in policy.open),)] for facts in worlds]
            plan, limit = make("answers", wanted, asked, steps), runtime.time_limit
            results = runtime.session.try_cases(unit, plan, cases, seconds or limit, limit)
            runs.append([*map(_run, results)])
        return [Witness((*facts,), (*own,)) for facts, *own in zip(worlds, *runs, strict=False)]


def _as_written(goal: Term) -> Term:
    """Without the names that the proof has made for values and variables."""

    def plain(part: Term, args: list[Term]) -> Term:
        is_made = isinstance(part, Value) or (isinstance(part, Var) and part.name[0] == "_")
        return Var("_") if is_made else with_arguments(part, args)

    return fold(goal, plain)


def _run(result: Term) -> Run:
    def with_variables(part: Term, args: list[Term]) -> Term:
        return Var(f"_G{args[0]}") if is_a(part, "$VAR", 1) else with_arguments(part, args)

    match result:
        case Compound("answer", (tuple(answers), _)):
            return Run({write_canonical(each): fold(each, with_variables) for each in answers})
        case Compound("raised", (kind,)):
            return Run(failure=str(kind))
    return Run(failure="endless")
