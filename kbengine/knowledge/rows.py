"""Rows as one knowledge base meets them: its samples, one row as an instance, and answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from kbengine.data.domains import Expectation
from kbengine.data.facts import sample_table
from kbengine.data.frames import Data
from kbengine.data.marks import cell_of
from kbengine.data.streams import FileStream
from kbengine.data.table import Table
from kbengine.errors import DataError, OptionError, suggestion, warn
from kbengine.faces import option
from kbengine.geometry.values import Column
from kbengine.knowledge.dataset import Dataset, opened, whole_table
from kbengine.knowledge.firings import Firings
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.options import Options
from kbengine.translation.built_ins import Usage


def rows_for(loaded: LoadedProgram, given: Table | None) -> Table:
    """The table or, with none, the sample facts among the clauses."""
    table = sample_table(loaded.evaluator().theory) if given is None else given
    if table is None:
        raise DataError(
            f"it holds no sample facts. Give rows with {option('data')}.", loaded.program.at(0)
        )
    return table


def own_columns(loaded: LoadedProgram, table: Table) -> dict[str, Column]:
    """Those that these rules read otherwise than the table does: as text, marks or dates."""
    evaluator = loaded.evaluator(table.columns)
    found = {}
    for number, feature in enumerate(evaluator.theory.features):
        for name in feature.among(table.columns):
            expected = Expectation(name)
            expected.add(evaluator.decisions.usage.get(number, Usage()), feature)
            if (column := expected.cells(table)) is not table.column(name):
                found[name] = column
    return found


def typed_instance(
    loaded: LoadedProgram, typed: Mapping[str, object], given: Table | None, row: int | None
) -> dict[str, object]:
    """Values that a user has typed, which change a row, counted from 1, if one is named."""
    if row is None:
        _warn_of_strangers(loaded, list(typed))
        return dict(typed)
    table = rows_for(loaded, given)
    if not 1 <= row <= len(table):
        raise OptionError(f"{option('row')} must be from 1 to {len(table)}, not {row}.")
    own = {name: cell_of(column, row - 1) for name, column in own_columns(loaded, table).items()}
    labels = dict.fromkeys(loaded.evaluator(table.columns).theory.outcome_named(table.columns))
    return table.row(row - 1) | own | labels | {table.find(n): v for n, v in typed.items()}


def _warn_of_strangers(loaded: LoadedProgram, names: Sequence[str]) -> None:
    theory = loaded.evaluator(names).theory
    known = {name for feature in theory.features for name in feature.candidates(names)}
    known.update(theory.outcome_named(names))
    for name in names if all(f.position is None for f in theory.features) else ():
        if name not in known:
            hint = suggestion(name, (feature.name for feature in theory.features))
            warn(f"{name} is not a feature of {loaded.name}, so it has no effect.{hint}")


def answers_on(
    loaded: LoadedProgram, data: Data, options: Options
) -> Iterator[tuple[Dataset, Firings]]:
    """A chunk at a time."""
    data = opened(data, options)
    for chunk in data.chunks() if isinstance(data, FileStream) else [data]:
        table = rows_for(loaded, whole_table(chunk, options))
        evaluator = loaded.evaluator(table.columns)
        dataset = Dataset(table, [evaluator], options)
        yield dataset, dataset.firings(evaluator)
