"""Which column holds the labels, what they are called, and whether they are quantities."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kbengine.errors import OptionError, listing, warn
from kbengine.faces import option
from kbengine.geometry.values import Cell, Column, Value, by_value, is_long_integer, plain
from kbengine.options import Options
from kbengine.program import names

USUAL_NAMES = {"class", "label", "target", "outcome"}
REGRESSION_LOSSES = ("r2", "mae", "mse")
MOST_NUMERIC_CLASSES = 20
_MOST_NUMBERS = 1000


@dataclass(frozen=True)
class Seen:
    """The values in a column. Of quantities, enough to tell that they are. Chunks add up."""

    values: Sequence[Value]
    missing: int = 0

    @staticmethod
    def of(column: Column, missing: int | None = None) -> Seen:
        values = column.distinct()
        texts = sorted(value for value in values if isinstance(value, str))
        numbers = values[: len(values) - len(texts)][:_MOST_NUMBERS]
        return Seen(
            [*numbers, *texts], int(column.is_missing().sum()) if missing is None else missing
        )

    def __add__(self, other: Seen) -> Seen:
        return Seen.of(Column.of([*self.values, *other.values]), self.missing + other.missing)


def telling_words(outcomes: Iterable[Value]) -> set[str]:
    """The words to know a column of labels by. Any yes/no column would fit yes and no alone."""
    words = {outcome.casefold() for outcome in outcomes if isinstance(outcome, str)}
    return words if words - {"yes", "no", "true", "false"} else set()


def evidence(column: Column, words: Collection[str]) -> set[str | None]:
    """Which of the words a column holds, with None for any other text. Chunks unite."""
    return {word if (word := text.casefold()) in words else None for text in column.texts}


def guess_target(
    candidates: Mapping[str, set[str | None]], words: set[str], predicates: Iterable[str]
) -> str | None:
    """The column of labels, if its name or its ``evidence`` makes that plain."""
    usual = USUAL_NAMES | {names.key(predicate) for predicate in predicates}
    by_name = [name for name in candidates if names.key(name) in usual]
    by_values = [n for n, held in candidates.items() if held and (held <= words or words <= held)]
    for choice in ([name for name in by_name if name in by_values], by_values, by_name):
        if len(choice) == 1:
            return choice[0]
    return None


def renamed(column: Column, new_names: Mapping[Cell, Cell] | None) -> Column:
    """The labels with ``--labels`` applied."""
    if not new_names:
        return column
    return column.replaced({by_value(old): n for old, n in new_names.items() if old is not None})


def check_renaming(labels: Sequence[Value], new_names: Mapping[Cell, Cell] | None) -> None:
    if unknown := [old for old in new_names or () if old is None or by_value(old) not in labels]:
        problem = f"{option('labels')} renames {listing(unknown)}, "
        problem += f"but the labels are {listing(map(plain, labels))}."
        if len(unknown) == len(new_names or ()):
            raise OptionError(problem)
        warn(problem)


def renaming_shown(labels: Column, answers: Column) -> dict[str, str] | None:
    """A value for the option ``labels``, if the rows pair each label with an answer.

    Most of the label's rows must get that answer, and most rows with the answer have that label.
    """
    (label_codes, label_values), (codes, values) = labels.factorize(), answers.factorize()
    if len(label_values) > MOST_NUMERIC_CLASSES:
        return None
    is_answered = codes >= 0
    given = np.bincount(codes[is_answered & (label_codes >= 0)], minlength=len(values))
    pairs = []
    for code, label in enumerate(label_values):
        is_own = label_codes == code
        met = np.bincount(codes[is_own & is_answered])
        if not len(met) or 2 * met.max() <= max(is_own.sum(), given[met.argmax()]):
            return None
        pairs.append((str(plain(label)), str(plain(values[met.argmax()]))))
    return None if any("=" in old or "," in old + new for old, new in pairs) else dict(pairs)


def is_regression(
    options: Options,
    outcomes: Collection[Value],
    labels: Collection[Value] = (),
    *,
    has_formula: bool = False,
) -> bool:
    """The one inference of the task. A few whole numbers are taken for the codes of classes."""
    task, loss = options["task"], options["loss"]
    if task is None and loss not in (None, "accuracy"):
        task = "regression" if loss in REGRESSION_LOSSES else "classification"
    texts = (value for value in outcomes if isinstance(value, str))
    words = sorted(text for text in texts if not (has_formula and is_long_integer(text)))
    has_numbers = has_formula or len(words) < len(outcomes)
    if words and (task == "regression" or (options["tolerance"] and not has_numbers)):
        raise OptionError(
            f"regression and a tolerance need numeric outcomes, but these are {listing(words)}."
        )
    if task is not None or words:
        return task == "regression"
    if has_formula or options["tolerance"] is not None:
        return True
    values = {*outcomes, *(() if any(isinstance(label, str) for label in labels) else labels)}
    return len(values) > MOST_NUMERIC_CLASSES or not all(isinstance(plain(v), int) for v in values)
