"""From a table to rules, with their quality on rows that played no part in making them."""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from kbengine import extras
from kbengine.data import labels as labelling
from kbengine.data.frames import Data, as_table
from kbengine.data.table import Table
from kbengine.errors import DataError, Location, OptionError, listing
from kbengine.extraction import black_box, models, probing
from kbengine.extraction.examples import Examples
from kbengine.extraction.methods import PARAMETERS, ExtractionTask, Method
from kbengine.faces import option
from kbengine.formats.ensembles.additive import Deployment
from kbengine.geometry.values import Column, Integers
from kbengine.knowledge.dataset import opened
from kbengine.knowledge.deployment import DeployedModel
from kbengine.knowledge.knowledge_base import KnowledgeBase, from_rules, inside, load
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import figure
from kbengine.options import OPTIONS, ExtractOptions, Options, QualityOptions, checked, only
from kbengine.program.names import key
from kbengine.public import public
from kbengine.study.labelling import costs_of
from kbengine.study.performance import ClassScore
from kbengine.study.scores import Score
from kbengine.study.scoring import Scorer
from kbengine.study.study import Study, column_named
from kbengine.translation.flat import RuleList
from kbengine.translation.outcomes import Equality

_BLACK_BOX = "black box"


@dataclass(frozen=True)
class Extraction(Result):
    method: Method
    parameters: Mapping[str, Any]
    training_rows: int
    held_out: Score
    """Its loss and scores are against the labels or, with none, against the black box."""
    fidelity_by_class: tuple[ClassScore, ...]
    """On the held-out rows, with the black box's answers as the labels."""
    untested: Mapping[str, int] | None
    """Features that no rule tests, each with the rows whose answer from the black box changes
    when that feature alone does. None if the black box is only a column."""
    probed_rows: int | None
    """How many rows were tried for that."""
    _knowledge_base: KnowledgeBase = field(repr=False, compare=False)

    def summary(self) -> Iterator[str]:
        rows = f"{self.training_rows} rows. On {self.held_out.rows} held-out rows"
        yield f"Extracted from {rows}: {self.held_out.briefly()}."
        if classes := [c for c in self.fidelity_by_class if c.rows]:
            each = (f"{c.label} {figure(c.recall)} of {c.rows:,}" for c in classes)
            yield f"Fidelity by the black box's class: {listing(each)}."
        if self.untested:
            each = (f"{name} ({rows:,})" for name, rows in self.untested.items())
            yield (
                "No rule tests these, yet each alone changes the black box's answer on some of "
                f"{self.probed_rows:,} rows: {listing(each)}."
            )

    def _records(self) -> list[Record]:
        return [self.held_out.record()]

    @property
    def knowledge_base(self) -> KnowledgeBase:
        return self._knowledge_base


@public
def extract(
    method: Method,
    data: Data,
    parameters: Mapping[str, Any] | None = None,
    **options: Unpack[ExtractOptions],
) -> Extraction:
    """Rules from a black box. ``model`` is a name, a file, a fitted model or a function.

    >>> rows = {"data": "examples/wbc/data.csv", "target": "class", "missing": "drop"}
    >>> kbengine.extract("cart", parameters={"leaves": 3}, model="nb", **rows).knowledge_base.size
    3
    """
    if misplaced := [name for name in options if name in PARAMETERS]:
        raise TypeError(f"give {misplaced[0]} among the parameters: {{{misplaced[0]!r}: ...}}.")
    holdout = Holdout(data, checked(options, ExtractOptions), held_out_parts=1)
    rules = holdout.extract(method, parameters or {})
    scored, faithful = holdout.scores(holdout.study(rules, 0))
    return Extraction(
        method,
        dict(parameters or {}),
        holdout.training_rows,
        scored,
        faithful.classes,
        *holdout.untested(rules),
        rules,
    )


