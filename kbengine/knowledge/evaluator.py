"""One theory with its two engines: the regions and SWI-Prolog."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from kbengine.data.lists import listed
from kbengine.errors import warn
from kbengine.faces import option
from kbengine.geometry.condition import inputs_in, outer_parts, picks_in, walk
from kbengine.geometry.forest import Forest, is_tree
from kbengine.geometry.matching import Matcher
from kbengine.geometry.values import LARGEST_EXACT_INTEGER, Cell, Integers, Rows, plain
from kbengine.knowledge.as_written import AsWritten, RunAnswer, RunFailure
from kbengine.knowledge.firings import Firings
from kbengine.options import EngineName, RegionMode
from kbengine.program import goals
from kbengine.program.annotations import TreeHelpers
from kbengine.program.constants import are_codes, typed
from kbengine.program.names import Feature
from kbengine.program.program import Clause
from kbengine.program.tree_clauses import leaves_in
from kbengine.runtime.failures import RowError
from kbengine.runtime.installation import prolog_available
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.unit import Unit
from kbengine.syntax.terms import Term, make
from kbengine.theory.theory import Theory, build_theory
from kbengine.translation import describe
from kbengine.translation.built_ins import Usage
from kbengine.translation.decisions import Obstacle
from kbengine.translation.outcomes import UNKNOWN, Formula, Outcome, outcome_of
from kbengine.translation.translate import translate

_CONFIRMED_ROWS = 256
_UNMATCHED = goals.RESERVED + "unmatched"


class Evaluator:
    """Its rows have their columns in the theory's own order."""

    def __init__(self, theory: Theory, runtime: Runtime) -> None:
        self.decisions = translate(theory)
        if (features := _with_codes(theory, self.decisions.usage)) != theory.features:
            theory = build_theory(replace(theory.reading, features=features))
            self.decisions = translate(theory)
        self.theory, self.runtime = theory, runtime
        unmatched = set(map(typed, self.decisions.unmatched))
        self._respelt = {
            (place, plain(value)): terms[0]
            for place, use in (self.decisions.usage if unmatched else {}).items()
            for value, terms in use.spellings.items()
            if typed(terms[0]) in unmatched
        }
        """Where Prolog matches by spelling, a cell is given as the rules spell it."""
        self._confirmed = False
        self._texts = [place for place, feature in enumerate(theory.features) if feature.is_text]
        self._lists = [place for place, feature in enumerate(theory.features) if feature.is_list]

    @cached_property
    def unit(self) -> Unit:
        program = self.theory.rewritten
        if unmatched := tuple(self.decisions.unmatched):
            fact = Clause(make(_UNMATCHED, unmatched), "true", 0)
            program = replace(program, clauses=[*program.clauses, fact])
        return self.runtime.decision(program)

    @cached_property
    def as_written(self) -> AsWritten:
        return AsWritten(self.theory.reading, self.decisions.usage, self.runtime)

    def run_as_written(self, rows: Rows, seconds: float) -> list[RunAnswer | RunFailure]:
        return self.as_written.run(self._cells(rows), self.unit, seconds)

    @cached_property
    def size(self) -> int:
        """Its rules and its scores' terms or, with trees, their leaves and the other terms."""
        program = self.theory.written
        helpers = {p for each in program.annotated(TreeHelpers) for p in each.predicates}
        leaves = sum(leaves_in(clause) for clause in program.clauses if clause.predicate in helpers)
        if leaves:
            return leaves + sum(not picks_in(term) for term in self.decisions.terms)
        return self.decisions.size + len(self.decisions.terms)

    def explains_locally(self, mode: RegionMode) -> bool:
        """Whether a row's region is a box round it, and not that of its rule."""
        is_score = mode == "sound" and self.decisions.terms and self.decisions.is_sure_if_complete
        return bool(is_score or self.forest)

    @cached_property
    def forest(self) -> Forest | None:
        """An ensemble's trees, if nothing else goes into its answers."""
        if not self.theory.written.annotated(TreeHelpers) or self.decisions.obstacles:
            return None
        quantities = self.decisions.quantities()
        trees = picks_in(*quantities)
        tests = (
            n for case in self.decisions.cases for n in walk(case.condition, set(), outer_parts)
        )
        is_all = not inputs_in(*quantities) and not any(test.sides for test in tests)
        return Forest(trees) if trees and is_all and all(map(is_tree, trees)) else None

    @cached_property
    def condition_count(self) -> int:
        """The tests in all the rules. A rule that is not boxes counts the goals that it calls."""
        decisions = self.decisions
        numeric = {feature for feature, usage in decisions.usage.items() if usage.numeric}
        return sum(
            sum(call != "!" for goal in rule.trail.goals() for call in goals.calls(goal))
            if rule.number in decisions.obstacles
            else describe.count_tests(decisions.stated[rule.number], numeric)
            for rule in self.theory.rules
        )

    def firings(self, rows: Rows, engine: EngineName) -> Firings:
        if engine == "numpy":
            self.decisions.require_boxes(option("engine", "numpy"))
        if engine == "prolog" or self.decisions.obstacles:
            return self._ask_prolog(rows)
        must_confirm = engine == "auto" and not self._confirmed and len(rows) and can_confirm()
        if must_confirm:
            self.runtime.session.start()
        firings = self._match_regions(rows)
        if must_confirm and not self._confirm(rows, firings):
            return self._ask_prolog(rows)
        computed = firings.computed
        if computed is None or not (np.abs(computed) >= LARGEST_EXACT_INTEGER).any():
            return firings
        # Prolog's integers stay exact where floats round, and it raises where they overflow.
        if engine == "auto" and can_confirm():
            return self._ask_prolog(rows)
        if (overflowed := np.isinf(computed)).any():
            row = int(overflowed.argmax())
            line = self.theory.rules[firings.fired[row] - 1].line
            raise RowError("A result is too large for a float.", self.theory.written.at(line), row)
        return firings

    def quick_firings(self, rows: Rows) -> Firings:
        """By the quickest engine that can answer, without the confirmation that ``auto`` makes."""
        return self._ask_prolog(rows) if self.decisions.obstacles else self._match_regions(rows)

    def decide(self, cells: Sequence[Cell]) -> tuple[int, Outcome]:
        """The rule that fires on one instance, and its outcome, from Prolog."""
        row = self.for_prolog(cells)
        [rule], [outcome] = self.runtime.session.fire(self.unit, [row], self.runtime.time_limit)
        return rule, outcome_of(outcome)

    def stating(self, rows: Rows) -> Iterator[tuple[int, Integers]]:
        """Rule numbers, each with rows on which its own conditions hold."""
        if not self.decisions.obstacles:
            yield from self.decisions.stating(rows)
            return
        holding = self.runtime.session.holding(
            self.unit, self._cells(rows), self.runtime.time_limit
        )
        found: dict[int, list[int]] = {}
        for row, rules in enumerate(holding):
            for rule in set(rules):
                found.setdefault(rule, []).append(row)
        yield from ((rule, np.array(held, dtype=np.intp)) for rule, held in found.items())

    def take_as_confirmed(self) -> None:
        """The regions have been held against the model itself, so Prolog need not be asked."""
        self._confirmed = True

    def overrule(self, where: str) -> None:
        """Prolog has disputed the regions, so from now on it is asked for everything."""
        location = self.theory.written.at(0)
        warn(
            f"kbengine's analysis of the rules and Prolog disagree on {where}, so only Prolog is "
            "used.",
            location,
        )
        obstacle = Obstacle(
            location,
            "gives different answers in Prolog than kbengine's analysis predicts",
            is_of_clause=False,
        )
        self.decisions = self.decisions.disowned(obstacle)

    def for_prolog(self, cells: Sequence[Cell]) -> Sequence[Term | None]:
        """A feature that is text is an atom, even where it spells a number. A list is a list."""
        spelt: list[Term | None] = list(cells)
        for place in self._texts:
            spelt[place] = None if cells[place] is None else str(cells[place])
        for place in self._lists:
            if (items := listed(cells[place])) is not None:
                spelt[place] = items
        for (place, cell), term in self._respelt.items():
            spelt[place] = term if cells[place] == cell else spelt[place]
        return spelt

    def _cells(self, rows: Rows) -> Sequence[Sequence[Term | None]]:
        is_respelt = self._texts or self._lists or self._respelt
        return list(map(self.for_prolog, rows.cells())) if is_respelt else rows.cells()

    def _match_regions(self, rows: Rows) -> Firings:
        outcomes, fired, computed = self.decisions.outcomes, self.decisions.fired(rows), None
        if len(delicate := self.decisions.delicate(rows)) and can_confirm():
            fired[delicate] = self._fired_in_prolog(rows, delicate)
        elif len(delicate):
            self._raise_errors(rows, delicate)
        for rule, outcome in enumerate(outcomes):
            if isinstance(outcome, Formula) and outcome != UNKNOWN:
                computed = np.full(len(rows), np.nan) if computed is None else computed
                chosen = np.flatnonzero(fired == rule)
                values = outcome.on_rows(rows, chosen)
                computed[chosen] = np.nan_to_num(values, nan=np.inf, posinf=np.inf, neginf=-np.inf)
        constants = [None if isinstance(outcome, Formula) else outcome for outcome in outcomes]
        return Firings(fired, constants, fired, computed)

    def _raise_errors(self, rows: Rows, chosen: Integers) -> None:
        """In the place of Prolog, where it is not installed."""
        errors = self.decisions.errors
        met = Matcher([error.condition for error in errors]).first(rows[chosen])
        for row in np.flatnonzero(met >= 0):
            place = self.theory.written.at(errors[met[row]].line)
            raise RowError("The arithmetic has no defined result.", place, int(chosen[row]))

    def _ask_prolog(self, rows: Rows) -> Firings:
        rules, terms = self.runtime.session.fire(
            self.unit, self._cells(rows), self.runtime.time_limit
        )
        # Rows with one answer share one object, and a deep term is not safe to compare.
        outcomes = {id(term): term for term in terms}
        pick_of = {identity: pick for pick, identity in enumerate(outcomes)}
        picks = np.fromiter(map(pick_of.__getitem__, map(id, terms)), np.intp, len(terms))
        return Firings(np.array(rules, dtype=np.intp), [*map(outcome_of, outcomes.values())], picks)

    def _fired_in_prolog(self, rows: Rows, chosen: Integers) -> Integers:
        try:
            return self._ask_prolog(rows[chosen]).fired
        except RowError as error:
            error.row = int(chosen[error.row])
            raise

    def _confirm(self, rows: Rows, firings: Firings) -> bool:
        """Has Prolog fire a sample of rows, spread over the rules. Prolog wins any dispute."""
        sample = _spread(firings.fired, _CONFIRMED_ROWS)
        disputed = self._fired_in_prolog(rows, sample) != firings.fired[sample]
        self._confirmed = True
        if disputed.any():
            self.overrule(f"row {sample[disputed.argmax()] + 1}")
        return not disputed.any()


def _with_codes(theory: Theory, usage: Mapping[int, Usage]) -> tuple[Feature, ...]:
    """The features, as text where the rules match one with both '3.1' and '3.10'."""
    features, declared = list(theory.features), [axis.name for axis in theory.written.axes]
    for number, use in usage.items():
        if are_codes([term for terms in use.spellings.values() for term in terms]):
            if not (use.numeric or features[number].candidates(declared)):
                features[number] = replace(features[number], is_text=True)
    return tuple(features)


def _spread(fired: Integers, most: int) -> Integers:
    """At most so many rows: one of each rule first, then others from all over the table."""
    last_row = np.full(fired.max() + 1, -1, dtype=np.intp)
    last_row[fired] = np.arange(len(fired))
    one_each = last_row[last_row >= 0]
    one_each = one_each[:: -(-len(one_each) // most)]
    others = np.linspace(0, len(fired) - 1, most - len(one_each)).astype(np.intp)
    return np.union1d(one_each, others)


def can_confirm() -> bool:
    return prolog_available() or _say_prolog_is_absent()


@cache
def _say_prolog_is_absent() -> bool:
    warn(
        "SWI-Prolog is not installed, so the answers come from NumPy alone and are not "
        "cross-checked."
    )
    return False
