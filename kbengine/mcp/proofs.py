"""A proof as a tool sends it: in one form, and no longer than it need be."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kbengine.errors import listing
from kbengine.knowledge.folding import foldings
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
    """The most that fits."""
    for cuts, decided_by in foldings(proof, depth):
        found = Excerpt(proof.folded(cuts), form, cuts, decided_by)
        if (depth or len(found.proof.text) <= _USUAL) and _length(found) <= _LONGEST:
            break
    return found


def _length(found: Excerpt) -> int:
    return len(json.dumps(found.value(), ensure_ascii=False))
