"""A theory's rules in plain words, with whatever they refer to."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kbengine.analysis.wording import rules_in_words
from kbengine.errors import KBEngineError, counted
from kbengine.formats.writers.plain_text import Lets
from kbengine.geometry.condition import NEVER
from kbengine.program import flow
from kbengine.program.annotations import TreeHelpers
from kbengine.study.predictors import TheoryPredictor
from kbengine.study.study import Study
from kbengine.translation.describe import count_tests
from kbengine.translation.flat import flat_rules
from kbengine.translation.outcomes import Formula

_MOST_TESTS, _MOST_HELPERS = 300, 100


@dataclass(frozen=True)
class Wording:
    rules: dict[int, str]
    """By number. A rule that is absent can be shown only as it was written."""
    definitions: Sequence[str] = ()
    """Of the scores and formulas that those words name."""
    helpers: Sequence[str] = ()
    """The clauses that the other rules call."""


def trees_in(theory: TheoryPredictor) -> int:
    return sum(len(each.predicates) for each in theory.theory.written.annotated(TreeHelpers))


def worded(study: Study, theory: TheoryPredictor) -> Wording:
    decisions, lets = theory.decisions, Lets(study.space.names)
    if trees := trees_in(theory):
        said = ("a number" if isinstance(o, Formula) else o for o in decisions.outcomes[1:])
        how = f"by adding up {counted(trees, 'tree')}"
        return Wording({n: f"{o}, {how}" for n, o in enumerate(said, 1) if o is not None})
    rules, texts = flat_rules(decisions), {}
    if [rule.number for rule in rules] == [*range(1, decisions.size + 1)]:  # no cut goes between
        rules = [
            rule
            for rule in rules
            if rule.number not in decisions.obstacles
            and rule.condition is not NEVER
            and count_tests(rule.condition, ()) <= _MOST_TESTS
        ]
        with suppress(KBEngineError):  # too large to write out
            for rule, (answer, tests) in zip(
                rules, rules_in_words(study, rules, lets), strict=True
            ):
                otherwise = " otherwise" * (rule.number > 1)
                texts[rule.number] = f"{answer} if {tests}" if tests else answer + otherwise
    definitions = [line.removeprefix("let ") for line in lets.taken()]
    return Wording(texts, definitions, _helpers(theory, texts))


def _helpers(predictor: TheoryPredictor, worded: dict[int, str]) -> list[str]:
    theory, program = predictor.theory, predictor.theory.reading.written
    called = flow.reachable(program, (r.clause for r in theory.rules if r.number not in worded))
    called -= {fact.predicate for feature in theory.features for fact in feature.facts}
    called -= {rule.clause.predicate for rule in theory.rules}
    clauses = [clause for clause in program.clauses if clause.predicate in called]
    rest = [f"% and {len(clauses) - _MOST_HELPERS:,} more"] * (len(clauses) > _MOST_HELPERS)
    return [*(clause.shown for clause in clauses[:_MOST_HELPERS]), *rest]
