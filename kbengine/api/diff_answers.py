"""Whether two programs give a goal the same set of answers."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Unpack

from kbengine.analysis import policies
from kbengine.analysis.gate import judge_on_facts
from kbengine.data.relations import Facts, read_relations
from kbengine.errors import LimitError, OptionError, counted, listing
from kbengine.faces import advice, option
from kbengine.knowledge.answer_sets import AnswerSet, answer_set
from kbengine.knowledge.knowledge_base import Source, all_programs
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.options import AnswerOptions, checked
from kbengine.program.policy import read_indicators
from kbengine.program.relation import Relation
from kbengine.public import public
from kbengine.reasoning.relations.claims import Subject
from kbengine.runtime.world import Standalone
from kbengine.syntax.terms import Indicator, Term
from kbengine.theory import scope


@dataclass(frozen=True)
class AnswerDiff(Result):
    first: str
    second: str
    equivalent: bool | None
    """Whether the sets of answers are equal, up to variable names; None if that is unknown."""
    only_first: tuple[str, ...]
    only_second: tuple[str, ...]
    shared: int
    """How many answers both were seen to have."""
    notes: tuple[str, ...]
    open: tuple[str, ...] | None = None
    """With ``any_facts``, the predicates that may hold any."""
    facts: tuple[str, ...] | None = None
    """A few on which the two differ, and on which the answers above are given."""
    why: tuple[str, ...] = ()
    """For each, the proof of an answer that only one gives on those facts, or of its failure."""
    covers: str | None = None
    assumes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.equivalent is True

    def summary(self) -> list[str]:
        pair, shared = f"{self.first} and {self.second}", counted(self.shared, "answer")
        if self.equivalent is None:
            return [f"It is unknown whether {pair} give the same answers."]
        if self.open is not None:
            return [
                f"{pair} give the same answers. This covers {self.covers}."
                if self
                else f"{pair} differ."
            ]
        return [
            f"{pair} give the same {shared}." if self else f"{pair} differ. They share {shared}."
        ]

    def words(self) -> list[str]:
        names = self.first, self.second
        lists = [
            (f"Only {name} gives", own)
            for name, own in zip(names, (self.only_first, self.only_second), strict=True)
        ]
        if self.facts is not None:
            lists.insert(
                0,
                ("Given only these facts", tuple(f"{fact}." for fact in self.facts) or ("(none)",)),
            )
        lists += (
            (f"In {name}", (*why.splitlines(),)) for name, why in zip(names, self.why, strict=False)
        )
        return [
            *self.summary(),
            *("\n  ".join([heading, *lines]) for heading, lines in lists if lines),
        ]

    def noted(self) -> list[str]:
        return [f"note: {line}" for line in (*self.notes, *self.assumes)]

    def _records(self) -> list[Record]:
        sides = (self.first, self.only_first), (self.second, self.only_second)
        own = [{"only in": name, "answer": answer} for name, answers in sides for answer in answers]
        return own or super()._records()


@public
def diff_answers(
    first: Source,
    second: Source,
    goal: str,
    *,
    facts: Facts = (),
    any_facts: bool = False,
    open: Collection[str] = (),
    **options: Unpack[AnswerOptions],
) -> AnswerDiff:
    """Finds all the goal's answers in both, and lists up to ``limit`` that only one has.

    Both have the records in ``facts``. With ``any_facts``, it proves that they give the same
    answers whatever facts the ``open`` predicates hold, or finds a few on which they differ.

    >>> old, new = kbengine.loads("can(ann, read)."), kbengine.loads("can(_, read).")
    >>> kbengine.diff_answers(old, new, "can(Who, read)").only_first
    ('Who = ann',)
    """
    given = checked(options, AnswerOptions)
    pair = all_programs([first, second], given)
    records = read_relations(facts)
    goals = [each.read_goal(goal) for each in pair]
    if any_facts:
        return _on_any_facts(pair, goals, read_indicators(open), records)
    if open:
        raise OptionError(f"{option('open')} needs {option('any_facts', True)}.")
    found = [answers_in(*each, records) for each in zip(pair, goals, strict=True)]
    equivalent, notes = verdict_on(pair, found)
    notes += _shows_little(pair, goals, records) if equivalent else ()
    own = [found[0].without(found[1]), found[1].without(found[0])]
    if given["limit"] and max(map(len, own)) > given["limit"]:
        counts = f"{len(own[0]):,} and {len(own[1]):,}"
        notes.append(
            f"Of {counts} answers, only {given['limit']} each are listed; see {option('limit')}."
        )
    only_first, only_second = (tuple(map(str, each[: given["limit"]])) for each in own)
    shared = len(found[0].answers.keys() & found[1].answers.keys())
    names = pair[0].name, pair[1].name
    return AnswerDiff(*names, equivalent, only_first, only_second, shared, tuple(notes))


def _shows_little(
    pair: Sequence[LoadedProgram], goals: Sequence[Term], records: Sequence[Relation]
) -> list[str]:
    empty = set[Indicator]()
    for policy, goal in zip(policies.policies(pair, (), records), goals, strict=True):
        empty |= Subject(policy, goal).open - {sample.predicate for sample in policy.samples}
    if not (empty := empty - {each.predicate for each in records if len(each)}):
        return []
    return [
        f"There are no facts of {listing(sorted(empty))}, so this comparison shows little."
        + advice(" To compare them on all possible facts, give {}.", "any_facts", True)
    ]


def _on_any_facts(
    pair: Sequence[LoadedProgram],
    goals: Sequence[Term],
    chosen: Sequence[Indicator],
    records: Sequence[Relation],
) -> AnswerDiff:
    subjects = policies.subjects(pair, goals, chosen, records)
    equivalent, witness, notes = judge_on_facts(trial := policies.trial_of(subjects, pair[0]))
    found = AnswerDiff(
        pair[0].name,
        pair[1].name,
        equivalent,
        (),
        (),
        0,
        tuple(notes),
        tuple(map(str, trial.open)),
        **policies.scope(subjects),
    )
    if witness is None:
        return found
    own = witness.own_answers
    first, second = (
        [policies.solution(s, a) for a in each] for s, each in zip(subjects, own, strict=True)
    )
    shown, runs = next(chain(*own), None), zip(subjects, witness.runs, strict=True)
    return replace(
        found,
        only_first=tuple(map(str, first)),
        only_second=tuple(map(str, second)),
        shared=len(witness.runs[0].answers) - len(own[0]),
        facts=policies.written(witness.facts, subjects[0].policy),
        why=tuple(
            policies.why_on(each, witness, run, shown, pair[0].runtime) for each, run in runs
        ),
    )


def answers_in(loaded: LoadedProgram, goal: Term, records: Sequence[Relation] = ()) -> AnswerSet:
    world = Standalone(loaded.program, trusted=loaded.runtime.trust, records=records)
    return answer_set(world, goal, loaded.program.operators, loaded.runtime)


def verdict_on(
    pair: Sequence[LoadedProgram], found: Sequence[AnswerSet]
) -> tuple[bool | None, list[str]]:
    """Whether the sets are equal, with the reasons if that is unknown."""
    one, other = found
    errors = [error for each in found if (error := each.stopped_by)]
    if len(errors) == 2 and not any(isinstance(error, LimitError) for error in errors):
        raise errors[0]
    notes = [
        f"The search in {loaded.name} was cut short. {each.stopped_by}"
        for loaded, each in zip(pair, found, strict=True)
        if each.stopped_by
    ]
    notes += (sentence for loaded in pair for sentence in scope.unfinished(loaded.program))
    differing = [*one.without(other), *other.without(one)]
    if any(answer.constraints for answer in differing):
        notes.append("Constraints that are written differently may still mean the same.")
    return None if notes else not differing, notes