class Holdout:
    """A black box, the rows that rules are extracted from, and parts that are held out."""

    def __init__(self, data: Data, options: Options, held_out_parts: int) -> None:
        extras.require("extract")
        self._options, table = options, as_table(opened(data, options), options["columns"])
        self._target, predictions = (
            column_named(table, options[n]) for n in ("target", "predictions")
        )
        model, seed = _black_box(table, options), options["seed"]
        answers = [name for name in (self._target, predictions) if name]
        used, taken = _features(table, options)
        names = list(dict.fromkeys([*taken, *used]))
        if leaked := set(names) & set(answers):
            raise OptionError(f"{leaked.pop()} holds the answers, so it cannot be a feature too.")
        examples = Examples.of(table, names)
        is_dropped = np.isnan(examples.matrix).any(axis=1) & (options["missing"] == "drop")
        rows = np.flatnonzero(~is_dropped)
        if answers:
            labelling.check_renaming(table.column(answers[0]).distinct(), options["labels"])
        columns = {n: labelling.renamed(table.column(n), options["labels"]) for n in answers}
        for column in columns.values():
            rows = rows[~column.is_missing()[rows]]
        predict = None
        if not isinstance(model, str | None):
            predict = black_box.caller(model, examples.only(range(len(taken))), data)
        known = (
            predict(examples.matrix[rows]) if predict and not answers else columns[answers[0]][rows]
        )
        is_regression = _is_regression(known, options, table.source)
        share = options["test_size"] or (0.25 if held_out_parts == 1 else 0.2)
        training, *held_out = _split(
            rows, None if is_regression else known, share, held_out_parts, seed
        )
        classes = known.distinct()
        self.costs = costs = costs_of(
            options["cost"], classes, Equality.among([classes]), is_regression=is_regression
        )
        if predict is None and not predictions:
            labels = columns[answers[0]][training]
            predict = models.trained(
                model or "gb", examples.take(training), labels, is_regression, seed, costs
            )
            costs = {}  # its answers already allow for them

        def said(part: Integers) -> Column:
            return predict(examples.matrix[part]) if predict else columns[answers[-1]][part]

        places, learnt = [*map(names.index, used)], examples.take(training)
        partly = predict and probing.completing(predict, learnt, places)
        self.task = ExtractionTask(
            learnt.only(places), said(training), partly, is_regression, seed, costs
        )
        self._examples, self._predict = examples.take(rows), predict
        self.training_rows = len(training)
        for name, column in columns.items():
            table = table.with_column(name, column)
        self.parts = [table.take(part).with_column(_BLACK_BOX, said(part)) for part in held_out]

    @property
    def judging(self) -> Any:
        """The options by which answers on a held-out part are judged."""
        task = "regression" if self.task.is_regression else "classification"
        return {"target": self._target or _BLACK_BOX, "task": task}

    def extract(self, method: Method, parameters: Mapping[str, Any]) -> KnowledgeBase:
        comment = f"Extracted by {describe(method, parameters)}, from {self.training_rows} rows."
        return named_rules(self.task.rules(method, parameters), method, comment)

    def study(self, rules: KnowledgeBase, part: int) -> Study:
        """Of a held-out part, in which the black box gives the predictions."""
        given = {**self.judging, **only(self._options, "tolerance"), "predictions": _BLACK_BOX}
        return Study.of([rules], self.parts[part], checked(given))

    def untested(self, rules: KnowledgeBase) -> tuple[dict[str, int] | None, int | None]:
        """Of the features that the rules lack, those that are found to sway the black box."""
        if self._predict is None:
            return None, None
        names = [feature.name for feature in self._examples.features]
        tested = {key(name) for name in rules.features}
        places = [place for place, name in enumerate(names) if key(name) not in tested]
        swayed, rows = probing.swayed(self._predict, self._examples, places, self._options["seed"])
        return {names[place]: count for place, count in swayed.most_common() if count}, rows

    def scores(self, study: Study) -> tuple[Score, Score]:
        """Against the labels, though with its fidelity; and against the black box."""
        [theory] = study.theories
        faithful = Scorer(study, study.options).score(theory)
        labelled = replace(study, labelling=replace(study.labelling, predictions=None))
        scored = Scorer(labelled, checked(only(self._options, QualityOptions))).score(theory)
        accuracy, target = (scored.accuracy, self._target) if self._target else (None, None)
        scored = replace(scored, fidelity=faithful.fidelity, accuracy=accuracy, target=target)
        return scored, faithful


