"""Properties of a theory, as users write them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from kbengine.errors import Location, RulesError, suggestion
from kbengine.files import PathLike, read_text
from kbengine.program import goals
from kbengine.syntax.operators import Operators
from kbengine.syntax.reader import read_program, read_term
from kbengine.syntax.terms import Compound, String, Term, Var, indicator, make, variables
from kbengine.syntax.writer import write_term
from kbengine.theory.theory import YES
from kbengine.translation.outcomes import Outcome, outcome_of

_FORMS = {
    "always": "always(Outcome, Condition)",
    "never": "never(Outcome, Condition) or never(Goal)",
    "answers": "answers(Condition)",
    "ignores": "ignores(Feature)",
    "rises": "rises(Feature, [Low, ..., High])",
    "falls": "falls(Feature, [Low, ..., High])",
}


@dataclass(frozen=True)
class Property:
    text: str
    location: Location
    kind: str
    outcomes: Sequence[Outcome] = ()
    """The one that it is about, or those that it puts in order."""
    condition: Term = "true"
    feature: str | None = None
    """The one that changes, where it is about two instances."""

    @property
    def is_invariant(self) -> bool:
        """Whether it is ``never(Goal)``, whose goal is its ``condition``."""
        return self.kind == "never" and not self.outcomes

    def sentence(self, features: Sequence[str], condition: str) -> str:
        """What it demands, given its features' names and its condition in words, if it has one."""
        when = condition and f" when {condition}"
        if self.kind == "answers":
            return f"There must always be an answer{when}."
        if self.kind in ("always", "never"):
            return f"The answer must {self.kind} be {self.outcomes[0]}{when}."
        if self.kind == "ignores":
            return f"Changing only {features[0]} must never change the answer."
        order = f" (from low to high: {', '.join(map(str, self.outcomes))})" * bool(self.outcomes)
        wrong_way = "lower" if self.kind == "rises" else "raise"
        return f"Raising only {features[0]} must never {wrong_way} the answer{order}."

    def error(self, problem: str) -> RulesError:
        return RulesError(f"in {self.text}: {problem}", self.location)


def read_properties(
    given: Iterable[PathLike], operators: Operators | None = None
) -> Iterator[Property]:
    """A text is one property, and a path is a file of them."""
    for number, each in enumerate(given, 1):
        if isinstance(each, os.PathLike):
            for term, line, _ in read_program(read_text(each, RulesError), str(each)):
                yield _property(term, write_term(term), Location(str(each), line))
        else:
            source = f"property {number}"
            yield _property(
                read_term(each, source, operators=operators), each.strip(), Location(source)
            )


def _property(term: Term, text: str, location: Location) -> Property:
    found = Property(text, location, (indicator(term) or ("", 0))[0])

    def outcomes(*terms: Term) -> list[Outcome]:
        if strays := variables(terms):
            raise found.error(f"{strays[0].name} is a variable. Write '{strays[0].name}'.")
        return list(map(outcome_of, terms))

    match term:
        case Compound("never", (goal,)):
            return replace(found, condition=goal)
        case Compound("never", (Compound() as goal, _, *_)) if variables(goal):
            raise found.error("put several goals in brackets: never((a(X), b(X))).")
        case Compound("always" | "never", (outcome, goal)):
            return replace(found, outcomes=outcomes(outcome), condition=_with_flags(goal))
        case Compound("answers", (goal,)):
            return replace(found, condition=_with_flags(goal))
        case Compound("ignores" | "rises" | "falls", (str(name) | Var(name) | String(name),)):
            return replace(found, feature=name)
        case Compound(
            "rises" | "falls", (str(name) | Var(name) | String(name), (_, _, *_) as order)
        ):
            return replace(found, feature=name, outcomes=outcomes(*order))
    if found.kind in _FORMS:
        form, brackets = _FORMS[found.kind], " Put several tests in brackets: (a > 1, b > 2)."
        raise found.error(f"write {form}.{brackets if 'Condition' in form else ''}")
    hint = suggestion(found.kind, _FORMS) or f" Use {', '.join(_FORMS)}."
    raise found.error(f"this is not a property.{hint}")


def _with_flags(condition: Term) -> Term:
    """A name alone is a yes/no column."""

    def spelt_out(goal: Term) -> Term:
        is_name = isinstance(goal, str) and goal not in ("true", "fail", "false")
        return make("memberchk", goal, YES) if is_name else goal

    return goals.map_goals(condition, spelt_out)
