"""Theories, a table and its labels, brought together. Each theory answers the rows once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from kbengine.api.contenders import (
    Contender,
    Explainer,
    ExplainerContender,
    TheoryContender,
    Transcript,
)
from kbengine.api.knowledge_base import KnowledgeBase, distinct_names, load
from kbengine.api.options import StudyOptions
from kbengine.api.sample import Sample
from kbengine.api.volumes import Volumes
from kbengine.data import labels as labelling
from kbengine.data.frames import Data, as_table
from kbengine.data.table import Table
from kbengine.errors import DataError, Location, OptionError, check_choice, listing, warn
from kbengine.files import PathLike
from kbengine.geometry.values import Column, Floats, Mask, Value, by_value, plain
from kbengine.metrics.folds import folds_of
from kbengine.theory.translation import Formula

Source: TypeAlias = KnowledgeBase | PathLike


def loaded(sources: Sequence[Source], table: Table | None) -> list[KnowledgeBase]:
    paths = [source for source in sources if not isinstance(source, KnowledgeBase)]
    names = iter(distinct_names(paths))
    return [
        s if isinstance(s, KnowledgeBase) else load(s, name=next(names), data=table)
        for s in sources
    ]


class Study:
    def __init__(
        self, subjects: Sequence[Source | Explainer], data: Data, options: StudyOptions
    ) -> None:
        self._options = options
        sources = [s for s in subjects if isinstance(s, KnowledgeBase | str | os.PathLike)]
        given = None if data is None else as_table(data, options.get("columns"))
        theories = loaded(sources, given)
        table = theories[0]._table(given) if theories else as_table(given)
        self.target = table.find(name) if (name := options.get("target")) is not None else None
        hidden = {self.target} if self.target else set()
        reasoners = [theory._reading(table.columns) for theory in theories]
        transcripts = [
            Transcript(subject, table, hidden)
            for subject in subjects
            if not isinstance(subject, KnowledgeBase | str | os.PathLike)
        ]
        more = {name: usage for t in transcripts for name, usage in t.usage.items()}
        self.sample = sample = Sample(table, reasoners, options, more)
        if not len(sample.rows):
            dropped = " without a missing value" if len(table) else ""
            raise DataError(f"there are no rows{dropped}.", Location(table.source))
        own = (TheoryContender(t.name, r, sample) for t, r in zip(theories, reasoners, strict=True))
        others = (ExplainerContender(transcript, sample) for transcript in transcripts)
        self.contenders: list[Contender] = [
            next(own) if any(subject is source for source in sources) else next(others)
            for subject in subjects
        ]
        self._predicates = [p.name for r in reasoners for p in r.theory.shape.predicates]
        self.tolerance = options.get("tolerance")
        if self.tolerance is not None and not 0 <= self.tolerance < np.inf:
            raise OptionError(f"the tolerance must be a number from 0 up, not {self.tolerance}.")
        self.judged_against: str | None = None
        """A column that stands in for the labels, such as a black box's predictions."""
        self._answers: dict[Contender, Floats] = {}
        self._truths: dict[str, Floats] = {}

    @cached_property
    def volumes(self) -> Volumes:
        return Volumes(self.sample.axes, self.contenders, self._options.get("seed", 0))

    def find_target(self, besides: str | None = None) -> str | None:
        """The column of labels: the one given, or else one that is plainly meant."""
        if self.target is None:
            taken = [*self.sample.space.names, *([besides] if besides else [])]
            outcomes = {value for c in self.contenders for value in _outcomes(c)}
            self.target = labelling.guess_target(
                self.sample.table, taken, outcomes, self._predicates
            )
            if self.target is not None:
                warn(f"took the column {self.target} as the labels. To choose, use --target.")
        return self.target

    def _label_column(self, name: str) -> Column:
        column = self.sample.column(name)
        new_names = self._options.get("labels")
        if not new_names:
            return column
        is_in_use = any(by_value(old) in column.factorize()[1] for old in new_names)
        return labelling.renamed(column, new_names) if is_in_use or name == self.target else column

    @cached_property
    def is_regression(self) -> bool:
        """Whether outcomes are quantities, rather than the names of classes."""
        outcomes = {value for contender in self.contenders for value in _outcomes(contender)}
        words = sorted(value for value in outcomes if isinstance(value, str))
        if (task := self._options.get("task")) is not None:
            check_choice("the task", task, ("classification", "regression"))
        if words and (task == "regression" or self.tolerance):
            raise OptionError(f"that needs numeric outcomes, and these are {listing(words)}.")
        if task is not None:
            return task == "regression"
        if self.tolerance is not None or any(
            c.verdicts.computed is not None for c in self.contenders
        ):
            return not words
        standard = self.judged_against or self.target
        labels = None if standard is None else self._label_column(standard)
        return labelling.looks_like_regression(outcomes, labels)

    @cached_property
    def _classes(self) -> labelling.Classes:
        labels = [] if self.target is None else [self._label_column(self.target).texts]
        return labelling.Classes([*map(_outcomes, self.contenders), *labels])

    def answers(self, contender: Contender) -> Floats:
        """Each row's quantity or class number; NaN for an abstention."""
        if contender not in self._answers:
            verdicts = contender.verdicts
            if self.is_regression:
                answers = np.array(verdicts.values(), dtype=float)[verdicts.picks]
            else:
                answers = self._classes.codes(verdicts.values())[verdicts.picks]
            if (computed := verdicts.computed) is not None:
                numbers = computed if self.is_regression else self._classes.coded(Column(computed))
                answers = np.where(np.isnan(computed), answers, numbers)
            self._answers[contender] = answers
        return self._answers[contender]

    def truth(self, name: str) -> Floats:
        """A column of labels, in the terms of ``answers``; NaN where a row has none."""
        if name not in self._truths:
            column, table = self._label_column(name), self.sample.table
            if column.is_missing().all():
                raise DataError(f"the column {name} holds no labels.", Location(table.source))
            if not self.is_regression:
                self._check_overlap(name, column.factorize()[1])
            elif (refused := column.is_text() | np.isinf(column.numbers)).any():
                row = int(refused.argmax())
                problem = f"{column.cell(row)!r} is not a number, but the outcomes are."
                raise table.error(int(self.sample.row_numbers[row]) - 1, name, problem)
            self._truths[name] = (
                column.numbers if self.is_regression else self._classes.coded(column)
            )
        return self._truths[name]

    def _check_overlap(self, name: str, labels: Sequence[Value]) -> None:
        known = set(map(self._classes.code, labels))
        for contender in self.contenders:
            outcomes = _outcomes(contender)
            if outcomes and known.isdisjoint(map(self._classes.code, outcomes)):
                pairs = zip(map(plain, labels[:3]), map(plain, outcomes), strict=False)
                fix = ",".join(f"{label}={outcome}" for label, outcome in pairs)
                numeric = not any(isinstance(value, str) for value in (*labels, *outcomes))
                raise DataError(
                    f"no outcome of {contender.name} ({listing(map(plain, outcomes))}) matches any "
                    f"label in {name} ({listing(map(plain, labels))}). Say which is which, as in "
                    f"--labels {fix}{', or use --task regression' if numeric else ''}.",
                    Location(self.sample.table.source),
                )

    def unlabelled_rows(self, name: str | None) -> int | None:
        return None if name is None else int(np.isnan(self.truth(name)).sum())

    def everything(self) -> Mask:
        return np.ones(len(self.sample.rows), dtype=bool)

    def folds(self) -> Iterator[Mask]:
        """No folds unless they were asked for. They keep the classes in proportion."""
        folds, repeats = self._options.get("folds"), self._options.get("repeats", 1)
        if folds is None:
            if repeats != 1:
                raise OptionError("--repeats needs --folds.")
            return iter(())
        strata = None if self.target is None or self.is_regression else self.truth(self.target)
        return folds_of(len(self.sample.rows), strata, folds, repeats, self._options.get("seed", 0))


def _outcomes(contender: Contender) -> list[Value]:
    """The constant outcomes that it can give, and those that it was seen to compute in Prolog."""
    stated = [
        o for o in contender.decisions.outcomes if o is not None and not isinstance(o, Formula)
    ]
    seen = [value for value in contender.verdicts.values() if value is not None]
    return list(dict.fromkeys([*map(by_value, stated), *seen]))
