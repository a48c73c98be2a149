"""Recomputes the published tables for the Wisconsin breast cancer data.

Scores and compares five theories that come with kbengine, and prints each
result beside the published one.

Example:
  kbengine demo
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from typing import Any

import kbengine
from kbengine import layout
from kbengine.cli import options, output
from kbengine.layout import Table, headings
from kbengine.resources import resource

_PSI = 6
_WHY = """\
Known causes of the differences: these are all 683 complete rows, not the paper's test splits, and
the extractor's cut at 4 really lay just below it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add(parser, "engine", "json")


def run(arguments: argparse.Namespace) -> int:
    from kbengine.data.reading import read_table
    from kbengine.metrics.similarity import METRICS

    folder = resource("examples/wbc")
    published = json.loads((folder / "published.json").read_text("utf-8"))
    theories = {name: kbengine.load(folder / f"{name}.pl") for name in published["quality"]}
    table = read_table(folder / "data.csv")
    common = {"target": "class", "missing": "drop", **options.given(arguments, "engine")}
    ranking = kbengine.rank(list(theories.values()), table, psi=_PSI, **common)
    scores = [(s, published["quality"][s.name]) for s in ranking.knowledge_bases]
    pairs = [
        (kbengine.compare(theories[first], theories[second], table, **common), figures)
        for first, seconds in published["similarity"].items()
        for second, figures in seconds.items()
    ]
    if arguments.json:
        output.print_json(
            {
                "knowledge_bases": [s.to_dict() | {"published": paper} for s, paper in scores],
                "best": dict(ranking.best),
                "pairs": [pair.to_dict() | {"published": paper} for pair, paper in pairs],
            }
        )
        return 0
    quality = Table(
        ["quality", "accuracy", "size", "coverage", f"FiRe, ψ = {_PSI}", "Qs", "WInd"],
        [[s.name, *_beside(s, paper), s.qs, s.wind] for s, paper in scores],
    )
    similarity = Table(
        ["similarity", "reference", *headings(METRICS), "agreement"],
        [[p.first, p.second, *_beside(p, paper), p.agreement] for p, paper in pairs],
        names=2,
    )
    title = "Five theories of the Wisconsin breast cancer data: computed (published)."
    paper_best = min(scores, key=lambda scored: scored[1]["fire"])[0].name
    best = f"The best FiRe is {ranking.best['fire']}'s here, and {paper_best}'s in the paper."
    print(layout.rendered([title, quality, similarity, f"{best}\n{_WHY}"]))
    return 0


def _beside(result: object, published: Mapping[str, Any]) -> list[str]:
    digits = {"fire": 3}
    return [
        f"{layout.figure(getattr(result, name), digits.get(name, 2))} "
        f"({layout.figure(value, digits.get(name, 2))})"
        for name, value in published.items()
    ]
