"""A knowledge base, as users hold it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from kbengine.data.frames import Data
from kbengine.data.table import Table
from kbengine.files import PathLike, read_rules_file
from kbengine.formats.phrasing import phrased
from kbengine.formats.writers import prolog
from kbengine.geometry.values import Integers
from kbengine.knowledge.dataset import Dataset, first_rows, whole_table
from kbengine.knowledge.deployment import require_cut_off
from kbengine.knowledge.explanation import Explanation, explained
from kbengine.knowledge.firings import Firings
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.parsing import distinct_names, numbered, parse
from kbengine.knowledge.rows import answers_on
from kbengine.knowledge.tabular import Record, Tabular
from kbengine.options import ExplainOptions, OpenOptions, Options, PredictOptions, checked
from kbengine.public import public
from kbengine.translation.flat import RuleList
from kbengine.translation.outcomes import Formula, Outcome


@dataclass(frozen=True)
class Rule:
    """One way to reach an outcome."""

    number: int
    line: int | None
    outcome: Outcome
    """None if the rule abstains, or computes its outcome."""
    clause: str
    table_row: int | None = None
    """Its row, if it is from a decision table."""


class KnowledgeBase(Tabular):
    """Clauses with one decision predicate. Made by ``load`` and ``loads``; never changes."""

    def __init__(
        self,
        loaded: LoadedProgram,
        for_table: Callable[[LoadedProgram, Table], LoadedProgram] | None = None,
    ) -> None:
        """``for_table`` is for a model whose answers depend on the types of a table's columns."""
        self.name, self._loaded, self._for_table = loaded.name, loaded, for_table

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self.name}: {len(self._loaded.program.clauses)} clauses>"

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self._loaded.evaluator().theory.features)

    @property
    def size(self) -> int:
        """The number of rules and of a score's terms or, for a tree ensemble, of leaves."""
        return self._loaded.evaluator().size

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        evaluator = self._loaded.evaluator()
        return tuple(
            Rule(
                r.number,
                r.line or None,
                None if isinstance(o, Formula) else o,
                r.clause.shown,
                r.table_row,
            )
            for r, o in zip(evaluator.theory.rules, evaluator.decisions.outcomes[1:], strict=True)
        )

    @public
    def predict(self, data: Data = None, **options: Unpack[PredictOptions]) -> NDArray[Any]:
        """The outcome for each row; None for an abstention.

        >>> kbengine.loads("f(X, hot) :- X > 30.").predict({"x": [35, 20]})
        array(['hot', None], dtype=object)
        """
        given = checked(options, PredictOptions)
        return _joined([v.outcomes() for _, v in self._answers(data, given)])

    @public
    def fires(self, data: Data = None, **options: Unpack[PredictOptions]) -> Integers:
        """The number of the rule that fires on each row; 0 where none does.

        >>> kbengine.loads("f(X, hot) :- X > 30.").fires({"x": [35, 20]})
        array([1, 0])
        """
        given = checked(options, PredictOptions)
        return _joined([v.fired for _, v in self._answers(data, given)])

    def _answers(self, data: Data, options: Options) -> Iterator[tuple[Dataset, Firings]]:
        if self._for_table and not isinstance(data, str | os.PathLike):
            data = whole_table(data, options)
        loaded = meeting(self, data if isinstance(data, Table) else None, options)
        return answers_on(loaded, data, options)

    @public
    def explain(
        self, instance: Mapping[str, object], **options: Unpack[ExplainOptions]
    ) -> Explanation:
        """Asks Prolog which rule fires on one instance. None or NaN is a missing value.

        >>> kbengine.loads("f(X, hot) :- X > 30.").explain({"x": 35}).region
        <Region x > 30>
        """
        given = checked(options, ExplainOptions)
        reader = self._loaded.under(given).reader(tuple(instance), given)
        return explained(reader, instance, given["region"])

    def _records(self) -> list[Record]:
        """A program that is no theory shows its clauses."""
        if self._loaded.has_decision():
            hidden = () if any(rule.table_row for rule in self.rules) else ("table_row",)
            return [{k: v for k, v in asdict(r).items() if k not in hidden} for r in self.rules]
        return [{"line": c.line or None, "clause": c.shown} for c in self._loaded.program.clauses]


