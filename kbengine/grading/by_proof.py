"""Grades a theory by proving it equivalent to the reference, argument by argument.

Analysis matches values loosely, as tables need: ``'A'`` with ``a``, and 1 with 1.0. So after a
proof, both programs are also run as written, on an instance of each of their rules.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kbengine.analysis.diff import Diff
from kbengine.analysis.gate import Gate, proved
from kbengine.api.diff import diff
from kbengine.errors import (
    KBEngineError,
    LimitError,
    OptionError,
    RulesError,
    SandboxError,
    SetupError,
    assignments,
)
from kbengine.faces import option
from kbengine.geometry.values import Cell
from kbengine.grading.by_answers import ReferenceAnswers
from kbengine.grading.goal_file import Exercise
from kbengine.grading.results import Mistake
from kbengine.grading.runner import Runner
from kbengine.knowledge.knowledge_base import KnowledgeBase
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.options import DEFAULTS, checked
from kbengine.program.annotations import TreeHelpers
from kbengine.program.program import Program
from kbengine.reasoning import sets
from kbengine.recognition.classes import Unrelated
from kbengine.recognition.shape import OutcomeIn
from kbengine.study.study import Study
from kbengine.syntax.terms import Indicator, Term, Var, make, variables
from kbengine.syntax.writer import write_term

Instance = Mapping[str, Cell]


class ReferenceTheory:
    """One decision predicate of the reference."""

    def __init__(self, reference: Runner, exercise: Exercise, predicate: Indicator) -> None:
        self._reference, self._exercise, self._predicate = reference, exercise, predicate
        self._options: dict[str, object] = {
            "predicate": str(predicate),
            "time_limit": reference.runtime.time_limit,
        }
        self._theory = self._read(reference, reference.program).evaluator().theory
        if not self._theory.shape.lookups:
            self._options["features"] = [feature.name for feature in self._theory.features]
        self._rules = KnowledgeBase(self._read(reference, reference.program))
        if not (itself := diff(self._rules, self._rules, limit=1)).equivalent:
            raise OptionError(
                f"nothing can be proved about {predicate} in the reference, so grade it by goals. "
                f"{' '.join(itself.notes[:1])}",
                exercise.location,
            )

    def _read(self, runner: Runner, program: Program) -> LoadedProgram:
        return LoadedProgram(program.source, program, checked(self._options), runner.runtime)

    def mistake_in(self, runner: Runner) -> Mistake | None:
        try:
            return self._mistake_in(runner)
        except SetupError:
            raise
        except KBEngineError as error:
            return Mistake(self._exercise.text, str(error))

    def _mistake_in(self, runner: Runner) -> Mistake | None:
        if self._predicate not in runner.program.predicates:
            raise RulesError(f"It does not define {self._predicate}.")
        # What a submission declares of its domain has no say in what must be proved.
        kept = [each for each in runner.program.annotations if not isinstance(each, TreeHelpers)]
        program = replace(
            runner.program, axes=(), features=None, texts=(), reading={}, annotations=kept
        )
        rules = KnowledgeBase(self._read(runner, program))
        found = diff(rules, self._rules, limit=1)
        for instance in self._examples(rules) if found.witness is None else [found.witness]:
            if mistake := self._mistake_at(instance, runner, rules):
                return mistake
        if not found.equivalent:
            raise RulesError(_doubt(found))
        return None

    def _examples(self, rules: KnowledgeBase) -> list[Instance]:
        def search(gate: Gate) -> Iterator[Instance]:
            reasoner = gate.reasoner()
            for decisions in gate.lists:
                for rule in range(1, len(decisions.outcomes)):
                    reasoner.renew()
                    if block := reasoner.witness(sets.fires(decisions, rule)):
                        yield gate.study.space.instance(block.example())

        study = Study.of([rules, self._rules], None, DEFAULTS)
        every = proved(study, lambda gate: list(search(gate)))
        return list({tuple(each.items()): each for each in every}.values())

    def _mistake_at(
        self, instance: Instance, runner: Runner, rules: KnowledgeBase
    ) -> Mistake | None:
        shape = self._theory.shape
        if shape.lookups or shape.prints:
            wanted, came = (each.explain(instance).outcome for each in (self._rules, rules))
            if repr(wanted) == repr(came):
                return None
            said = [() if each is None else (write_term(each),) for each in (wanted, came)]
            right, wrong = (each[0] if each else "no outcome" for each in said)
            problem = f"It gives {wrong}, not {right}, where {assignments(instance)}."
            return Mistake(self._exercise.text, problem, said[0], said[1])
        values = (instance.get(feature.name) for feature in self._theory.features)
        inputs: list[Term] = [0 if value is None else value for value in values]
        outcome = [Var("Outcome")] if shape.outcome is OutcomeIn.LAST_ARGUMENT else []
        goal = make("once", make(self._predicate.name, *inputs, *outcome))
        probe = replace(self._exercise, goal=goal, text=write_term(goal))
        try:
            expected = ReferenceAnswers(self._reference, probe, DEFAULTS)
        except (LimitError, RulesError, SandboxError):
            return None
        return expected.mistake_in(runner)


def _doubt(found: Diff) -> str:
    if found.witness is not None:
        return f"It gives another outcome where {assignments(found.witness)}."
    return " ".join(["It cannot be proved equivalent.", *found.notes[:1]])


def implied_exercises(reference: Runner) -> Iterator[Exercise]:
    """With no goals: all the answers of a finite relation, or else a proof for each decision."""
    program = reference.program
    loaded, location = (
        LoadedProgram(program.source, program, DEFAULTS, reference.runtime),
        program.at(0),
    )
    predicates, has_outcome = _decisions(loaded)
    if not predicates:
        raise OptionError(f"it is no theory, so say what to ask with {option('goals')}.", location)
    for predicate in predicates:
        goal = make(predicate.name, *(Var(f"X{n + 1}") for n in range(predicate.arity)))
        if not has_outcome or not _is_relation(reference, goal):
            goal = make("equivalent", make("/", *predicate))
        yield Exercise(goal, write_term(goal), location)


def _decisions(loaded: LoadedProgram) -> tuple[Sequence[Indicator], bool]:
    """The predicates that decide, and whether the outcome is the last argument."""
    try:
        shape = loaded.evaluator().theory.shape
    except Unrelated as separate:
        return separate.predicates, False
    except RulesError:
        return (), False
    predicates = shape.predicates if loaded.has_decision() else ()
    return predicates, shape.outcome is OutcomeIn.LAST_ARGUMENT


def _is_relation(reference: Runner, goal: Term) -> bool:
    """Whether its answers can be listed, and an input has several. A proof sees only the first."""
    found = reference.answers(goal, reference.runtime)
    rows = [tuple(answer.values()) for answer in found.answers.values()]
    is_listed = not found.stopped_by and not variables(tuple(rows))
    return is_listed and len({row[:-1] for row in rows}) < len(rows)
