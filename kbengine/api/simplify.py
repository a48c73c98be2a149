"""A knowledge base made simpler."""

from __future__ import annotations

from typing import Unpack

from kbengine.analysis.gate import Gate, proved
from kbengine.analysis.rewriting import areas, disjoint, rewriter, shrunk, written
from kbengine.analysis.simplify import one_for_each
from kbengine.data.frames import Data
from kbengine.knowledge.knowledge_base import KnowledgeBase, Source
from kbengine.options import SimplifyOptions, checked
from kbengine.public import public
from kbengine.study.study import Study
from kbengine.translation.flat import flat_rules


@public
def simplify(
    knowledge_base: Source, data: Data = None, **options: Unpack[SimplifyOptions]
) -> KnowledgeBase:
    """An equivalent knowledge base that is never larger, with the same answers on missing values.

    ``unordered`` instead gives disjoint rules, which hold in any order, however many that takes.
    ``data`` only names the features: the result holds beyond the range of any table.

    >>> kbengine.simplify(kbengine.loads("f(X, a) :- X > 5. f(X, a) :- X > 3.")).rules[0].clause
    'f(X, a) :- X > 3.'
    """
    given = checked(options, SimplifyOptions)
    return proved(Study.of([knowledge_base], data, given, labels=False), _simplified)


def _simplified(gate: Gate) -> KnowledgeBase:
    reasoner, [decisions] = rewriter(gate, "simplify"), gate.lists
    if gate.study.options["unordered"]:
        found = areas(reasoner, [decisions], "rewrite without overlaps", as_boxes=True)
        rules = disjoint(reasoner, [(decisions.outcomes[r or 0], b) for (r,), b in found.items()])
    else:
        rules = shrunk(reasoner, flat_rules(decisions))
        if len(rules) > decisions.size:
            rules = shrunk(reasoner, one_for_each(decisions))
    name = gate.study.predictors[0].name
    return written(gate, reasoner, rules, name, f"{name}, simplified.")
