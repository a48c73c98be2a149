"""One self-contained page on several theories."""

from __future__ import annotations

import base64
import hashlib
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

from kbengine import extras
from kbengine.analysis.gate import FIRST_ANSWERS
from kbengine.analysis.wording import boxes_in_words
from kbengine.data.declarations import domain_file
from kbengine.data.frames import Data
from kbengine.errors import KBEngineWarning, OptionError, assignments, counted
from kbengine.faces import option
from kbengine.files import PathLike
from kbengine.knowledge.dataset import whole_table
from kbengine.knowledge.deployment import past_reading
from kbengine.knowledge.knowledge_base import KnowledgeBase
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.region import boxes_of
from kbengine.knowledge.rows import rows_for
from kbengine.layout import truth
from kbengine.metrics.noise import verdict
from kbengine.metrics.quality import Wind
from kbengine.metrics.similarity import FIGURES, METRICS
from kbengine.options import ReportOptions, checked
from kbengine.public import public
from kbengine.report.page import pictures, rows, rules
from kbengine.report.page.figures import figure, percent, quantity, tested
from kbengine.report.page.findings import Findings, Report, by_distance
from kbengine.report.page.inputs import option_texts
from kbengine.report.page.sliders import sliders, standings
from kbengine.report.page.summary import summary
from kbengine.saving import check_output, write_atomically
from kbengine.study.bands import cost
from kbengine.study.chances import chances_of
from kbengine.study.groups import named
from kbengine.study.models import Model, entered
from kbengine.study.scores import LOSS_TITLES
from kbengine.study.study import Study, subjects_of


@public
def write_report(
    knowledge_bases: Sequence[Model],
    data: Data,
    path: PathLike,
    *,
    properties: Sequence[PathLike] | PathLike = (),
    **options: Unpack[ReportOptions],
) -> Report:
    """Writes an HTML page that works offline. The last knowledge base is the reference.

    A fitted model, a function of a frame or ``"column:NAME"`` may stand for any but one of them.
    Each theory is held to the ``properties``, as by ``verify``.

    >>> paths = ["examples/wbc/duch.pl"]
    >>> kbengine.write_report(paths, "examples/wbc/data.csv", "duch.html", target="class").rows
    699
    """
    extras.require("report")
    given = checked(options, ReportOptions)
    if not knowledge_bases:
        raise OptionError("a report takes a list of at least one knowledge base.")
    wind = Wind.of(given["wind"], given["factors"])
    texts = option_texts(given)
    with _noting_warnings() as noted:
        like, (entries, data, given) = data, entered(knowledge_bases, data, given)
        subjects = subjects_of(entries, table := whole_table(data, given), given)
        given = past_reading(given)
        if not (loaded := [each for each in subjects if isinstance(each, LoadedProgram)]):
            raise OptionError("a report needs at least one knowledge base. For models, use score.")
        sources = [file for each in loaded for file in (each.program.source, *each.program.files)]
        stated = [properties] if isinstance(properties, str | os.PathLike) else properties
        check_output(
            path,
            data=table and table.source,
            kept=[domain_file(given["domain"]), *sources, *stated],
        )
        theories = [KnowledgeBase(s) if isinstance(s, LoadedProgram) else s for s in subjects]
        study = Study.build(subjects, table := rows_for(loaded[0], table), given)
        has_events = given["positive"] is not None
        chances = chances_of(knowledge_bases, table, like, given) if has_events else {}
        findings = Findings(study, theories, table, chances)
        report = findings.report(stated, texts)
        drawn = {
            "overlays": [*map(pictures.overlay, findings.pairs)],
            "curves": pictures.risk_curves(report.ranking),
            "group_curves": pictures.risk_curves(report.ranking, by_group=True),
        }
    report = replace(report, warnings=tuple(noted), _summary=tuple(summary(report, study, wind)))
    write_atomically(path, _render(report, study, drawn, wind))
    return report


@contextmanager
def _noting_warnings() -> Iterator[list[str]]:
    """Once the block ends, the list holds kbengine's warnings, and the caller gets each once."""
    noted: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", KBEngineWarning)
        yield noted
    for text, warning in {str(each.message): each for each in caught}.items():
        if issubclass(warning.category, KBEngineWarning):
            noted.append(text)
        warnings.warn_explicit(text, warning.category, warning.filename, warning.lineno)


def _render(
    report: Report, study: Study, drawn: Mapping[str, list[pictures.Picture]], wind: Wind
) -> str:
    import jinja2

    loader = jinja2.PackageLoader("kbengine.report.page")
    templates = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        figure=figure,
        percent=percent,
        counted=counted,
        instance=assignments,
        verdict=truth,
        quantity=quantity,
        tested=tested,
        noise=verdict,
        cost=cost,
        group=named,
        plainly=lambda text: text.replace(FIRST_ANSWERS, "every case in which no value is missing"),
        in_words=lambda region: boxes_in_words(boxes_of(region)),
    )
    style, script = (loader.get_source(templates, name)[0] for name in ("page.css", "page.js"))
    return templates.get_template("page.html").render(
        report=report,
        **drawn,
        wordings=[rules.worded(study, theory) for theory in study.theories],
        costs=study.options["cost"] or {},
        factors=pictures.factors(wind),
        misses=[rows.misses(study, theory) for theory in study.theories],
        is_regression=study.is_regression,
        has_accuracy=study.has_accuracy,
        is_sliced=len(study.space.features) > 2,
        sliders=sliders(wind),
        standings=standings(report, wind),
        similarity_figures=METRICS if by_distance(report, study) else FIGURES,
        by_distance=by_distance(report, study),
        metrics=METRICS,
        option=option,
        losses=LOSS_TITLES,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_allowed(style)}; "
        f"script-src {_allowed(script)}; base-uri 'none'; form-action 'none'",
    )


def _allowed(code: str) -> str:
    """The Content-Security-Policy source that admits this inline code and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
