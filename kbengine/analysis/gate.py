"""The one place that says "proved".

A search hands in what it found. The gate weighs what the search could not see, which is how the
files were read, and then attacks the proof. A counterexample wins over any solver.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from kbengine import budgets, deadline
from kbengine.analysis.attack import Attack, Misread
from kbengine.analysis.data_range import DataRangeReasoner, sufficient_axes
from kbengine.analysis.pitfalls import underflowing
from kbengine.analysis.trial import Trial, Witness
from kbengine.errors import LimitError, Location, RulesError, SandboxError, assignments, listing
from kbengine.faces import option
from kbengine.geometry.axis import Axis
from kbengine.geometry.condition import ALWAYS, NEVER, Condition, any_of, comparisons
from kbengine.geometry.matching import features_in
from kbengine.geometry.side import TEXTS
from kbengine.geometry.values import Point, Rows
from kbengine.knowledge.evaluator import can_confirm
from kbengine.knowledge.firings import Firings
from kbengine.knowledge.results import Result
from kbengine.reasoning.back_ends import Job, reasoner_for
from kbengine.reasoning.reasoner import Reasoner
from kbengine.reasoning.sets import Truth, where
from kbengine.recognition.assumptions import Doubt
from kbengine.study.study import Study
from kbengine.theory import scope
from kbengine.translation.decisions import DecisionList, Obstacle

T = TypeVar("T")

Witnesses: TypeAlias = Sequence[Point] | Literal[False] | None
"""Instances that break a claim; False if a search has shown that there are none."""

FIRST_ANSWERS = "Prolog's first answer for every instance with no missing value"
_MISREAD = "gives a different answer in Prolog than kbengine's analysis predicts"
_MOST_NAMED = 3


class Ruling(NamedTuple):
    holds: Truth
    witnesses: Sequence[Point] = ()
    notes: Sequence[str] = ()
    """Why it is unknown, where the gate's own notes do not say."""


class FactsRuling(NamedTuple):
    holds: Truth
    witness: Witness | None
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Scoped(Result):
    """A result that has passed the gate, with what it rests on."""

    notes: tuple[str, ...]
    """What was set aside, and why anything is unknown."""
    covers: str
    """What its proofs are true of."""
    assumes: tuple[str, ...]
    """How the rules were read."""


