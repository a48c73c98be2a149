"""Sorts what a user gives into theories, among them additive models, and opaque models."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, cast

from kbengine.data import labels, positions
from kbengine.data.frames import Data, as_table
from kbengine.data.table import Table
from kbengine.errors import LimitError, OptionError, warn
from kbengine.extraction import black_box
from kbengine.faces import option
from kbengine.formats.ensembles.additive import PROBABILITY, Additive, NoTheory
from kbengine.formats.ensembles.fitted import NotAdditive
from kbengine.geometry.values import Column
from kbengine.knowledge.dataset import opened
from kbengine.knowledge.deployment import DeployedModel, deployment_in, past_reading
from kbengine.knowledge.fitted import from_fitted, with_features
from kbengine.knowledge.knowledge_base import SOURCES, KnowledgeBase, Source, all_loaded
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.parsing import numbered
from kbengine.knowledge.rows import answers_on
from kbengine.options import LimitOptions, Options, checked, only
from kbengine.program.annotations import Deployed
from kbengine.study.opaque import COLUMN, OpaqueModel, names_column

Model: TypeAlias = Source | Any
"""Rules or their path; ``"column:NAME"``; anything with ``predict``; or a function of a frame."""

PREDICTIONS = "the model"


def _is_source(given: Model) -> bool:
    return isinstance(given, SOURCES) and not names_column(given)


def entered(
    given: Sequence[Model], data: Data, options: Options, model: Model | None = None
) -> tuple[list[Source | OpaqueModel], Data, Options]:
    """What a study is made of. The answers of a further ``model`` become its predictions.

    The rows are read whole if there is any model or column.
    """
    if model is None and all(map(_is_source, given)):
        return list(given), data, options
    for each in (*given, model):
        if not isinstance(each, (*SOURCES, OpaqueModel | None)):
            black_box.function_of(each)
    if data is None:
        raise OptionError(
            "a model or a column of predictions can be evaluated only on rows. Give them with "
            f"{option('data')}."
        )
    table = as_table(opened(data, options), options["columns"])
    has_fitted = any(map(_has_cut_off, (*given, model)))
    read: list[LoadedProgram] = []
    if model is not None:
        if options["predictions"] is not None:
            raise OptionError(f"give {option('model')} or {option('predictions')}, not both.")
        table, name = _with_answers(model, table, data, options, read)
        options = checked({"predictions": name}, over=options)

    def subject(model: Model, name: str) -> Source | OpaqueModel:
        if _is_source(model) or isinstance(model, OpaqueModel):
            return model
        if names_column(model):
            return OpaqueModel(table.find(column := model.removeprefix(COLUMN)), column)
        return _as_theory(model, name, table, options) or OpaqueModel(
            name, _deployed(model, options), data
        )

    names = numbered([getattr(each, "__name__", type(each).__name__) for each in given])
    subjects = [*map(subject, given, names)]
    if options["threshold"] is None or not (has_fitted or _are_deployed(read)):
        return subjects, table, options
    # The threshold has had a use, so the files are read with it here, and it is passed on no more.
    places = [n for n, each in enumerate(subjects) if isinstance(each, str | os.PathLike)]
    files = all_loaded([cast(Source, subjects[n]) for n in places], table, options, is_all=False)
    for place, loaded in zip(places, files, strict=True):
        subjects[place] = KnowledgeBase(loaded)
    return subjects, table, past_reading(options)


def _has_cut_off(model: Model) -> bool:
    return hasattr(model, "predict_proba") or type(model).__name__ == "Booster"


def _are_deployed(read: Sequence[LoadedProgram]) -> bool:
    return any(each.program.annotated(Deployed) for each in read)


def _deployed(model: Any, options: Options) -> Any:
    deployment = deployment_in(options)
    is_asked = deployment.option and hasattr(model, "predict_proba")
    return DeployedModel(model, deployment) if is_asked else model


def _named(model: Any, table: Table, options: Options, trees: Additive) -> Additive:
    """One with no names for its features takes the columns that an opaque model would.

    If those leave a doubt, it keeps its positions, and binding them asks for names.
    """
    if isinstance(trees.features[0], str):
        return trees
    names = options["features"] or black_box.inputs_of(model, table, options)
    is_doubtful = not options["features"] and any(map(positions.names_an_index, names))
    is_clear = not is_doubtful and len(names) == len(trees.features)
    return with_features(trees, names) if is_clear else trees


def _as_theory(model: Any, name: str, table: Table, options: Options) -> KnowledgeBase | None:
    """Its classes are renamed as the labels are, as an opaque model's answers would be."""

    def named(trees: Additive) -> Additive:
        if options["labels"] and trees.classes:
            classes = labels.renamed(Column.of(trees.classes), options["labels"])
            trees = replace(trees, classes=classes.cells())
        return _named(model, table, options, trees)

    try:
        return from_fitted(model, name, named, deployment_in(options))
    except NotAdditive:
        return None
    except (NoTheory, LimitError) as refusal:
        warn(f"{name} is evaluated only on the rows, since {refusal.message}")
        return None


def _with_answers(
    model: Model, table: Table, like: Data, options: Options, read: list[LoadedProgram]
) -> tuple[Table, str]:
    """A table that holds the model's answers, and the name of their column. It adds to ``read``."""
    if names_column(model):
        return table, model.removeprefix(COLUMN)
    if type(model).__name__ == "Booster":  # whose own predict gives no classes
        named = partial(_named, model, table, options)
        model = from_fitted(model, PREDICTIONS, named, deployment_in(options))
    if _is_source(model):
        own = checked(only(options, LimitOptions, "classes", "engine", "target", "threshold"))
        if options["outcome"] == PROBABILITY:
            own = checked({"outcome": PROBABILITY}, over=own)
        read += all_loaded([model], table, own, is_all=False)
        [(_, firings)] = answers_on(read[-1], table, own)
        said = firings.column()
    else:
        names = black_box.inputs_of(model, table, options)
        said = black_box.answers_on(_deployed(model, options), table, names, like)
    return table.with_column(PREDICTIONS, said), PREDICTIONS
