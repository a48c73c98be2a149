"""Finds the one reading of a program, from its clauses and from what the user has said."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from kbengine import limits
from kbengine.errors import OptionError, RulesError
from kbengine.faces import offers, option
from kbengine.program import flow, names
from kbengine.program.annotations import TestedFeaturesOnly
from kbengine.program.names import Feature
from kbengine.program.program import Program
from kbengine.recognition import classes, idioms, lists
from kbengine.recognition.assumptions import (
    Assumption,
    Classes,
    OneValue,
    Open,
    Ranges,
    Samples,
    SeveralValues,
)
from kbengine.recognition.reading import Reading
from kbengine.recognition.shape import (
    Named,
    OutcomeIn,
    Shape,
    find_shape,
    own_clauses,
    with_lookups,
)
from kbengine.recognition.shapes import (
    checklists,
    findings,
    interactive,
    namesakes,
    places,
    records,
)
from kbengine.recognition.shapes.dialogues import Play
from kbengine.recognition.shapes.lookups import Recast, looked_up
from kbengine.syntax.terms import Indicator, Term, Var, arguments, indicator, is_a


def recognise(
    program: Program,
    columns: Sequence[str] | None = None,
    *,
    declared: Sequence[str] = (),
    predicate: str | None = None,
    outcome: int | None = None,
    feature_names: Sequence[str] | None = None,
    otherwise: Term | None = None,
    play: Play | None = None,
) -> Reading:
    """``declared`` are names that are known to be features, though no column has them.

    ``outcome`` is the number of an argument. ``play`` runs dialogues, to find the questions.
    """
    if outcome is None and isinstance(stated := program.reading.get("outcome"), int):
        outcome = stated
    own = (*(axis.name for axis in program.axes), *program.texts)
    named = Named(columns, (*own, *declared), feature_names)
    draft = _Draft(program, predicate or str(program.reading.get("predicate", "")), named)
    if program.decision:
        written, shape = program, Shape((program.decision,), OutcomeIn.LAST_ARGUMENT)
    else:
        draft.put_plainly()
        written = draft.program
        if outcome is not None:
            draft.put_outcome_last(outcome)
        draft.give_consultation_an_id(play)
        shape = draft.shape(has_outcome=outcome is not None)
        shape = draft.split_lookups(shape, records.recast)
        shape = draft.split_lookups(shape, partial(findings.recast, play=play))
    return draft.reading(written, shape, otherwise)


@dataclass
class _Draft:
    """A reading in the making. A step does nothing to a program that lacks its form."""

    program: Program
    predicate: str
    """The one that is chosen, if any, as ``program`` now has it."""
    named: Named
    made: dict[Indicator, Feature] = field(default_factory=dict)
    """What each new lookup stands for."""
    assumptions: list[Assumption] = field(default_factory=list)
    decision: Indicator | None = None
    """The user's predicate, once another has taken its place."""
    moved: places.Places | None = None
    depends_on_columns: bool = False

    def put_plainly(self) -> None:
        """With no helpers that only print, no inputs that are read, and no column a built-in."""
        self.program, self.predicate = interactive.with_arguments_for_reads(
            idioms.with_printers_inlined(self.program), self.predicate
        )
        if renamed := namesakes.recast(self.program, self.predicate, self.named):
            self.program, self.depends_on_columns = renamed.program, True
            self.made |= renamed.features

    def put_outcome_last(self, number: int) -> None:
        self.depends_on_columns = True
        chosen = places.chosen(self.program, self.predicate, number, self.named)
        if not chosen.are_usual:
            self.program, reordered = places.recast(self.program, chosen)
            self.moved, self.decision, self.predicate = chosen, chosen.predicate, str(reordered)

    def give_consultation_an_id(self, play: Play | None) -> None:
        if found := checklists.recast(self.program, self.predicate, self.named, play):
            self.decision, self.predicate = self.decision or found.consultation, str(found.decision)
            stated = {**self.program.reading, "predicate": self.predicate}
            self.program = replace(found.program, reading=stated)
            self.made |= found.features
            self.depends_on_columns |= found.depends_on_columns

    def shape(self, *, has_outcome: bool) -> Shape:
        shape = find_shape(self.program, self.predicate, self.named, has_outcome)
        if not has_outcome and shape.outcome is OutcomeIn.LAST_ARGUMENT:
            places.refuse_several_results(self.program, shape.predicates[0], self.named)
        return shape

    def split_lookups(self, shape: Shape, recast: Callable[..., Recast | None]) -> Shape:
        """The recast counts only if it leaves an id that is merely looked up."""
        if shape.inputs == 1 and (found := recast(self.program, shape, self.named, self.made)):
            self.depends_on_columns |= found.depends_on_columns
            if (split := with_lookups(found.program, shape, self.named)).lookups:
                self.assumptions += found.assumptions
                if found.features:
                    self.program, shape = found.program, split
                    self.made |= found.features
        return shape

    def reading(self, written: Program, shape: Shape, otherwise: Term | None) -> Reading:
        """Names the features, and lists all that is assumed."""
        program, named = self.program, self.named
        has_given_names = named.given is not None or program.features is not None
        if not has_given_names:
            classes.refuse_unrelated(program, shape)
        limits.FEATURES.check(len(shape.lookups) or shape.inputs, program.at(0))
        features = _features(program, shape, self.made)
        if self.moved and self.moved.inputs and not shape.lookups:
            features = self.moved.renumbered(features)
        assumptions = (
            *self.assumptions,
            *_of_clauses(written, program, shape, features),
            *_of_lookups(written, program, shape, features, named),
        )
        if self.depends_on_columns or any(isinstance(a, SeveralValues) for a in assumptions):
            shape = replace(shape, depends_on_columns=True)
        return Reading(
            written,
            (self.decision,) if self.decision else shape.predicates,
            program,
            shape,
            _renamed(features, named.given, program, shape),
            program.reading.get("otherwise") if otherwise is None else otherwise,
            assumptions,
            has_given_names,
            self.moved,
        )