class _Unconfirmed(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


def proved(study: Study, search: Callable[[Gate], T]) -> T:
    """What the search finds. If Prolog disputes it, the search is left to Prolog alone."""
    lists = []
    for each in study.theories:
        doubts = (Obstacle(*doubt, is_of_clause=False) for doubt in scope.doubts(each.theory))
        lists.append(each.decisions.disowned(o) if (o := next(doubts, None)) else each.decisions)
    with _timed(study) as due:
        try:
            return search(Gate(study, lists, due))
        except _Unconfirmed as failure:
            disowned = [decisions.disowned(failure.obstacle) for decisions in lists]
        try:
            return search(Gate(study, disowned, due, is_disputed=True))
        except _Unconfirmed as failure:
            raise failure.obstacle.refusal("a proof") from None


def judge_on_facts(trial: Trial) -> FactsRuling:
    """Rules on a claim about policies, whatever facts their open predicates hold."""
    programs = [each.policy.whole for each in trial.subjects]
    unfinished = [sentence for each in programs for sentence in scope.unfinished(each)]
    flags = (
        f"{each.at(line)} sets the flag {flag}."
        for each in programs
        for flag, (_, line) in each.flags.items()
    )
    is_proved = trial.prove()
    found = None if is_proved else trial.search()
    if (found := trial.attack() if found is None else found) is not None and not unfinished:
        return FactsRuling(False, trial.shrunk(found))
    doubts = [*unfinished, *flags, *trial.doubts]
    return FactsRuling(True if is_proved and not doubts else None, None, doubts)


@contextmanager
def _timed(study: Study) -> Iterator[deadline.Deadline]:
    """A query's deadline holds within it. Otherwise, only a time limit that was given does."""
    given = [
        t.loaded.options["time_limit"] for t in study.theories if "time_limit" in t.loaded.options
    ]
    if deadline.current() is not deadline.NO_DEADLINE or not given:
        yield deadline.current()
        return
    with deadline.enforced(due := deadline.Deadline(min(given))):
        yield due.share(budgets.current().share_for_search)


class Gate:
    def __init__(
        self,
        study: Study,
        lists: Sequence[DecisionList],
        due: deadline.Deadline,
        *,
        is_disputed: bool = False,
    ) -> None:
        self.study, self.lists, self._due, self._is_disputed = study, lists, due, is_disputed
        self.raising = [each.raising for each in lists]
        """For each theory, where its arithmetic has no result."""
        features = enumerate(zip(study.space.features, study.declared, strict=True))
        self.mixed = {n for n, (feature, declared) in features if feature.is_mixed and not declared}
        """The features that the rules may meet with values beyond the domain of a proof."""
        self._doubts: list[tuple[Location, Doubt | str]] = [
            (each.theory.written.at(doubt.line), doubt)
            for each in study.theories
            for doubt in each.theory.reading.assumed(Doubt)
        ]
        self._doubts += (
            (each.theory.written.at(0), doubt)
            for each in study.theories
            for doubt in each.decisions.doubts
        )
        self._attack = Attack(study, lists, self.raising)
        self._asks_prolog = study.options["engine"] != "numpy" and can_confirm()
        if self._asks_prolog:
            study.theories[0].evaluator.runtime.session.start()

    def judge(
        self,
        found: Witnesses,
        attack: Callable[[Attack], Sequence[Point] | None] | None = None,
        *,
        within: Condition = ALWAYS,
        raises: Condition = NEVER,
        doubts: Iterable[str] = (),
    ) -> Ruling:
        """Rules on a claim about the instances ``within`` a condition.

        ``attack`` looks for what the search may have missed. The claim is not proved while it is
        possible that Prolog ``raises`` an error, or there are ``doubts`` of the caller's own.
        """
        found = found or self._attacked(attack, is_claimed=found is False) or found
        if found:
            is_sure = not any(any(scope.omissions(each.theory)) for each in self.study.theories)
            return Ruling(False, found) if is_sure else Ruling(None)
        if found is None or self._is_disputed:
            return Ruling(None)
        notes = [*doubts, *filter(None, [self._words(within), self.errors(raises)])]
        return Ruling(None if notes or self._doubts else True, (), notes)

    def require(self, job: str) -> None:
        """Refuses a job that needs the whole of each theory, unless all of that is proved."""
        for decisions in self.lists:
            decisions.require_boxes(job)
        for location, doubt in self._doubts:
            raise RulesError(f"{job} needs a proof, but {doubt}", location)
        if words := self._words(ALWAYS):
            raise RulesError(words, self.study.theories[0].theory.written.at(0))
        self.judge(False)

    def _attacked(
        self, attack: Callable[[Attack], Sequence[Point] | None] | None, *, is_claimed: bool
    ) -> Sequence[Point] | None:
        """Where nothing is claimed, what cannot be run only goes untried."""
        if not self._asks_prolog:
            return None
        is_claimed &= not self._is_disputed
        try:
            if is_claimed:
                self._attack.tried()
            found = attack(self._attack) if attack else None
        except (RulesError, SandboxError, LimitError) as error:
            if is_claimed:
                raise self._cannot_run("to test a proof", error) from None
            return None
        if is_claimed and self._attack.misread:
            raise self._dispute(self._attack.misread)
        return found

    def confirm(self, points: Sequence[Point], claim: Callable[[list[Firings]], object]) -> None:
        """Has Prolog answer the witnesses. Unless they bear the claim out, the search is ended."""
        if points and self._asks_prolog and not claim(self._rerun(points, "a witness")):
            place = self.study.theories[0].theory.written.at(0)
            raise _Unconfirmed(Obstacle(place, _MISREAD, is_of_clause=False))

    def _rerun(self, points: Sequence[Point], what: str) -> list[Firings]:
        """Prolog's word on the rewrite. Regions that it disputes are not used again."""
        rows, firings = Rows.of(points), []
        for each in self.study.theories:
            try:
                firings.append(said := each.evaluator.firings(each.own_rows(rows), "prolog"))
            except (RulesError, SandboxError) as error:
                raise self._cannot_run(f"to confirm {what}", error) from None
            is_trusted = not each.evaluator.decisions.obstacles
            if is_trusted and (said.fired != each.decisions.fired(rows)).any():
                each.evaluator.overrule(what)
        return firings

    def _dispute(self, misread: Misread) -> _Unconfirmed:
        instance = assignments(self.study.space.instance(misread.point))
        self._rerun([misread.point], f"the instance {instance}")
        reason = f"{_MISREAD}, where {instance}"
        return _Unconfirmed(Obstacle(misread.theory.theory.written.at(0), reason, False))

    def _cannot_run(self, aim: str, error: RulesError | SandboxError | LimitError) -> _Unconfirmed:
        place = error.location or self.study.theories[0].theory.written.at(0)
        reason = f"cannot be run {aim} ({error.message.rstrip('.')})"
        return _Unconfirmed(Obstacle(place, reason, is_of_clause=False))

    def reasoner(
        self,
        more: Sequence[Condition] = (),
        *,
        axes: Sequence[Axis] | None = None,
        job: Job = "proving",
        missing: bool = False,
    ) -> Reasoner:
        """Over the declared domain, unless ``axes`` are given, with volumes among the rows' range.

        Unless it is for rewriting, it passes over the instances on which Prolog raises.
        """
        conditions = [*(c for each in self.lists for c in each.conditions()), *more]
        within = ALWAYS if job == "rewriting" else ~any_of(self.raising)

        def make(axes: Sequence[Axis]) -> Reasoner:
            return reasoner_for(
                axes, conditions, job=job, missing=missing, deadline=self._due, within=within
            )

        if axes is not None or not self.study.has_rows:
            return make(self.study.proof_axes if axes is None else axes)
        tests = (side for test in comparisons(more) for side in (test.left, test.right))
        quantities = [*tests, *(q for each in self.lists for q in each.quantities())]
        return DataRangeReasoner(
            make, sufficient_axes(self.study, conditions, quantities), self.study, within
        )

    def errors(self, raises: Condition) -> str | None:
        """A sentence on a part of ``raising``, unless it is proved to be empty."""
        if raises is NEVER:
            return None
        raises &= ~underflowing([risk for each in self.lists for risk in each.risks])
        reasoner = reasoner_for(self.study.proof_axes, [raises], job="proving", deadline=self._due)
        if (found := reasoner.witness(where(raises))) is False:
            return None
        example = ""
        if found:
            values, used = self.study.space.instance(found.example()), features_in([raises])
            own = {name: value for n, (name, value) in enumerate(values.items()) if n in used}
            example = f", as when {assignments(own or values)}"
        return (
            f"The arithmetic may be undefined{example}. Prolog then raises an error: guard "
            "it, or declare a domain that rules this out."
        )

    def _words(self, condition: Condition) -> str | None:
        """A sentence on the mixed features, if the condition may hold where one is a word."""
        reached = [f for f in sorted(self.mixed) if condition.sides.get(f, TEXTS) & TEXTS]
        if condition is NEVER or not reached:
            return None
        return (
            f"The rules take {listing(self.study.space.names[f] for f in reached)} both as a "
            "number and as text, and the analysis covers only one of the two. Declare its type "
            "with feature/2."
        )

    def scope(self, *notes: str, witnesses: Iterable[Point] = ()) -> dict[str, Any]:
        """The fields of ``Scoped``."""
        read = (line for each in self.study.theories for line in each.theory.reading.sentences())
        noted = self.notes(*notes, witnesses=witnesses)
        return {"notes": noted, "covers": self._covers(), "assumes": tuple(dict.fromkeys(read))}

    def _covers(self) -> str:
        features, parts = self.study.space.features, [FIRST_ANSWERS]
        if self.study.declares_rows:
            parts.append("within the range of the data")
        elif any(feature.declared or feature.stated_axis() for feature in features):
            parts.append("within the declared domain")
        if self.errors(any_of(self.raising)):
            parts.append("wherever Prolog raises no error")
        return ", ".join(parts)

    def notes(self, *own: str, witnesses: Iterable[Point] = ()) -> tuple[str, ...]:
        """What is not understood, what is set aside, and which witnesses lie beyond the rows."""
        obstacles = (f"{o}." for each in self.lists for o in each.obstacles.values())
        doubts = (f"{location}: {doubt}" for location, doubt in self._doubts)
        notes = [*obstacles, *doubts, *self.remarks, *own, *self.beyond(witnesses)]
        return tuple(dict.fromkeys(notes))

    @property
    def remarks(self) -> list[str]:
        """What the clauses say that is no part of the theories."""
        return list(dict.fromkeys(r for t in self.study.theories for r in scope.remarks(t.theory)))

    def beyond(self, witnesses: Iterable[Point]) -> list[str]:
        """A sentence on the values that no row is like, if the witnesses have any."""
        values = (pair for point in witnesses for pair in self.study.untypical(point).items())
        if not (strangers := list(dict.fromkeys(assignments(dict([each])) for each in values))):
            return []
        return [
            f"The data have no values like {listing(strangers, _MOST_NAMED)}. To analyse only the "
            f"ranges, categories and whole numbers in the data, give {option('domain', 'data')}."
        ]