Source: TypeAlias = KnowledgeBase | PathLike
SOURCES = KnowledgeBase, str, os.PathLike
"""The same, for ``isinstance``."""


def inside(knowledge_base: KnowledgeBase) -> LoadedProgram:
    """The package's way into a knowledge base, which users do not see."""
    loaded = knowledge_base._loaded  # noqa: SLF001
    loaded.name = knowledge_base.name
    return loaded


def meeting(knowledge_base: KnowledgeBase, table: Table | None, options: Options) -> LoadedProgram:
    """``inside``, for the table and the options of one call."""
    loaded, for_table = inside(knowledge_base).under(options), knowledge_base._for_table  # noqa: SLF001
    if for_table and table is not None:
        loaded = for_table(loaded, table).under(options)
        loaded.name = knowledge_base.name
    return loaded


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@public
def load(
    path: PathLike, *, name: str | None = None, data: Data = None, **options: Unpack[OpenOptions]
) -> KnowledgeBase:
    """Reads rules in any known format from a file. They are named after the file's stem.

    ``data`` is only looked at where the rules are ambiguous without its columns.

    >>> kbengine.load("examples/wbc/duch.pl").features
    ('BN', 'CT')
    """
    given = checked(options, OpenOptions)
    content, table = read_rules_file(path), first_rows(data, given)
    loaded = _read(content, str(path), name or Path(path).stem, table, given, path=Path(path))
    require_cut_off([loaded.program], given)
    return KnowledgeBase(loaded)


@public
def loads(
    text: str | bytes, *, name: str = "rules", data: Data = None, **options: Unpack[OpenOptions]
) -> KnowledgeBase:
    """``load``, from text.

    >>> kbengine.loads("hot if Heat > 30", otherwise="mild").size
    2
    """
    given = checked(options, OpenOptions)
    loaded = _read(text, name, name, first_rows(data, given), given)
    require_cut_off([loaded.program], given)
    return KnowledgeBase(loaded)


def _read(
    content: str | bytes,
    source: str,
    name: str,
    table: Table | None,
    options: Options,
    text: str = "",
    path: Path | None = None,
) -> LoadedProgram:
    program = parse(content, source, table, options, must_decide=True, path=path)
    loaded = LoadedProgram(name, program, options, text=text, original=content)
    loaded.evaluator()
    return loaded


def all_loaded(
    sources: Sequence[Source], table: Table | None, options: Options, *, is_all: bool = True
) -> list[LoadedProgram]:
    """Knowledge bases or their paths, under the options of one call.

    Unless they are all that the call reads, its threshold may be for something else.
    """
    names = iter(distinct_names([s for s in sources if not isinstance(s, KnowledgeBase)]))

    def read(path: PathLike) -> LoadedProgram:
        return _read(read_rules_file(path), str(path), next(names), table, options, path=Path(path))

    found = [
        meeting(s, table, options) if isinstance(s, KnowledgeBase) else read(s) for s in sources
    ]
    if is_all:
        require_cut_off((each.program for each in found), options)
    return _told_apart(found)


def all_programs(sources: Sequence[Source], options: Options) -> list[LoadedProgram]:
    """As ``all_loaded``, for programs that need be no theories."""
    names = iter(distinct_names([s for s in sources if not isinstance(s, KnowledgeBase)]))

    def read(path: PathLike) -> LoadedProgram:
        program = parse(read_rules_file(path), str(path), None, options, path=Path(path))
        return LoadedProgram(next(names), program, options)

    return _told_apart(
        [inside(s).under(options) if isinstance(s, KnowledgeBase) else read(s) for s in sources]
    )


def _told_apart(found: Sequence[LoadedProgram]) -> list[LoadedProgram]:
    return [*map(LoadedProgram.named, found, numbered([each.name for each in found]))]


def from_rules(rules: RuleList, name: str, comment: str = "") -> KnowledgeBase:
    """Goes by way of Prolog text, so that the saved text is exactly the knowledge base."""
    builder = phrased(rules, name)
    if not rules.keeps_unused:
        builder.drop_unused_features()
    text = prolog.write(builder.program(), comment=comment)
    by_name = all(feature.position is None for feature in builder.features)
    names = [feature.name for feature in builder.features] if by_name else None
    options = checked({"format": "prolog", "features": names})
    return KnowledgeBase(_read(text, name, name, None, options, text))
