"""Rules and regions for a reader who knows no Prolog, in the notation of plain-text rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbengine.analysis.findings import rule_list
from kbengine.errors import OptionError
from kbengine.formats.phrasing import phrased
from kbengine.formats.writers.plain_text import Lets, condition_text, outcome_text
from kbengine.geometry.condition import Box
from kbengine.knowledge.region import NamedBoxes
from kbengine.layout import amount
from kbengine.study.study import Study
from kbengine.syntax.terms import Term
from kbengine.syntax.writer import write_term
from kbengine.translation.describe import side_text
from kbengine.translation.flat import FlatRule
from kbengine.translation.outcomes import Formula


def boxes_in_words(named: NamedBoxes) -> list[str]:
    """A line for each box."""
    return [
        " and ".join(side_text(n, side, n in named.numeric, _said, " and ") for n, side in tests)
        or "always"
        for tests in named.boxes
    ]


def rules_in_words(
    study: Study, rules: Sequence[FlatRule], lets: Lets | None = None
) -> Iterator[tuple[str, str]]:
    """Each one's outcome, and its condition, which may be empty.

    With ``lets``, a score goes by its name, and they collect its definition.
    """
    axes, texts = study.proof_axes, study.space.texts
    as_goals = phrased(rule_list(study, axes, rules), "", helpers=False).rules
    for (condition, outcome, _), (tests, term, *_) in zip(rules, as_goals, strict=True):
        if isinstance(outcome, Formula) and term is not None:
            answer = outcome_text(term, lets)
        else:
            answer = "no answer" if outcome is None else amount(outcome, str)
        if tests and isinstance(condition, Box) and not isinstance(outcome, Formula):
            yield answer, boxes_in_words(NamedBoxes.named([condition.sides], axes, texts))[0]
        else:
            yield answer, _said(*tests, lets=lets) if tests else ""


def _said(*tests: Term, lets: Lets | None = None) -> str:
    try:
        return condition_text(tests, lets)
    except OptionError:  # a test of a value's type, or a category with a line break
        return ", ".join(map(write_term, tests))
