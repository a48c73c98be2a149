"""Ways to shorten a proof, by leaving out its deepest steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from kbengine.knowledge.proof import Proof, Route

_Step: TypeAlias = Mapping[str, Any]


class Folding(NamedTuple):
    cuts: dict[Route, str]
    """For ``Proof.folded``."""
    decided_by: list[str]
    """The leaves that decide a failure, if its length may have cost it any."""


def foldings(proof: Proof, depth: int | None, most: int | None = None) -> Iterator[Folding]:
    """From the one that keeps most, which has the ``depth`` that is asked for, or the ``most``.

    Unless a depth is asked for, what decides a failure is the last to go.
    """
    tree = proof.to_dict()
    deciding = dict(_deciding(tree, ())) if tree["holds"] is False else {}
    leaves = [*dict.fromkeys(_verdict(step) for step in deciding.values() if not step["steps"])]
    height = _height(tree)
    for kept in [deciding, {}] if deciding and depth is None else [{}]:
        for level in range(max(min(depth or most or height, height), 1), 0, -1):
            cuts = dict(_cuts(tree, (), level, kept))
            yield Folding(cuts, [] if kept or not cuts or level == depth else leaves)


def within_lines(proof: Proof, lines: int) -> str:
    """Its text, with as many levels as fit."""
    text = proof.text
    for each in foldings(proof, None, lines) if text.count("\n") >= lines else ():
        if (text := proof.folded(each.cuts).text).count("\n") < lines:
            break
    return text


def _verdict(step: _Step) -> str:
    return f"{step['goal']}{' fails' * (step['holds'] is False)}"


def _steps(step: _Step, at: Route) -> list[tuple[Route, _Step]]:
    return [((*at, n), each) for n, each in enumerate(step["steps"]) if "goal" in each]


def _height(step: _Step) -> int:
    return max((1 + _height(each) for _, each in _steps(step, ())), default=0)


def _deciding(step: _Step, at: Route) -> Iterator[tuple[Route, _Step]]:
    """A clause fails by its steps that fail. A proof, or a negation, rests on all of its own."""
    yield at, step
    needs_all = step["holds"] or step["basis"] == "negation"
    for route, each in _steps(step, at):
        if needs_all or not each["holds"]:
            yield from _deciding(each, route)


def _cuts(
    step: _Step, at: Route, depth: int, kept: dict[Route, _Step]
) -> Iterator[tuple[Route, str]]:
    steps = _steps(step, at)
    if steps and len(at) >= depth and at not in kept:
        yield at, step["goal"]
        return
    for route, each in steps:
        yield from _cuts(each, route, depth, kept)
