"""What an engine holds, and what has been worked out from it."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property
from typing import Any

from kbengine import deadline
from kbengine.data import labels
from kbengine.data.frames import Data
from kbengine.data.table import Table
from kbengine.engine.snapshot import unknown_name
from kbengine.errors import DataError, RulesError
from kbengine.faces import advice
from kbengine.geometry.values import Cell
from kbengine.knowledge.dataset import whole_table
from kbengine.knowledge.instances import InstanceReader
from kbengine.knowledge.knowledge_base import KnowledgeBase, inside
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.rows import own_columns, rows_for
from kbengine.options import GroupOptions, JudgingOptions, Options, RiskOptions, checked, only
from kbengine.runtime.unit import Unit
from kbengine.study.comparing import compare_in
from kbengine.study.comparison import Comparison
from kbengine.study.scores import Score
from kbengine.study.scoring import Scorer
from kbengine.study.study import Study, column_named, find_target, fire
from kbengine.syntax.terms import Term

Keywords = tuple[tuple[str, Any], ...]


class State:
    """It never changes, so that what it has worked out stays true."""

    def __init__(
        self, knowledge_bases: Mapping[str, KnowledgeBase], table: Table | None, options: Options
    ) -> None:
        self.knowledge_bases, self.table, self.options = knowledge_bases, table, options
        self.study = cache(self._study)
        self.comparison = cache(self._compare)
        self.score = cache(self._scored)
        self._turns: dict[int, threading.Lock] = {}

    @staticmethod
    def attached(data: Data, options: Options) -> State:
        """With these rows, and no knowledge base yet."""
        if (table := whole_table(data, options)) is not None:
            column_named(table, options["target"])
        return State({}, table, options)

    def of(self, knowledge_bases: Mapping[str, KnowledgeBase]) -> State:
        """The same data, with these knowledge bases."""
        if list(knowledge_bases.items()) == list(self.knowledge_bases.items()):
            return self
        return State(knowledge_bases, self.table, self.options)

    @property
    def keywords(self) -> Any:
        """The options, to pass on to a verb."""
        return only(self.options, JudgingOptions)

    def named(self, name: Term) -> KnowledgeBase:
        if isinstance(name, str) and name in self.knowledge_bases:
            return self.knowledge_bases[name]
        raise unknown_name(name, self.knowledge_bases)

    def loaded(self, name: Term) -> LoadedProgram:
        return inside(self.named(name))

    def reader(self, name: Term) -> InstanceReader:
        """For the regions of its rules, as they are read with the data at hand."""
        columns = None if self.table is None else self.table.columns
        return self.loaded(name).reader(None, self.options, columns)

    def theories(self) -> list[str]:
        """The knowledge bases that have a decision predicate."""
        return [name for name in self.knowledge_bases if self.loaded(name).has_decision()]

    def rows(self) -> Table:
        if self.table is not None:
            return self.table
        for loaded in map(self.loaded, self.theories()):
            if loaded.evaluator().theory.shape.lookups:
                return rows_for(loaded, None)
        fix = advice(" Give them with {} (on an Engine, call attach).", "data")
        raise DataError(f"that goal needs rows.{fix}")

    def _study(self, *names: Term, **more: Any) -> Study:
        options = checked(more, over=self.options)
        return Study.build([self.loaded(name) for name in names], self.rows(), options)

    @cached_property
    def instances(self) -> tuple[dict[str, list[Cell]], list[Cell] | None]:
        table, theories = self.rows(), [self.loaded(name) for name in self.theories()]
        target = column_named(table, self.options["target"])
        if target is None and theories:
            target = find_target(*fire(theories, table, self.options), self.options)
        own = dict(item for each in theories for item in own_columns(each, table).items())
        lowered = [name.lower() for name in table.columns]
        features = {
            low if lowered.count(low) == 1 else name: (own.get(name) or table.column(name)).cells()
            for name, low in zip(table.columns, lowered, strict=True)
            if name != target
        }
        if target is None:
            return features, None
        labels.check_renaming(table.column(target).distinct(), self.options["labels"])
        return features, labels.renamed(table.column(target), self.options["labels"]).cells()

    def vet(self, name: str) -> None:
        """Raises what would be raised later: by the sandbox or, for a theory, by a run on the data.

        Any other program may call what it does not define, since its facts are still to come.
        """
        loaded = self.loaded(name)
        program, runtime = loaded.program, loaded.runtime
        if not program.clauses:
            raise RulesError("there are no clauses in the text.")
        runtime.session.check(Unit.of(program), runtime.time_limit, is_strict=True)
        with suppress(RulesError):
            loaded.translate()
        if self.table is not None and self._is_about(loaded, self.table):
            runtime.session.check(loaded.evaluator().unit, runtime.time_limit, is_strict=True)
            has_target = self.options["target"] is not None
            Study.build([loaded], self.table, self.options, labels=has_target)

    @staticmethod
    def _is_about(loaded: LoadedProgram, table: Table) -> bool:
        """Whether it is a theory that needs nothing but columns, or that names one of these."""
        if not loaded.has_decision():
            return False
        evaluator = loaded.evaluator(table.columns)
        theory = evaluator.theory
        is_flat = not (theory.shape.lookups or evaluator.decisions.obstacles)
        has_rules = any(clause.body != "true" for clause in loaded.program.clauses)
        is_named = any(feature.candidates(table.columns) for feature in theory.features)
        return is_named or (is_flat and has_rules)

    def _compare(self, first: Term, second: Term, keywords: Keywords) -> Comparison:
        pair = sorted((first, second), key=str)
        options = checked(dict(keywords))
        study = self.study(*pair, **only(dict(keywords), GroupOptions)).explaining(
            options["region"]
        )
        ordered = study.predictors if pair[0] == first else study.predictors[::-1]
        with self._measuring(study):
            return compare_in(study, ordered[0], ordered[1], options)

    def _scored(self, name: Term, keywords: Keywords) -> Score:
        options = checked(dict(keywords))
        study = self.study(name, **only(dict(keywords), RiskOptions, GroupOptions))
        with self._measuring(study):
            return Scorer(study, options).score(study.predictors[0])

    def _measuring(self, study: Study) -> AbstractContextManager[None]:
        """A study's volumes have one budget, so callers take turns with it."""
        return deadline.holding(self._turns.setdefault(id(study), threading.Lock()))