def _features(
    program: Program, shape: Shape, made: Mapping[Indicator, Feature]
) -> tuple[Feature, ...]:
    clauses = program.clauses_of(shape.predicates)
    if shape.lookups:
        lines = {indicator(goal): c.line for c in reversed(program.clauses) for goal in c.calls}
        found = [made.get(p) or looked_up(p.name, p, lines[p]) for p in shape.lookups]
    elif program.features is not None:
        found = list(program.features)
        if len(found) != shape.inputs:
            problem = f"it names {len(found)} features, but the rules take {shape.inputs}."
            raise RulesError(problem, program.at(found[0].line if found else 0))
    else:
        heads = [[names.of_argument(a) for a in arguments(c.head)[: shape.inputs]] for c in clauses]
        found = []
        for place in range(shape.inputs):
            line = next((c.line for c, h in zip(clauses, heads, strict=True) if h[place]), 0)
            found.append(names.positional_feature(place, heads, line or clauses[0].line))
    for number in () if program.decision else lists.list_features(program, shape):
        found[number] = replace(found[number], is_list=True)
    return tuple(replace(f, is_text=True) if f.candidates(program.texts) else f for f in found)


def _renamed(
    features: tuple[Feature, ...], given: Sequence[str] | None, program: Program, shape: Shape
) -> tuple[Feature, ...]:
    if given is None:
        return features
    places = [feature.position for feature in features if feature.position is not None]
    if places and len(places) == len(features) and max(places) < len(given):
        # These are a model's columns, and the rules may show only some of them.
        may_omit = program.annotated(TestedFeaturesOnly) or len(places) <= max(places)
        if may_omit or len(places) == len(given):
            given = [given[place] for place in places]
    if len(given) != len(features):
        wanted = f"{option('features')} gives" if offers("features") else "there are"
        raise OptionError(
            f"{wanted} {len(given)} names, but the rules take {len(features)} features.",
            program.at(program.predicates[shape.predicates[0]][0].line),
        )
    return tuple(
        replace(feature, name=name, spellings=((name,),), position=None)
        for feature, name in zip(features, given, strict=True)
    )


def _of_clauses(
    written: Program, program: Program, shape: Shape, features: Sequence[Feature]
) -> Iterator[Assumption]:
    if len(shape.predicates) > 1:
        yield Classes(shape.predicates)
    if program.decision:
        return
    roots = program.clauses_of(shape.predicates)
    used = flow.names_used(program, roots) | {root.name for root in shape.predicates}
    if "between" in used:
        tests = (g for c in own_clauses(program, shape) for g in c.calls if is_a(g, "between", 3))
        if any(isinstance(goal.args[2], Var) for goal in tests):
            yield Ranges()
    given = {fact.predicate for feature in features for fact in feature.facts}
    for predicate, line in written.declarations_of("dynamic").items():
        if predicate.name in used and predicate not in given:
            yield Open(line, predicate)


def _of_lookups(
    written: Program, program: Program, shape: Shape, features: Sequence[Feature], named: Named
) -> Iterator[Assumption]:
    if not shape.lookups:
        return
    told = ((f, fact.predicate) for f in features for fact in f.facts if not fact.is_asked)
    samples = [(feature, each) for feature, each in told if each in written.predicates]
    sure = written.dynamic | {each for f, each in samples if named.has(f)}
    if predicates := tuple(dict.fromkeys(each for _, each in samples)):
        yield Samples(predicates, tuple(each for each in predicates if each not in sure))
    valued = {p: f for p, f in zip(shape.lookups, features, strict=True) if not f.is_flag}
    told_lookups = {p: f for p, f in valued.items() if not all(fact.is_asked for fact in f.facts)}
    undeclared = {p for p, f in told_lookups.items() if not named.has(f) and named.given is None}
    several = findings.several_valued(program, shape, undeclared)
    if single := tuple(f.name for lookup, f in valued.items() if lookup not in several):
        yield OneValue(single)
    yield from (SeveralValues(line, valued[lookup].name) for lookup, line in several.items())
