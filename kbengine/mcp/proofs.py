"""A proof as a tool sends it: in one form, and no longer than it need be."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kbengine.errors import listing
from kbengine.knowledge.proof import Proof, Route, worded
from kbengine.mcp.bounds import Fitted
from kbengine.mcp.schema import Json

Form: TypeAlias = Literal["text", "english", "term", "json"]

PROOF_KEYS = {"text": str, "english": str, "term": str, "decided_by": list}
"""Those that a result may have beside ``proof``."""

_USUAL = 4000
"""Characters of a proof's text, where no depth is asked for. Each form has the same steps."""
_LONGEST = 30_000
"""Characters of any form."""


@dataclass(frozen=True)
class Excerpt:
    """A proof, less the steps under some of its goals."""

    proof: Proof
    form: Form
    cuts: dict[Route, str]
    decided_by: list[str]
    """The leaves that decide a failure, if its length cost it any."""

    def value(self) -> Json | str:
        return (
            self.proof.to_dict() if self.form == "json" else Fitted(worded(self.proof, self.form))
        )

    def leaves(self) -> Json:
        return {"decided_by": self.decided_by} if self.decided_by else {}

    def notes(self, place: str) -> list[str]:
        if not self.cuts:
            return []
        goals, depth = listing(dict.fromkeys(self.cuts.values()), 3), min(map(len, self.cuts))
        return [f"{place}: complete down to `depth` {depth}; steps are left out under {goals}"]

    def to_dict(self) -> Json:
        """Under the key that ``kbengine why`` has for its form."""
        key = "proof" if self.form == "json" else self.form
        return {key: self.value(), "truncated": self.notes(key)} | self.leaves()


def excerpt(proof: Proof, form: Form, depth: int | None) -> Excerpt:
    """The most that fits. Unless a depth is asked for, what decides a failure is the last to go."""
    tree = proof.to_dict()
    deciding = dict(_deciding(tree, ())) if tree["holds"] is False else {}
    height = _height(tree)
    levels = range(max(min(depth or height, height), 1), 0, -1)
    spared = [deciding, {}] if deciding and depth is None else [{}]
    for kept, level in ((kept, level) for kept in spared for level in levels):
        cuts = dict(_cuts(tree, (), level, kept))
        found = Excerpt(proof.folded(cuts), form, cuts, [])
        if (depth or len(found.proof.text) <= _USUAL) and _length(found) <= _LONGEST:
            break
    if kept or not cuts or level == depth:
        return found
    leaves = (_verdict(step) for step in deciding.values() if not step["steps"])
    return Excerpt(found.proof, form, cuts, list(dict.fromkeys(leaves)))


def _length(found: Excerpt) -> int:
    return len(json.dumps(found.value(), ensure_ascii=False))


def _verdict(step: Json) -> str:
    return f"{step['goal']}{' fails' * (step['holds'] is False)}"


def _steps(step: Json, at: Route) -> list[tuple[Route, Json]]:
    return [((*at, n), each) for n, each in enumerate(step["steps"]) if "goal" in each]


def _height(step: Json) -> int:
    return max((1 + _height(each) for _, each in _steps(step, ())), default=0)


def _deciding(step: Json, at: Route) -> Iterator[tuple[Route, Json]]:
    """A clause fails by its steps that fail. A proof, or a negation, rests on all of its own."""
    yield at, step
    needs_all = step["holds"] or step["basis"] == "negation"
    for route, each in _steps(step, at):
        if needs_all or not each["holds"]:
            yield from _deciding(each, route)


def _cuts(
    step: Json, at: Route, depth: int, kept: dict[Route, Json]
) -> Iterator[tuple[Route, str]]:
    steps = _steps(step, at)
    if steps and len(at) >= depth and at not in kept:
        yield at, step["goal"]
        return
    for route, each in steps:
        yield from _cuts(each, route, depth, kept)
