"""How a program was read as a decision. Nothing that comes after a reading guesses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from kbengine.errors import listing
from kbengine.program import goals
from kbengine.program.names import Feature
from kbengine.program.program import Program
from kbengine.recognition.assumptions import Assumption, Doubt
from kbengine.recognition.shape import OutcomeIn, Shape
from kbengine.recognition.shapes.places import Places
from kbengine.syntax.terms import Indicator, Term, make

A = TypeVar("A", bound=Assumption)

_MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class Reading:
    written: Program
    """The user's clauses. The features that are looked up reach them as their ``facts``."""
    decision: tuple[Indicator, ...]
    """The predicates that decide, in those clauses."""
    program: Program
    """The same, with records, findings and consultations recast as lookups by id."""
    shape: Shape
    """Of the decision in ``program``."""
    features: tuple[Feature, ...]
    otherwise: Term | None
    assumptions: tuple[Assumption, ...]
    has_given_names: bool
    places: Places | None = None
    """Of the decision's arguments in the user's clauses, where ``program`` has moved them."""

    def assumed(self, kind: type[A]) -> list[A]:
        return [each for each in self.assumptions if isinstance(each, kind)]

    def goal(self, inputs: Sequence[Term], outcome: Term) -> Term:
        """The call of a decision whose outcome is an argument. A consultation takes no inputs."""
        if self.places:
            return self.places.goal(inputs[: len(self.places.inputs)], outcome)
        return make(self.decision[0].name, *inputs[: self.decision[0].arity - 1], outcome)

    def call(self, inputs: Sequence[Term], outcome: Term) -> Term:
        """The goal that decides, in whichever way it gives its outcome."""
        match self.shape.outcome:
            case OutcomeIn.LAST_ARGUMENT:
                return self.goal(inputs, outcome)
            case OutcomeIn.PRINTED_TEXT:
                return make(self.decision[0].name, *inputs)
        arms = [(make(p.name, *inputs), make("=", outcome, p.name)) for p in self.decision]
        return goals.choice(arms)

    def sentences(self, *, doubts: bool = True) -> tuple[str, ...]:
        """The reading in a few lines, for a user to check."""
        assumed = (each for each in self.assumptions if doubts or not isinstance(each, Doubt))
        return tuple(f"{self.written.source}: {line}" for line in (*self._lines(), *assumed))

    def _lines(self) -> Iterator[str]:
        decision = listing(self.decision)
        match self.shape.outcome:
            case _ if self.places:
                number = self.places.outcome + 1
                yield (
                    f"the decision predicate is {decision}, and the outcome is its argument "
                    f"{number}."
                )
                for place in self.places.others:
                    yield f"its argument {place + 1} is another result, not a feature."
            case _ if self.written.decision:
                yield "the first rule that holds decides."
            case OutcomeIn.LAST_ARGUMENT:
                yield f"the decision predicate is {decision}, and the outcome is its last argument."
            case OutcomeIn.PRINTED_TEXT:
                yield f"the decision predicate is {decision}, and the outcome is what it prints."
            case OutcomeIn.PREDICATE_NAME:
                yield f"the outcome is the name of the first of {decision} that succeeds."
        names = listing(map(_described, self.features), _MOST_NAMED)
        yield f"the features are {names}." if names else "there are no features."


def _described(feature: Feature) -> str:
    facts = listing(map(str, feature.facts))
    return f"{feature.name} from {facts}" if facts else feature.name
