"""Writes knowledge bases out, and makes them from fitted models."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, Literal, Unpack, get_args

from kbengine.analysis.pitfalls import with_errors
from kbengine.analysis.rewriting import hold, rewriting_axes
from kbengine.data import binding
from kbengine.data.declarations import domain_file
from kbengine.data.frames import Data
from kbengine.data.positions import require_settled
from kbengine.data.table import Table
from kbengine.errors import OptionError, RulesError, check_choice, warn
from kbengine.extraction.black_box import function_of
from kbengine.faces import option
from kbengine.files import PathLike, normalised
from kbengine.formats.builder import Builder
from kbengine.formats.detection import format_of
from kbengine.formats.ensembles.additive import PROBABILITY
from kbengine.formats.phrasing import phrased
from kbengine.formats.writers import json_rules, plain_text, prolog, table
from kbengine.geometry.values import Column, by_value
from kbengine.knowledge.dataset import whole_table
from kbengine.knowledge.deployment import deployment_in
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.fitted import from_fitted, with_features
from kbengine.knowledge.knowledge_base import KnowledgeBase, Source, all_loaded, inside, loads
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.parsing import files_loaded_by
from kbengine.options import DEFAULTS, Options, StudyOptions, checked
from kbengine.program.annotations import TreeHelpers
from kbengine.program.names import Feature
from kbengine.program.program import Program
from kbengine.public import public
from kbengine.reasoning.back_ends import reasoner_for
from kbengine.recognition.assumptions import Doubt, Findings
from kbengine.recognition.shape import OutcomeIn
from kbengine.saving import Notation, check_output, notation_for, write_atomically
from kbengine.study.performance import rule_support
from kbengine.study.study import Study, column_named
from kbengine.syntax.terms import String, Term, Var
from kbengine.syntax.writer import write_term
from kbengine.theory import scope
from kbengine.theory.theory import Theory
from kbengine.translation.flat import RuleList, flat_rules
from kbengine.translation.outcomes import Written

_LONGEST_READ_BACK = 50_000
"""In characters. Reading a longer text would take about as long as all the rest."""


@public
def from_sklearn(
    tree: Any,
    *,
    features: Sequence[str] | None = None,
    name: str = "tree",
    threshold: float | None = None,
    outcome: Literal["probability"] | None = None,
) -> KnowledgeBase:
    """A fitted tree, ensemble or additive model, as a theory that predicts as it does.

    It may be wrapped, and may end a pipeline that scales, imputes or encodes. The theory is then in
    the original units. It is checked against the model's own ``predict``, and refused if they
    differ. Of two classes, the second is given from the probability ``threshold`` up. With
    ``outcome="probability"`` the theory gives that probability instead.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[0], [4]], ["low", "high"])
    >>> kbengine.from_sklearn(tree, features=["x"]).predict({"x": [3]})
    array(['high'], dtype=object)
    """
    function_of(tree)
    if outcome is not None:
        check_choice("the outcome", outcome, [PROBABILITY])
    deployment = deployment_in(checked({"threshold": threshold, "outcome": outcome}))
    return from_fitted(tree, name, partial(with_features, names=features), deployment)


@public
def dumps(
    knowledge_base: Source,
    to: Notation = "prolog",
    data: Data = None,
    **options: Unpack[StudyOptions],
) -> str:
    """The rules in another notation. ``data`` names the features, and adds support to ``csv``.

    >>> print(kbengine.dumps(kbengine.loads("f(X, hot) :- X > 30."), "text"), end="")
    output is hot if X > 30.
    """
    given = checked(options, StudyOptions)
    check_choice("the notation", to, get_args(Notation))
    rows = whole_table(data, given)
    [loaded] = all_loaded([knowledge_base], rows, given)
    text = _written(loaded, to, rows, given)
    if text != loaded.text and len(text) <= _LONGEST_READ_BACK:
        with warnings.catch_warnings(action="ignore"):  # any was given in writing it
            study = Study.build([loaded], rows, given, labels=False)
            if to != "prolog" or not _keeps_its_form(study.theories[0].evaluator):
                read_back = inside(loads(text, name=f"{loaded.name} as {to}"))
                hold(read_back, [loaded], study, _from_cells if to == "csv" else itemgetter(0))
    return text


def _from_cells(answers: Sequence[Column]) -> Column:
    """A carriage return in a label is read back as a line feed, as any line end of a file is."""
    [labels] = answers
    return labels.replaced({text: normalised(text) for text in labels.texts})


@public
def save(
    knowledge_base: Source,
    path: PathLike,
    to: Notation | None = None,
    data: Data = None,
    **options: Unpack[StudyOptions],
) -> None:
    """``dumps`` to a file, whole or not at all. By default its ending picks the notation.

    >>> kbengine.save("examples/wbc/duch.pl", "duch.json")
    """
    to = to or notation_for(path)
    source: PathLike
    if isinstance(knowledge_base, KnowledgeBase):
        source, others = inside(knowledge_base).program.source, inside(knowledge_base).program.files
    else:
        source = knowledge_base
        others = files_loaded_by(source, checked(options, StudyOptions))
    check_output(
        path,
        data=data.source if isinstance(data, Table) else data,
        kept=[domain_file(options.get("domain")), *others],
        rewritten=[source],
        to=to,
        format_of=lambda file: options.get("format") or format_of(file),
    )
    write_atomically(path, dumps(knowledge_base, to, data, **options))


def program_text(loaded: LoadedProgram) -> str:
    """A text that answers every goal, and every instance, as the knowledge base does."""
    if loaded.text:
        return loaded.text
    if loaded.program.decision:
        return _written(loaded, "prolog", None, DEFAULTS)
    program, options = loaded.program, loaded.options
    if options["features"]:
        named = loaded.evaluator().theory.features
        texts = [feature.name for feature in named if feature.is_text]
        program = replace(program, features=[Feature.called(f.name) for f in named], texts=texts)
    return prolog.write(_stating(program, loaded, options["otherwise"]))


def _stating(program: Program, loaded: LoadedProgram, otherwise: Term | None = None) -> Program:
    """With the options that say how it is read as part of its text."""
    predicate, outcome = loaded.options["predicate"], loaded.outcome_argument
    given = {"predicate": predicate, "outcome": outcome, "otherwise": otherwise}
    reading = {name: value for name, value in given.items() if value is not None}
    return replace(program, reading={**program.reading, **reading})


def _written(loaded: LoadedProgram, to: Notation, rows: Table | None, options: Options) -> str:
    column_named(rows, options["target"])
    if to == "prolog" and rows is None and loaded.text:
        return loaded.text
    evaluator = loaded.evaluator(None if rows is None else rows.columns)
    if to == "prolog" and _keeps_its_form(evaluator):
        return _as_written(evaluator.theory, loaded)
    for doubt in evaluator.theory.reading.assumed(Doubt):
        raise RulesError(
            f"these rules can be written only as Prolog: {doubt}", loaded.program.at(doubt.line)
        )
    if rows is not None:
        answers = options["target"], options["predictions"]
        require_settled(evaluator.theory, evaluator.decisions.constants, rows, answers)
    rules = _rule_list(evaluator, rows)
    if to != "prolog":
        _refuse_terms(evaluator)
    elif not evaluator.theory.written.decision:
        usage = evaluator.decisions.usage
        rules = replace(rules, spellings={number: use.spellings for number, use in usage.items()})
    if evaluator.decisions.risks:
        rules = _with_errors(rules, Study.build([loaded], rows, options, labels=False))
    builder = phrased(rules, loaded.name, helpers=to in ("prolog", "json"))
    if to == "prolog":
        return prolog.write(builder.program())
    if to != "csv":
        return plain_text.write(builder) if to == "text" else json_rules.write(builder)
    study = None if rows is None else Study.build([loaded], rows, options)
    return table.write(_csv_lines(evaluator.theory, rules, builder, study))


def _csv_lines(
    theory: Theory, rules: RuleList, builder: Builder, study: Study | None
) -> list[list[object]]:
    """With a study of rows, each rule has its support."""
    lines: list[list[object]] = [["rule", "line", "conditions", "outcome"]]
    for flat, (conditions, outcome, *_) in zip(rules.rules, builder.rules, strict=True):
        line = theory.rules[flat.number - 1].line if flat.number else 0
        is_constant = isinstance(outcome, str | int | float)
        answer = outcome if is_constant or outcome is None else plain_text.outcome_text(outcome)
        tests = plain_text.condition_text(conditions) if conditions else "otherwise"
        lines.append([flat.number or None, line or None, tests, answer])
    if study:
        found = {s.rule: [s.support, s.precision] for s in rule_support(study, study.predictors[0])}
        lines[0] += ["support", "precision"]
        for cells, flat in zip(lines[1:], rules.rules, strict=True):
            cells += found.get(flat.number, [None, None])
    return lines


def _keeps_its_form(evaluator: Evaluator) -> bool:
    """Whether, as Prolog, its clauses are written out as they are."""
    decisions, reading = evaluator.decisions, evaluator.theory.reading
    is_flat = not (decisions.obstacles or decisions.comparisons or decisions.has_scores)
    is_undeclared = bool(decisions.doubts) or any(
        isinstance(each, Doubt | Findings) for each in reading.assumptions
    )
    is_special = evaluator.theory.respelt or reading.program.annotated(TreeHelpers)
    return not is_flat or is_undeclared or bool(is_special)


def _rule_list(evaluator: Evaluator, rows: Table | None) -> RuleList:
    theory, decisions = evaluator.theory, evaluator.decisions
    decisions.require_boxes("any notation but Prolog")
    for remark in scope.set_aside(theory):
        warn(remark)
    columns = (
        {} if rows is None else binding.bind(theory, decisions.usage, rows.columns, rows.source)
    )
    features = [
        Feature.called(columns[n], is_text=f.is_text) if n in columns else f
        for n, f in enumerate(theory.features)
    ]
    numeric = {number for number, use in decisions.usage.items() if use.numeric}
    return RuleList(features, numeric, flat_rules(decisions), theory.written.axes, theory.predicate)


def _refuse_terms(evaluator: Evaluator) -> None:
    """Other notations have only numbers, and one kind of text."""
    theory, decisions = evaluator.theory, evaluator.decisions
    for doubt in decisions.doubts:
        raise RulesError(
            f"these rules can be written only as Prolog: {doubt}", theory.written.at(0)
        )
    for rule, outcome in zip(theory.rules, decisions.outcomes[1:], strict=True):
        if isinstance(outcome, Written):
            is_text = isinstance(outcome.term, String)
            if not is_text or decisions.apart.value(outcome) != by_value(outcome):
                problem = f"the outcome {write_term(outcome.term)} can be written only as Prolog."
                raise RulesError(problem, theory.written.at(rule.line))


def _with_errors(rules: RuleList, study: Study) -> RuleList:
    [evaluator], axes = (each.evaluator for each in study.theories), rewriting_axes(study)
    places, decisions = study.space.places(evaluator), evaluator.decisions
    own = [axes[places.get(number, 0)] for number in range(len(rules.features))]
    reasoner = reasoner_for(own, decisions.conditions(), job="rewriting", missing=True)
    place = evaluator.theory.written.at(0)
    return replace(rules, rules=with_errors(reasoner, [decisions], rules.rules, place))


def _as_written(theory: Theory, loaded: LoadedProgram) -> str:
    """Clauses that are not boxes keep their own form, with loose notation made standard."""
    program, options, decision = theory.reading.written, loaded.options, theory.reading.decision[0]
    if options["features"]:
        texts = [feature.name for feature in theory.features if feature.is_text]
        program = replace(program, features=theory.features, texts=texts)
    if (default := options["otherwise"]) is not None:
        if theory.shape.outcome is not OutcomeIn.LAST_ARGUMENT:
            raise OptionError(
                f"these rules have no outcome argument to write {option('otherwise')} into."
            )
        blanks = [Var("_", place + 1) for place in range(decision.arity - 1)]
        head = theory.reading.goal(blanks, default)
        program = replace(
            program, clauses=[*program.clauses, replace(theory.rules[-1].clause, head=head)]
        )
    told = (fact.predicate for f in theory.features for fact in f.facts if not fact.is_asked)
    program = program if program.decision else _stating(program, loaded)
    return prolog.write(program, tuple(dict.fromkeys(told)))
