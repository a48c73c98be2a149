"""Several knowledge bases made one, by a vote."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from itertools import combinations
from typing import Unpack

from kbengine.analysis import formulas
from kbengine.analysis.answers import Answer
from kbengine.analysis.distinctions import spelt_apart
from kbengine.analysis.gate import Gate, proved
from kbengine.analysis.rewriting import areas, disjoint, rewriter, shrunk, written
from kbengine.analysis.voting import Undecided, winner
from kbengine.data.frames import Data
from kbengine.errors import OptionError, RulesError
from kbengine.faces import option
from kbengine.geometry.values import Column
from kbengine.knowledge.knowledge_base import KnowledgeBase, Source
from kbengine.options import MergeOptions, checked
from kbengine.public import public
from kbengine.reasoning.reasoner import Part, Reasoner
from kbengine.reasoning.sets import Truth
from kbengine.study.scoring import Scorer
from kbengine.study.study import Study
from kbengine.translation.outcomes import Outcome, outcome_text


@public
def merge(
    knowledge_bases: Sequence[Source], data: Data = None, **options: Unpack[MergeOptions]
) -> KnowledgeBase:
    """One knowledge base that answers every instance as the vote of these would.

    >>> voters = [kbengine.loads(f"f(X, a) :- X > {n}. f(_, b).") for n in (1, 4, 9)]
    >>> kbengine.merge(voters).predict({"x": [3, 5]})
    array(['b', 'a'], dtype=object)
    """
    given = checked(options, MergeOptions)
    if len(knowledge_bases) < 2:
        raise OptionError("merging takes at least two knowledge bases.")
    study = Study.of(knowledge_bases, data, given, labels=given["vote"] == "weighted")
    return proved(study, _merged)


def _merged(gate: Gate) -> KnowledgeBase:
    study, vote, reasoner = gate.study, gate.study.options["vote"], rewriter(gate, "merge")
    weights = _weights(study) if vote == "weighted" else [1.0] * len(gate.lists)
    for one, other in combinations(study.theories, 2):
        for sentence in spelt_apart(study, one, other, loosely=True):
            raise RulesError(f"{sentence} Use one spelling.", other.theory.written.at(0))

    def key(outcome: Answer) -> Hashable:
        is_typed = any(each.type_of(outcome) for each in gate.lists)
        return study.equality.key(outcome), is_typed and isinstance(outcome, int)

    spelling: dict[Hashable, Answer] = {}
    for outcome in (outcome for decisions in gate.lists for outcome in decisions.outcomes):
        spelling.setdefault(key(outcome), outcome)
    won: dict[Hashable, list[Part]] = {}
    for fired, blocks in areas(reasoner, gate.lists, "merge").items():
        votes = [each.outcomes[rule or 0] for each, rule in zip(gate.lists, fired, strict=True)]
        taken = _winner(study, weights, votes, partial(_agree, study, reasoner, blocks))
        if taken is not None:
            won.setdefault(key(votes[taken]), []).extend(blocks)
    rules = shrunk(reasoner, disjoint(reasoner, [(spelling[k], b) for k, b in won.items()]))
    members = ", ".join(each.name for each in study.predictors)
    comment = f"The {vote} vote of {members}."
    return written(gate, reasoner, rules, "merged", comment, partial(_voted, study, weights))


def _winner(
    study: Study,
    weights: Sequence[float],
    votes: Sequence[Answer],
    agree: Callable[[Answer, Answer], Truth],
) -> int | None:
    """The theory whose vote is taken, if any is."""
    try:
        return winner(
            study.options["vote"],
            [n for n, outcome in enumerate(votes) if outcome is not None],
            lambda one, other: agree(votes[one], votes[other]),
            weights,
            is_transitive=not study.equality.tolerance,
        )
    except Undecided as doubt:
        first, second = (outcome_text(votes[n], study.space.names) for n in doubt.args)
        raise RulesError(
            f"{first} and {second} may agree on some instances and not on others, so their vote "
            f"cannot be written as rules. Use {option('vote', 'priority')}.",
            study.theories[doubt.args[0]].theory.written.at(0),
        ) from None


def _voted(study: Study, weights: Sequence[float], answers: Sequence[Column]) -> Column:
    """The vote, taken row by row."""

    @cache
    def taken(*votes: Outcome) -> Outcome:
        found = _winner(study, weights, votes, study.equality.same)
        return None if found is None else votes[found]

    return Column.of(map(taken, *(each.cells() for each in answers)))


def _agree(
    study: Study, reasoner: Reasoner, blocks: Sequence[Part], one: Answer, other: Answer
) -> Truth:
    """None unless two votes agree on every instance of the boxes, or on none."""
    if (same := study.equality.same(one, other)) is not None:
        return same
    differ = partial(formulas.differ_throughout, one, other, may_cross=False)
    return False if all(differ(b, reasoner.axes, study.equality) for b in blocks) else None


def _weights(study: Study) -> list[float]:
    """Each theory's WInd as a share of the best, which does not underflow."""
    if not study.has_rows:
        raise OptionError(
            f"a weighted vote needs labelled rows. Give {option('data')} and {option('target')}."
        )
    scorer = Scorer(study, study.options)
    logs = [scorer.score(predictor).log_wind for predictor in study.predictors]
    best = max((log for log in logs if log is not None), default=0.0)
    return [0.0 if log is None else math.exp(log - best) for log in logs]
