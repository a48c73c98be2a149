"""Runs clauses on unknown features, to learn under which condition each solution is found.

Running a goal gives its ``solutions``. Those that exclude each other, and differ only in a number,
are joined into one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import TypeAlias, cast

from kbengine import recursion
from kbengine.geometry.condition import ALWAYS, NEVER, Condition
from kbengine.program import goals
from kbengine.program.annotations import TreeHelpers
from kbengine.program.constants import typed
from kbengine.program.program import Program
from kbengine.program.tree_clauses import leaves_in, tree_in
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    is_a,
    make,
    substitute,
    variables,
)
from kbengine.theory.theory import Theory
from kbengine.translation import lists
from kbengine.translation.arithmetic import COMPUTED, NotBoxes, input_term, is_number
from kbengine.translation.built_ins import (
    UNSETTLED,
    Bindings,
    BuiltIns,
    Raised,
    Solutions,
    resolved,
)
from kbengine.translation.points import are_exclusive
from kbengine.translation.solutions import (
    Step,
    committed,
    covered,
    errors_among,
    first_only,
    in_place_of,
    is_error,
    reached,
    without_errors,
)

_MOST_STEPS = 200_000
_STEPS_A_LEAF = 40
_DEEPEST_RECURSION = 200
_DEEPEST_ON_A_FORMULA = 32
"""With no list to go through. Such a formula, ``N-1-1-1``, costs more to solve at each level."""
_VALUES = Var("$values")


Steps: TypeAlias = recursion.Recursive[list[Step]]
_Answers: TypeAlias = list[tuple[Condition, tuple[Term, ...]]]
_Known: TypeAlias = Sequence[tuple[Condition, tuple[Term, ...] | Raised]]


def _settled(variable: Var, bindings: Bindings) -> Term:
    try:
        return resolved(variable, bindings)
    except NotBoxes:
        return UNSETTLED


def _deepest(goal: Term) -> int:
    kinds = set(map(type, arguments(goal)))
    return _DEEPEST_ON_A_FORMULA if Compound in kinds and tuple not in kinds else _DEEPEST_RECURSION


class Unfolder:
    def __init__(
        self, program: Program, texts: Container[int] = (), changing: Container[object] = ()
    ) -> None:
        """``texts`` are the features declared as text. ``changing`` predicates are not unfolded."""
        self.built_ins, self._changing = BuiltIns(texts), changing
        self.line = 0
        """Of the goal tried last."""
        self._predicates = {**dict.fromkeys(program.declared("dynamic"), ()), **program.predicates}
        self._trees = {p for each in program.annotated(TreeHelpers) for p in each.predicates}
        """The helpers of an ensemble that have not been unfolded yet."""
        self._tabled = program.declared("table")
        # The flag unknown bears only on undefined goals, which are left to Prolog as it is.
        self._flags = sorted(program.flags.keys() - {"unknown"})
        self._answers: dict[tuple[Hashable, bool, bool], _Known] = {}
        self._joins, self._is_counting = True, False
        self._serials = count(1_000_000_000)
        self._active: Counter[Term | Indicator] = Counter()
        self._steps_left = 0

    @staticmethod
    def of(theory: Theory) -> Unfolder:
        texts = {number for number, feature in enumerate(theory.features) if feature.is_text}
        return Unfolder(theory.rewritten, texts, theory.changing)

    def run(
        self, body: Term, starts: Solutions, *, joins: bool = True, most: int = _MOST_STEPS
    ) -> list[Step]:
        """Raises NotBoxes if the body does something that only Prolog can answer.

        Without ``joins``, choices among numbers are multiplied out.
        """
        if self._flags:
            raise NotBoxes(f"runs under the flag {self._flags[0]}")
        self._active.clear()
        self._steps_left, self._joins, self._is_counting = most, joins, False
        return self.resume(body, [Step(*start) for start in starts])

    def resume(self, body: Term, steps: list[Step]) -> list[Step]:
        """Goes on from where a run ended, within what is left of its steps."""
        return recursion.run(self._continue(body, steps))

    def _conjunction(self, body: Term, bindings: Bindings) -> Steps:
        return self._continue(body, [Step(ALWAYS, bindings)])

    def _continue(self, body: Term, steps: list[Step]) -> Steps:
        for goal in goals.conjuncts(body):
            self.line = goals.line_of(goal) or self.line
            earlier, steps = steps, []
            for step in earlier:
                if step.bindings is None or is_error(step):
                    steps.append(step)
                    continue
                more = self._built_in(goal, step.bindings)
                if more is None:
                    more = yield self._compound(goal, step.bindings)
                if len(more) > 1 and not goals.is_choice(goal):
                    more = self._as_one(more, step.bindings)
                self._extend(steps, step.condition, more)
                self._steps_left -= 1 + len(more)
                if self._steps_left < 0:
                    raise NotBoxes(f"takes more than {_MOST_STEPS:,} steps to unfold")
        return steps

    def _extend(self, steps: list[Step], given: Condition, more: Sequence[Step]) -> None:
        """Adds steps under a condition.

        Neighbours that bind alike become one, so that ``;`` stays cheap, unless each must count.
        """
        for condition, bindings in more:
            if (condition := given & condition) is NEVER:
                continue
            start, step = len(steps) - 1, Step(condition, bindings)
            while bindings is not None and start > 0 and is_error(steps[start]):
                start -= 1
            is_alike = steps and steps[start].bindings is bindings
            if is_alike and not (self._is_counting or is_error(step)):
                either = Step(steps[start].condition | condition, bindings)
                steps[start:] = in_place_of(steps[start:], either)
            else:
                steps.append(step)

    def _built_in(self, goal: Term, bindings: Bindings) -> list[Step] | None:
        if goal == "!":
            return [Step(ALWAYS, bindings), Step(ALWAYS, None)]
        if indicator(goal) in self._predicates:
            return None
        solutions = self.built_ins.solve(goal, bindings)
        return None if solutions is None else [Step(*solution) for solution in solutions]

    def _compound(self, goal: Term, bindings: Bindings) -> Steps:
        if indicator(goal) in self._predicates:
            return (yield from self._call(goal, bindings))
        match goal:
            case Compound(";", _) | Compound("->", _) if goals.is_choice(goal):
                return (yield from self._choice(goal, bindings))
            case Compound("\\+", (inner,)):
                firsts, none = first_only((yield self._conjunction(inner, bindings)))
                return [*errors_among(firsts), Step(none, bindings)]
            case Compound("once", (inner,)):
                firsts, _ = first_only((yield self._conjunction(inner, bindings)))
                return [Step(*first) for first in firsts]
            case Compound("memberchk", (_, _) as args):
                members = self.built_ins.solve(make("member", *args), bindings) or ()
                return [Step(*first) for first in first_only([Step(*m) for m in members])[0]]
            case Compound("forall", (each, test)):
                exception = make(",", make("call", each), make("\\+", test))
                return (yield from self._compound(make("\\+", exception), bindings))
            case Var():
                return (yield from self._compound(make("call", goal), bindings))
            case Compound("call", (inner, *extra)):
                if extra or isinstance(inner, Var):
                    inner = lists.called(resolved(inner, bindings), extra, self._renamed)
                return [Step(*s) for s in reached((yield self._conjunction(inner, bindings)))]
            case Compound("maplist", (_, _, *_)) | Compound("foldl", (_, _, _, _, *_)):
                fresh = partial(next, map(partial(Var, "_"), self._serials))
                whole = cast(Compound, resolved(goal, bindings))
                return (yield from self._conjunction(lists.unrolled(whole, fresh), bindings))
            case Compound("findall" | "aggregate_all" | "include" | "exclude", (_, _, _)):
                errors: list[Step] = []
                solutions = yield from self._gather(goal, bindings, errors)
                return [*errors, *(Step(*solution) for solution in solutions)]
        raise NotBoxes(f"calls {indicator(goal) or 'a goal that is not written out'}")

    def _gather(
        self, goal: Compound, bindings: Bindings, errors: list[Step]
    ) -> recursion.Recursive[Solutions]:
        """It adds to the ``errors``, all of which come before its solution."""
        first, second, result = goal.args
        built_ins = self.built_ins
        match goal.name, resolved(first, bindings):
            case "include" | "exclude", closure:
                keeps = goal.name == "include"
                items = yield from self._sifted(closure, second, bindings, keeps, errors)
            case ("findall", template) | ("aggregate_all", Compound("bag", (template,))):
                items = yield from self._found(template, second, bindings, errors)
            case "aggregate_all", "count":
                items = yield from self._found(1, second, bindings, errors)
                return built_ins.add_up(result, items, bindings)
            case "aggregate_all", Compound("sum", (template,)):
                items = yield from self._found(template, second, bindings, errors)
                return built_ins.add_up(result, items, bindings)
            case _:
                raise NotBoxes("uses an aggregate other than count, sum or bag")
        return built_ins.unify(result, built_ins.lists.of(items), bindings)

    def _found(
        self, template: Term, goal: Term, bindings: Bindings, errors: list[Step]
    ) -> recursion.Recursive[lists.Items]:
        was_counting, self._is_counting = self._is_counting, True
        steps = yield self._conjunction(goal, bindings)
        self._is_counting = was_counting
        errors += errors_among(reached(steps))
        return [(c, self._renamed(resolved(template, bound))) for c, bound in committed(steps)]

    def _sifted(
        self, closure: Term, items: Term, bindings: Bindings, keeps: bool, errors: list[Step]
    ) -> recursion.Recursive[lists.Items]:
        kept = []
        for guard, item in self.built_ins.items(items, bindings):
            if variables((item, () if is_a(closure, ">>", 2) else closure)):
                raise NotBoxes("filters a list with a goal that may bind variables")
            firsts, none = first_only((yield self._compound(make("call", closure, item), bindings)))
            self._extend(errors, guard, errors_among(firsts))
            kept.append((guard & (~none if keeps else none), item))
        return kept

    def _choice(self, goal: Term, bindings: Bindings) -> Steps:
        steps: list[Step] = []
        untaken, arms = ALWAYS, goals.branches(goal)
        is_exclusive = all(guard is not None for guard, _ in arms[:-1])
        is_total = arms[-1][0] is None
        for guard, body in arms:
            entries, none = [(ALWAYS, bindings)], ALWAYS
            if guard is not None:
                entries, none = first_only((yield self._conjunction(guard, bindings)))
            for condition, bound in entries:
                if isinstance(bound, Raised):
                    self._extend(steps, untaken, [Step(condition, bound)])
                elif (given := untaken & condition) is not NEVER:
                    self._extend(steps, given, more := (yield self._conjunction(body, bound)))
                    is_exclusive &= len(more := without_errors(more)) < 2
                    is_total &= any(step.condition is ALWAYS for step in more)
            untaken &= none
        return self._as_one(steps, bindings, is_exclusive, is_total)

    def _as_one(
        self,
        steps: list[Step],
        before: Bindings,
        is_exclusive: bool = False,
        is_total: bool = False,
    ) -> list[Step]:
        """A goal's solutions, joined if they can be."""
        plain = without_errors(steps)
        solutions = [(condition, bound) for condition, bound in plain if bound is not None]
        if not self._joins or len(solutions) < max(2, len(plain)):
            return steps
        if any(is_a(t, goals.RULE_MARK, 1) for v, t in solutions[0][1].items() if v not in before):
            return steps  # each is a rule of its own
        changed = list({v: None for _, bound in solutions for v in bound if v not in before})
        answers = [(c, tuple(_settled(v, bound) for v in changed)) for c, bound in solutions]
        cover = (lambda: ALWAYS) if is_total else partial(covered, steps)
        if joined := self._joined(answers, cover, is_exclusive, may_unsettle=True):
            bound = {**before, **dict(zip(changed, joined[1], strict=True))}
            return in_place_of(steps, Step(joined[0], bound))
        return steps

    def _joined(
        self,
        answers: _Answers,
        cover: Callable[[], Condition],
        is_exclusive: bool = False,
        may_unsettle: bool = False,
    ) -> tuple[Condition, tuple[Term, ...]] | None:
        """One answer for them all, if they differ in numbers and no two are given together."""
        conditions, rows = zip(*answers, strict=True)
        places = list(zip(*rows, strict=True))
        varying = [values for values in places if any(v != values[0] for v in values)]
        if is_exclusive and not varying:  # such as two leaves of a tree that are worth the same
            varying = [values for values in places if is_number(values[0])]
        numeric = [all(map(is_number, values)) for values in varying]
        if not (any(numeric) and (may_unsettle or all(numeric))):
            return None
        if not (is_exclusive or are_exclusive(conditions)):
            return None
        union, chosen = cover(), {}
        for values, are_numbers in zip(varying, numeric, strict=True):
            arms = list(zip(conditions, values, strict=True))
            chosen[id(values)] = (
                self.built_ins.points.chosen(arms, union) if are_numbers else UNSETTLED
            )
        joined = tuple(chosen.get(id(values), values[0]) for values in places)
        return None if None in joined else (union, cast("tuple[Term, ...]", joined))

    def _call(self, goal: Term, bindings: Bindings) -> Steps:
        """A helper is unfolded once for each pattern of arguments, and its conditions shared."""
        goal = resolved(goal, bindings)
        unknowns = variables(goal)
        slots = {unknown: Var("$", place) for place, unknown in enumerate(unknowns)}
        pattern = substitute(goal, slots.__getitem__)
        if (key := (typed(pattern), self._joins, self._is_counting)) not in self._answers:
            self._answers[key] = yield self._answer(pattern, tuple(slots.values()))
        steps = []
        for condition, values in self._answers[key]:
            if isinstance(values, Raised):
                steps.append(Step(condition, values))
                continue
            found = zip(unknowns, arguments(self._renamed(values)), strict=True)
            steps.append(Step(condition, {**bindings, **dict(found)} if unknowns else bindings))
        return steps

    def _answer(self, goal: Term, unknowns: tuple[Var, ...]) -> recursion.Recursive[_Known]:
        called = indicator(goal)
        assert called is not None
        if self._active[goal] or self._active[called] > _deepest(goal):
            raise NotBoxes(f"recurses through {called}")
        if called in self._changing:
            raise NotBoxes(f"calls {called}, which the program asserts or retracts")
        if called in self._tabled and (unknowns or self._is_counting):
            raise NotBoxes(f"takes answers from the tabled {called}")
        if self._joins and (known := (yield from self._from_tree(goal, unknowns))):
            return known
        self._active.update([goal, called])
        if called in self._trees:  # its steps grow only with its size, so it brings its own
            self._steps_left += _STEPS_A_LEAF * leaves_in(self._predicates[called][0])
            self._trees.remove(called)
        steps: list[Step] = []
        for clause in self._predicates[called]:
            head, body = arguments(self._renamed((clause.head, clause.body)))
            for condition, bindings in self.built_ins.unify(goal, head, {}):
                self._extend(steps, condition, (yield self._conjunction(body, bindings)))
        self._active.subtract([goal, called])
        # Answers with equal values are given one object for their bindings, and so become one.
        merged: list[Step] = []
        last: Bindings = {}
        for condition, bindings in reached(steps):
            if not isinstance(bindings, Raised):
                values = resolved(unknowns, bindings)
                if not last or typed(values) != typed(last[_VALUES]):
                    last = {_VALUES: values}
                bindings = last
            self._extend(merged, ALWAYS, [Step(condition, bindings)])
        answers = [(condition, arguments(bound[_VALUES])) for condition, bound in committed(merged)]
        if self._joins and len(answers) > 1:
            if joined := self._joined(answers, partial(covered, steps)):
                merged = in_place_of(merged, Step(joined[0], {_VALUES: joined[1]}))
        return [
            (c, b if isinstance(b, Raised) else arguments(b[_VALUES])) for c, b in reached(merged)
        ]

    def _from_tree(self, goal: Term, unknowns: tuple[Var, ...]) -> recursion.Recursive[_Known]:
        """The answer of a model's tree, from what its reader knows. For any other helper, none."""
        clauses = self._predicates[cast(Indicator, indicator(goal))]
        if len(clauses) != 1 or not (tree := tree_in(clauses[0])):
            return []
        if arguments(goal) != (*map(input_term, tree.features), *unknowns):
            return []
        passed = zip(arguments(clauses[0].head), arguments(goal), strict=True)
        bindings = cast(Bindings, dict(passed))
        for test in tree.tests():
            left = self._steps_left
            yield self._conjunction(test, bindings)
            self._steps_left = left
        points = self.built_ins.points
        return [(ALWAYS, tuple(make(COMPUTED, points.term_for(pick)) for pick in tree.picks()))]

    def _renamed(self, term: Term) -> Term:
        fresh: Mapping[Var, Var] = {v: Var(v.name, next(self._serials)) for v in variables(term)}
        return substitute(term, fresh.__getitem__) if fresh else term
