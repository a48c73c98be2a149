"""A file of goals, and what its directives set up for them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from kbengine.data.declarations import domain_file
from kbengine.engine.keywords import keywords
from kbengine.engine.snapshot import Layer
from kbengine.engine.state import State
from kbengine.errors import Location, RulesError, SandboxError
from kbengine.files import PathLike, read_rules_file, read_text
from kbengine.knowledge.parsing import parse
from kbengine.options import DEFAULTS, AttachOptions, checked
from kbengine.program import flow
from kbengine.program.consulting import consult
from kbengine.program.modules import named
from kbengine.program.program import Clause, Program
from kbengine.program.running import Loading
from kbengine.program.versions import Version
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.built_ins import homes_of
from kbengine.syntax.declarations import obey, operators_after
from kbengine.syntax.operators import Operators
from kbengine.syntax.reader import Reader, Sentence
from kbengine.syntax.terms import Compound, Indicator, String, Term, Var, indicator, is_a, make
from kbengine.syntax.writer import write_term
from kbengine.testing.suite import as_text

_DIRECTIVES = (
    "part(Name, Points), part(Name, Points, hidden), forbid([Name/Arity]), tests(File), "
    "include(File), load(File), attach(File, Options) and theory(Name, Predicate/Arity)"
)
_BEGINS_TESTS = re.compile(r"^\s*:-\s*begin_tests\(", re.MULTILINE)
_SYNTAX = {("!", 0), (";", 2), ("->", 2), ("*->", 2)}


@dataclass(frozen=True)
class Part:
    name: str
    points: float
    is_hidden: bool
    location: Location


@dataclass(frozen=True)
class Exercise:
    goal: Term
    text: str
    location: Location
    hint: str | None = None
    part: Part | None = None
    suite: Path | None = None
    """If given, it stands for all the tests of this plunit file."""

    @property
    def called(self) -> Term:
        """The goal that it puts to a submission."""
        if predicate := self.theory:
            return make(predicate.name, *[Var("_")] * predicate.arity)
        return self.goal.args[1] if is_a(self.goal, "for_all", 2) else self.goal

    @property
    def theory(self) -> Indicator | None:
        """The predicate of ``equivalent(Name/Arity)``, which asks for a proof."""
        return named(self.goal.args[0]) if is_a(self.goal, "equivalent", 1) else None


@dataclass
class GoalFile:
    exercises: list[Exercise] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    forbidden: list[Indicator] = field(default_factory=list)
    given: Program = field(default_factory=lambda: Program("goals", ()))
    """Clauses that every file gets, in place of its own for the same predicates."""
    layers: dict[str, Layer] = field(default_factory=dict)
    theories: dict[str, Indicator] = field(default_factory=dict)
    """The names under which goals see predicates of the graded file as knowledge bases."""
    files: list[Path] = field(default_factory=list)
    needs_dynamic: bool = False
    """Whether a submission must declare what it asserts and retracts, as the reference does."""
    state: State = field(default_factory=lambda: State({}, None, DEFAULTS))

    @property
    def needs_engine(self) -> bool:
        return bool(self.layers or self.theories or self.state.table is not None)

    def theories_in(self, exercise: Exercise) -> list[Indicator]:
        """The submission's predicates that the goal asks about as theories."""
        if exercise.theory or not self.theories:
            return [exercise.theory] if exercise.theory else []
        names = flow.names_used(self.given, [Clause("goal", exercise.goal, 0)])
        is_any = not names.isdisjoint(("kb", "theory"))  # which go through them all
        return [predicate for name, predicate in self.theories.items() if is_any or name in names]

    def add(self, exercise: Exercise) -> None:
        self.exercises.append(replace(exercise, part=self.parts[-1] if self.parts else None))


