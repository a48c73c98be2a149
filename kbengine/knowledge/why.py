"""The question why a goal holds or fails, and its answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kbengine.faces import advice
from kbengine.knowledge.needs import Opening
from kbengine.knowledge.parameters import filled_in
from kbengine.knowledge.proof import Proof, read_proof
from kbengine.knowledge.results import Result, jsonable
from kbengine.knowledge.tabular import Record
from kbengine.runtime.query import Assumed, Found, Question
from kbengine.syntax.terms import Term, Var, arguments

_REPLY = Var("Reply", -1)


@dataclass(frozen=True)
class Why(Result):
    """The proof of a goal's first solution or, if it has none, of its failure. True if it holds."""

    holds: bool | None
    """None if the goal is undefined, under tabled negation."""
    proof: Proof
    needs: tuple[tuple[str, ...], ...] | None = None
    """If asked for, the smallest sets of facts that would make it hold, with their conditions."""
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.holds)

    def words(self) -> list[str]:
        return [self.proof.text, *self.needed()]

    def needed(self) -> list[str]:
        if self.needs is None or self.holds:
            return []
        if not self.needs:
            return ["No facts were found that would make it hold."]
        return ["\n  ".join(["It would hold given any one of these:", *map(", ".join, self.needs)])]

    def _repr_html_(self) -> str:
        return self.proof._repr_html_()

    def _records(self) -> list[Record]:
        return [{"step": line} for line in self.proof.text.splitlines()]

    def to_dict(self) -> dict[str, Any]:
        proof = self.proof
        return {
            "holds": self.holds,
            "text": proof.text,
            "english": proof.english,
            "proof": proof.to_dict(),
            **self.needs_to_dict(),
        }

    def needs_to_dict(self) -> dict[str, Any]:
        return {} if self.needs is None else jsonable({"needs": self.needs, "notes": self.notes})


def why_question(
    goal: Term, parameters: Mapping[str, object] | None, within: str | None = None
) -> Question:
    [goal] = filled_in([goal], parameters or {}, "goal")
    return Question(goal, (_REPLY,), within=within, proof=_REPLY, most=1)


def with_needs(question: Question, opening: Opening, source: str) -> Question:
    opening.graph.check_goal(question.goal, source)
    assumed = question.assuming or Assumed(question.within, ())
    assumed = assumed._replace(facts=(*opening.empty, *assumed.facts))
    return replace(question, opening=opening.term, assuming=assumed)


def explained(found: Found | None, opening: Opening | None = None) -> Why:
    assert found is not None
    reply, needs, extent = arguments(found.values[0]) if opening else (found.values[0], (), "whole")
    truth, proof = arguments(reply)
    why = Why({"true": True, "false": False}.get(str(truth)), read_proof(proof))
    if opening is None:
        return why
    notes = ["There may be other sets of facts, but none is smaller."] * (extent == "part")
    notes += [
        "No predicate is open to new facts. Declare one "
        f"dynamic{advice(', or choose it with {}', 'open')}."
    ] * (not opening.open)
    return replace(why, needs=tuple(map(opening.texts, arguments(needs))), notes=tuple(notes))
