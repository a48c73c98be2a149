"""Takes a study's tallies over all of the data: in memory, chunk by chunk, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from kbengine.data.cluster import DaskStream, is_dask_frame
from kbengine.data.frames import Data, as_table
from kbengine.data.labels import Seen
from kbengine.data.streams import ParquetStream, Stream
from kbengine.data.table import Table
from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.knowledge.dataset import Dataset, RowSummary, opened, whole_table
from kbengine.knowledge.knowledge_base import Source
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.rows import rows_for
from kbengine.options import DEFAULTS, Options, checked
from kbengine.study import labelling
from kbengine.study.labelling import LabelSummary, TargetEvidence
from kbengine.study.opaque import OpaqueModel
from kbengine.study.predictors import Explainer
from kbengine.study.study import Study, Subject, column_named, fire, require_rows, subjects_of
from kbengine.translation.outcomes import UNKNOWN

Measure = Callable[[Study], Sequence[Any]]
"""Takes tallies, each of which can be added to its like from other rows."""


@dataclass(frozen=True)
class _Tallied:
    summary: RowSummary
    tallies: Sequence[Any]

    def __add__(self, other: _Tallied) -> _Tallied:
        added = [mine + theirs for mine, theirs in zip(self.tallies, other.tallies, strict=True)]
        return _Tallied(self.summary + other.summary, added)


def tallied(
    given: Sequence[Source | Explainer | OpaqueModel],
    data: Data,
    options: Options,
    measure: Measure,
    *,
    by_region: bool = False,
) -> tuple[Study, Sequence[Any]]:
    """The tallies of all the rows, and a study whose summary is that of all of them too.

    The regions of a score depend on the rows, so tallies ``by_region`` need them all at once.
    """
    data = _opened(data, options)
    first = data.head if isinstance(data, Stream) else whole_table(data, options)
    subjects = subjects_of(given, first, options)
    theories = [subject for subject in subjects if isinstance(subject, LoadedProgram)]
    needs_all_rows = options["folds"] is not None or len(theories) < len(subjects)
    if by_region and isinstance(data, Stream):
        evaluators = (each.evaluator(data.head.columns) for each in theories)
        needs_all_rows |= any(each.explains_locally(options["region"]) for each in evaluators)
    if isinstance(data, DaskStream) and needs_all_rows:
        raise OptionError(
            "Dask cannot be used with folds, explainers or opaque models, or to compare "
            f"ensembles. It compares points scores only with {option('region', 'exclusive')}."
        )
    if isinstance(data, Stream):
        if not (needs_all_rows or (isinstance(data, ParquetStream) and len(data.pieces) == 1)):
            return _in_chunks(theories, data, options, measure)
        first = as_table(data)
    table = rows_for(theories[0], first) if theories else as_table(first)
    study = Study.build(subjects, table, options)
    study = study.explaining(options["region"]) if by_region else study
    return study, measure(study)


def _opened(data: Data, options: Options) -> Data:
    data, scheduler = opened(data, options), options["scheduler"]
    if is_dask_frame(data):
        return DaskStream(data.to_delayed(), scheduler)
    if scheduler is not None and not isinstance(data, ParquetStream):
        raise OptionError(f"{option('scheduler')} needs Parquet files that every worker can read.")
    return data if scheduler is None else DaskStream(data.pieces, scheduler)


def _in_chunks(
    theories: Sequence[LoadedProgram], data: Stream, options: Options, measure: Measure
) -> tuple[Study, Sequence[Any]]:
    """A pass to find the labels if they are not named, one to list them, and one to tally."""
    head = data.head
    target, predictions = (column_named(head, options[name]) for name in ("target", "predictions"))
    if target is None:
        dataset, predictors = fire(theories, head, options)
        names, words = labelling.candidates(head, dataset, predictors, predictions)
        job = partial(TargetEvidence.of, names, words)
        evidence = data.total(job) if names and words else job(head)
        target = labelling.guessed_target(evidence, words, predictors)
    # A replaced factor plays no part in the tallies, and might not travel to a cluster.
    travelling = checked({"target": target, "factors": None}, over=options)
    names = [name for name in (predictions, target) if name]
    label_summary = data.total(partial(_summarised, theories, travelling, names))
    totals = data.total(partial(_measured, theories, travelling, label_summary, measure))
    require_rows(totals.summary, head)
    study = Study.build(
        theories, head, checked({"target": target}, over=options), label_summary=label_summary
    )
    return replace(study, summary=totals.summary), totals.tallies


def _summarised(
    theories: Sequence[LoadedProgram], options: Options, names: Sequence[str], chunk: Table
) -> LabelSummary:
    """Features are read only if they decide which rows count, or what the outcomes are."""
    evaluators = [theory.evaluator(chunk.columns) for theory in theories]
    if any(UNKNOWN in evaluator.decisions.outcomes for evaluator in evaluators):
        return LabelSummary.of(*fire(theories, chunk, options), names)
    is_dropping = options["missing"] == "drop"
    dataset = Dataset(chunk, evaluators, options) if is_dropping else Dataset(chunk, [], DEFAULTS)
    return replace(LabelSummary.of(dataset, [], names), computed=[Seen([])] * len(theories))


def _measured(
    theories: Sequence[Subject],
    options: Options,
    label_summary: LabelSummary,
    measure: Measure,
    chunk: Table,
) -> _Tallied:
    study = Study.build(theories, chunk, options, label_summary=label_summary)
    return _Tallied(study.summary, measure(study))