def named_rules(rules: RuleList, method: Method, comment: str = "") -> KnowledgeBase:
    """As in ``cart4_9f2c1e``: the method, the size, and a digest of the rules themselves."""
    found = from_rules(rules, method, comment)
    text = "\n".join(rule.clause for rule in found.rules)
    digest = hashlib.sha256(text.encode()).hexdigest()[:6]
    name, own = f"{method}{found.size}_{digest}", inside(found)
    return KnowledgeBase(
        LoadedProgram(name, own.program, own.options, None, own.text, own.original)
    )


def _black_box(table: Table, options: Options) -> Any:
    """A model, or the name of one to train. None leaves it to the predictions, or the default."""
    model, predictions = options["model"], options["predictions"]
    threshold, is_named = options["threshold"], isinstance(model, str | os.PathLike)
    if is_named and model not in OPTIONS["model"].choices and Path(model).is_file():
        model = load(model, data=table, threshold=threshold)
    elif threshold is not None:
        if not hasattr(model, "predict_proba"):
            raise OptionError(
                f"{option('threshold')} needs a model's file, or a fitted model. Otherwise, give "
                f"the cost of each error with {option('cost')}."
            )
        model = DeployedModel(model, Deployment(threshold))
    elif is_named:
        model = str(model)
    if predictions and model is not None:
        raise OptionError(f"give {option('model')} or {option('predictions')}, not both.")
    if not (options["target"] or predictions) and isinstance(model, str | None):
        raise OptionError(
            f"training a model needs {option('target')}. To use an existing model's predictions, "
            f"give {option('predictions')}."
        )
    return model


def _features(table: Table, options: Options) -> tuple[list[str], list[str]]:
    """Those that the rules may test, and those that the black box takes."""
    model, used = options["model"], [*map(table.find, options["use"] or ())]
    is_named = hasattr(model, "feature_names_in_")
    if used and not is_named and getattr(model, "n_features_in_", len(used)) == len(used):
        return used, used
    taken = black_box.inputs_of(model, table, options)
    return used or taken, taken


def _is_regression(known: Column, options: Options, source: str) -> bool:
    """By the answers and ``--task`` alone: the loss is for judging the rules."""
    task, values = checked(only(options, "task")), known.distinct()
    numbers = [value for value in values if not isinstance(value, str)]
    if known.texts and not task["task"] and labelling.is_regression(task, numbers):
        problem = f"the task is regression, but {known.texts[0]!r} is not a number."
        raise DataError(problem, Location(source))
    return labelling.is_regression(task, values)


def describe(method: Method, parameters: Mapping[str, Any]) -> str:
    """As the arguments of ``kbengine extract``."""
    words: list[str] = [method]
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            value = shlex.quote(",".join(f"{feature}={count}" for feature, count in value.items()))
        flag = name.replace("_", "-")
        words += [
            f"--{'' if value else 'no-'}{flag}" if isinstance(value, bool) else f"--{flag} {value}"
        ]
    return " ".join(words)


def _split(
    rows: Integers, classes: Column | None, share: float, parts: int, seed: int
) -> list[Integers]:
    """The training rows, then each held-out part, with the classes in proportion."""
    if not 0 < share * parts < 1:
        raise OptionError(f"{option('test_size')} must lie between 0 and {1 / parts:g}.")
    order = np.random.default_rng(seed).permutation(len(rows))
    if classes is not None:
        order = order[np.argsort(classes.factorize()[0][order], kind="stable")]
    count = round(len(rows) * share * parts)
    held = np.linspace(0, len(rows) - 1, count + 2)[1:-1].round().astype(np.intp)
    found = [np.delete(order, held), *(order[held[part::parts]] for part in range(parts))]
    if not all(map(len, found)):
        raise DataError(f"{len(rows)} rows are too few to hold some out.")
    return [np.sort(rows[part]) for part in found]
