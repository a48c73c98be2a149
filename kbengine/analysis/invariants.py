"""The property ``never(Goal)``: that no facts at all give a goal a solution."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbengine.analysis import policies
from kbengine.analysis.gate import judge_on_facts
from kbengine.analysis.properties import Property
from kbengine.analysis.trial import Trial
from kbengine.analysis.verify import Verdict
from kbengine.errors import RulesError
from kbengine.knowledge.answer_sets import answer_set
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.solution import shown_variables
from kbengine.program import goals, slips
from kbengine.program.building import standardised
from kbengine.program.policy import Policy
from kbengine.program.relation import Relation
from kbengine.reasoning.relations.claims import Subject
from kbengine.runtime.world import Standalone
from kbengine.syntax.terms import Indicator, Term, arguments, indicator, subterms

_MOST_LISTED = 50


class Invariant:
    def __init__(
        self, stated: Property, loaded: LoadedProgram, policy: Policy, records: Sequence[Relation]
    ) -> None:
        self._stated, self._loaded, self._policy, self._records = stated, loaded, policy, records
        program = policy.whole
        self._goal = goal = standardised(
            stated.condition, program.predicates, [], program.operators
        )
        try:
            policy.graph.check_goal(goal, loaded.name, [each.predicate for each in records])
        except RulesError as problem:
            raise stated.error(problem.message) from None
        if not any(map(policy.defines, policy.graph.reached_by(goal))):
            raise stated.error(
                "write never(Goal) with a goal of the rules, or never(Outcome, Condition)."
            )
        self.subject = Subject(policy, goal, shown_variables(goal))

    def _trial(self, goal: Term) -> Trial:
        return policies.trial_of([self.subject._replace(goal=goal)], self._loaded)

    def verdict(self) -> Verdict:
        holds, witness, doubts = judge_on_facts(self._trial(self._goal))
        now, notes = self._breaking_now()
        holds = False if now and not self._policy.whole.skipped else holds
        answers = witness.runs[0].answers.values() if witness else ()
        shown = (policies.solution(self.subject, each) for each in answers)
        return Verdict(
            property=self._stated.text,
            holds=holds,
            facts=witness and policies.written(witness.facts, self._policy),
            answer=next(map(str, shown), None),
            now=now,
            notes=(
                *(doubts if holds is None else ()),
                *notes,
                *(self._strangers() if holds else ()),
            ),
        )

    def _breaking_now(self) -> tuple[tuple[str, ...] | None, list[str]]:
        """None if there are no facts to try it on."""
        policy, runtime = self._policy, self._loaded.runtime
        if not (policy.samples or self._records or not self.subject.open):
            return None, []
        records = [each for each in self._records if each.predicate in policy.open]
        world = Standalone(policy.declared, trusted=runtime.trust, records=records)
        found = answer_set(world, self._goal, policy.whole.operators, runtime)
        notes = [f"The check of the loaded facts did not finish. {found.stopped_by}"] * bool(
            found.stopped_by
        )
        if (count := len(found.answers)) > _MOST_LISTED:
            notes.append(
                f"The loaded facts give {count:,} answers that break it; {_MOST_LISTED} are listed."
            )
        return tuple(map(str, [*found.answers.values()][:_MOST_LISTED])), notes

    def _strangers(self) -> Iterator[str]:
        """A misspelt constant makes its goal one that nothing gives, and so the property hold."""
        known = {a for clause in self._policy.whole.clauses for a in _atoms(clause.term)}
        for goal in goals.calls(self._goal):
            is_own = indicator(goal) in self._policy.program.predicates
            strangers = sorted(_atoms(arguments(goal)) - known) if is_own else ()
            if strangers and self._trial(goal).prove():
                for word in strangers:
                    near = (
                        k
                        for k in sorted(known)
                        if slips.is_near(Indicator(word, 0), Indicator(k, 0))
                    )
                    if meant := next(near, None):
                        raise self._stated.error(f"no rule gives {word}. Did you mean {meant}?")
                yield f"It holds trivially, since no rule mentions {' or '.join(strangers)}."


def _atoms(term: Term) -> set[str]:
    return {part for part in subterms(term) if isinstance(part, str)}