def read_goal_file(path: PathLike, declarations: Sequence[Term], runtime: Runtime) -> GoalFile:
    """Goals are read under the reference's declarations."""
    text, goal_file = read_text(path, RulesError), GoalFile(files=[Path(path)])
    if _BEGINS_TESTS.search(text):
        goal_file.add(Exercise("true", "", Location(str(path)), suite=Path(path)))
        return goal_file
    lines, operators = text.split("\n"), operators_after(declarations, is_strict=True)
    for sentence in Reader(text, str(path), operators):
        location = Location(str(path), sentence.line)
        if is_a(sentence.term, ":-", 1):
            if not _marks(goal_file, sentence.term.args[0], location, operators):
                _set_up(goal_file, sentence.term.args[0], Path(path).parent, location, runtime)
            for declaration, _ in goal_file.given.declarations:
                obey(declaration, operators)
        else:
            goal_file.add(_exercise(sentence, lines, location))
    if not goal_file.exercises:
        raise RulesError("it holds no goal. End each with a full stop.", Location(str(path)))
    return goal_file


def _exercise(sentence: Sentence, lines: Sequence[str], location: Location) -> Exercise:
    goal, text = sentence.term, sentence.text.removesuffix(".")
    if is_a(goal, "?-", 1):
        goal, text = goal.args[0], text.removeprefix("?-")
    if indicator(goal) in (None, (":-", 2), ("-->", 2)):
        raise RulesError("this is no goal. Put clauses in a file, and include it.", location)
    above = takewhile(lambda line: line.startswith("%"), reversed(lines[: sentence.line - 1]))
    hint = " ".join(line.lstrip("%").strip() for line in reversed(list(above)))
    return Exercise(
        goal, " ".join(map(str.strip, text.split("\n"))).strip(), location, hint or None
    )


def _marks(goal_file: GoalFile, directive: Term, location: Location, operators: Operators) -> bool:
    """Obeys a directive on how goals are marked, and says whether it is one."""
    match directive:
        case Compound("part", (name, int() | float() as points, *how)) if how in ([], ["hidden"]):
            title = as_text(name)
            if not 0 <= points < math.inf or any(each.name == title for each in goal_file.parts):
                raise RulesError("a part needs a name of its own, and 0 points or more.", location)
            goal_file.parts.append(Part(title, points, bool(how), location))
        case Compound("forbid", (listed,)):
            for each in listed if isinstance(listed, tuple) else (listed,):
                predicate = named(each)
                is_known = predicate in _SYNTAX or predicate in goal_file.given.predicates
                if not predicate or not (is_known or homes_of(predicate)):
                    raise RulesError(
                        f"{write_term(each, operators)} is no built-in, library or included "
                        "predicate. Write Name/Arity, as in reverse/2, (is)/2 or (!)/0.",
                        location,
                    )
                goal_file.forbidden.append(predicate)
        case _:
            return False
    return True


def _set_up(
    goal_file: GoalFile, directive: Term, folder: Path, location: Location, runtime: Runtime
) -> None:
    def file(name: object, ending: str = ".pl") -> Path:
        path = folder / (str(name) if Path(str(name)).suffix else f"{name}{ending}")
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            raise SandboxError(f"{name} is outside the folder of the goals. Move it in.", location)
        goal_file.files.append(path)
        return path

    if isinstance(directive, Compound) and directive.args and isinstance(directive.args[0], String):
        directive = make(directive.name, directive.args[0].text, *directive.args[1:])
    match directive:
        case Compound("include", (str(name),)):
            path = file(name)
            text, loading = (
                read_text(path, RulesError),
                Loading(runtime.run, lambda: goal_file.given),
            )
            more = consult(text, str(path), path=path, loading=loading, is_strict=True)
            goal_file.given = goal_file.given.followed_by(more)
        case Compound("tests", (str(name),)):
            goal_file.add(Exercise("true", "", location, suite=file(name, ".plt")))
        case Compound("load", (str(name),)):
            path = file(name)
            program = parse(read_rules_file(path), str(path), None, DEFAULTS, path=path)
            goal_file.layers[path.stem] = Layer(Version.of(program), DEFAULTS)
        case Compound("attach", (str(name), tuple(listed))):
            given = keywords(listed, AttachOptions)
            if domain_file(given.get("domain")):
                given["domain"] = file(given["domain"])
            options = checked(given)
            goal_file.state = State.attached(file(name), options)
        case Compound("theory", (str(name), which)) if predicate := named(which):
            goal_file.theories[name] = predicate
        case _:
            raise RulesError(f"a file of goals can have the directives {_DIRECTIVES}.", location)
