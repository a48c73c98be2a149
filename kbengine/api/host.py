"""Answers the requests that the predicates in prolog/kbengine.pl make."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, cast

import numpy as np

from kbengine.api import region as regions
from kbengine.api import replies
from kbengine.api.checking import check
from kbengine.api.comparison import Basis, Comparison, compare_in
from kbengine.api.conversion import dumps
from kbengine.api.difference import diff
from kbengine.api.explanation import Explanation, rule_region
from kbengine.api.knowledge_base import KnowledgeBase
from kbengine.api.options import LabelOptions, StudyOptions
from kbengine.api.replies import yes
from kbengine.api.rewriting import merge, simplify
from kbengine.api.sample import read_axes
from kbengine.api.scoring import Score, Scorer
from kbengine.api.space import Space
from kbengine.api.study import Study
from kbengine.api.why_not import why_not
from kbengine.data import labels
from kbengine.data.labels import Classes
from kbengine.data.table import Table
from kbengine.errors import (
    DataError,
    LimitError,
    OptionError,
    RulesError,
    check_choice,
    listing,
    suggestion,
)
from kbengine.formats.writers import prolog
from kbengine.geometry.condition import Condition
from kbengine.geometry.grid import Grid, OverBudget
from kbengine.geometry.matching import masks
from kbengine.geometry.values import Cell, Rows
from kbengine.metrics.losses import alike
from kbengine.metrics.similarity import FIGURES
from kbengine.theory import arithmetic, flow
from kbengine.theory.names import Feature
from kbengine.theory.terms import Compound, String, Term, arguments, indicator, make
from kbengine.theory.writer import write_term

_MEASURES = ("accuracy", "size", "coverage", "volume_coverage", "qs", "fire", "wind")


class Host:
    """One state of an engine. It never changes, so that what it has worked out stays true."""

    def __init__(
        self,
        knowledge_bases: Mapping[str, KnowledgeBase],
        table: Table | None,
        options: LabelOptions,
    ) -> None:
        self.knowledge_bases, self.table, self.options = knowledge_bases, table, options
        self.study = cache(self._study)
        self._comparison = cache(self._compare)
        self._score = cache(self._scored)
        self._space = cache(self._own_space)

    def answer(self, request: Term) -> Term:
        called = indicator(request)
        handler: Callable[..., Term] | None = called and getattr(self, f"_on_{called.name}", None)
        if handler is None:
            raise OptionError(f"the engine cannot answer {write_term(request)}.")
        try:
            return handler(*arguments(request))
        except OverBudget:
            raise LimitError("the region has too many boxes to work with.") from None

    def named(self, name: Term) -> KnowledgeBase:
        if isinstance(name, str) and name in self.knowledge_bases:
            return self.knowledge_bases[name]
        text, known = write_term(name), self.knowledge_bases
        hint = suggestion(text, known) or f" Loaded: {listing(known) or 'none'}."
        raise OptionError(f"there is no knowledge base named {text}.{hint}")

    def rows(self) -> Table:
        if self.table is not None:
            return self.table
        for name in arguments(self._on_theories()):
            if self.named(name)._reasoner.theory.shape.lookups:
                return self.named(name)._table(None)
        raise DataError("that goal needs rows. Give them with --data, or Engine.attach.")

    def _study(self, *names: Term) -> Study:
        options = cast(StudyOptions, self.options)
        return Study([self.named(name) for name in names], self.rows(), options)

    def _on_knowledge_bases(self) -> Term:
        return tuple(self.knowledge_bases)

    def _on_theories(self) -> Term:
        """The knowledge bases that have a decision predicate."""
        return tuple(name for name, each in self.knowledge_bases.items() if _decides(each))

    def _on_decides(self, name: Term) -> Term:
        return yes(name if _decides(self.named(name)) else None)

    def _on_row_count(self) -> Term:
        return len(self.rows())

    @cached_property
    def _instances(self) -> tuple[dict[str, list[Cell]], list[Cell] | None]:
        table, target = self.rows(), self.options.get("target")
        if target is None and (theories := arguments(self._on_theories())):
            target = self.study(*theories).find_target()
        target = None if target is None else table.find(target)
        lowered = [name.lower() for name in table.columns]
        features = {
            low if lowered.count(low) == 1 else name: table.column(name).cells()
            for name, low in zip(table.columns, lowered, strict=True)
            if name != target
        }
        if target is None:
            return features, None
        new_names, column = self.options.get("labels"), table.column(target)
        return features, (labels.renamed(column, new_names) if new_names else column).cells()

    def _on_instance(self, row: int) -> Term:
        features, known = self._instances
        instance = tuple(
            make("=", name, replies.cell(cells[row - 1])) for name, cells in features.items()
        )
        return make("row", instance, replies.cell(known[row - 1] if known else None))

    def explanation(self, name: Term, instance: Term) -> Explanation:
        return self.named(name).explain(self.values(instance), domain=self.options.get("domain"))

    @staticmethod
    def values(instance: Term) -> dict[str, object]:
        values: dict[str, object] = {}
        for pair in arguments(instance):
            match pair:
                case Compound("=", (str(feature), str() | int() | float() | String() as value)):
                    if feature in values:
                        raise DataError(f"the instance gives {feature} twice.")
                    values[feature] = value.text if isinstance(value, String) else value
                case _:
                    raise DataError(
                        f"an instance is a list such as [bn=3, ct= ?], not {write_term(pair)}."
                    )
        return values

    def _on_decide(self, name: Term, instance: Term) -> Term:
        found = self.explanation(name, instance)
        return make("decision", yes(found.rule), yes(found.outcome))

    def _on_explain(self, name: Term, instance: Term) -> Term:
        found = self.explanation(name, instance)
        if found.rule is None or found.outcome is None:
            return "no"
        details = (
            make("line", found.line or 0),
            make("clause", String(found.clause or "")),
            make("conditions", tuple(String(condition.goal) for condition in found.conditions)),
            make("region", replies.region(found.region)),
            make("proof", found.proof.term if found.proof else "omitted"),
        )
        return yes(make("explanation", found.outcome, found.rule, details))

    def _on_size(self, name: Term) -> Term:
        return self.named(name).size

    def _own_space(self, name: Term) -> Space:
        return Space([self.named(name)._reasoner], read_axes(self.options.get("domain")))

    def _on_rule(self, name: Term, rule: int) -> Term:
        reasoner = self.named(name)._reasoner
        region = rule_region(self._space(name), reasoner, rule, "sound")
        outcome = replies.outcome(reasoner.decisions.outcomes[rule], self.named(name).features)
        return make("rule", outcome, replies.region(region))

    def _grid(
        self, terms: Sequence[Term], *, observed: bool
    ) -> tuple[Grid, list[Condition], Space]:
        """Regions over the declared domains and, if ``observed``, those of the data."""
        theories = [self.named(name)._reasoner for name in arguments(self._on_theories())]
        space = Space([], Space(theories, read_axes(self.options.get("domain"))).declared)
        table, conditions = self.table if observed else None, []
        for region in map(regions.from_term, terms):
            place_of = {}
            for name, usage in regions.usage_of(region).items():
                known = Feature.called(name).candidates(space.names) or [name]
                column = known[0] if table is None else regions.column_for(name, table.columns)
                place_of[name] = space.add(column, usage)
            conditions.append(regions.condition_of(region, place_of))
        axes = [f.axis(f.checked(table)) for f in space.features] if table else space.open_axes()
        return Grid(axes, conditions), conditions, space

    def _on_volume(self, region: Term) -> Term:
        grid, [condition], _ = self._grid([region], observed=True)
        if not grid.bounded:
            raise DataError("a volume needs a bounded domain. Give --data or --domain.")
        return float(grid.volume(grid.cubes(condition)))

    def _on_split(self, region: Term, other: Term) -> Term:
        grid, [whole, part], _ = self._grid([region, other], observed=False)
        halves = (regions.from_cubes(grid, half) for half in grid.split(grid.cubes(whole), part))
        return make("split", *map(replies.region, halves))

    def _on_region_rows(self, region: Term) -> Term:
        if (table := self.table) is None:
            return ()
        _, conditions, space = self._grid([region], observed=True)
        rows = Rows(tuple(feature.checked(table) for feature in space.features), len(table))
        return tuple((1 + np.flatnonzero(next(masks(conditions, rows)))).tolist())

    def _on_same_outcome(self, one: Term, other: Term) -> Term:
        values = arithmetic.constant_value(one), arithmetic.constant_value(other)
        if values[0] is None or values[1] is None:
            return yes("true" if one == other else None)
        code = Classes([]).code
        return yes("true" if code(values[0]) == code(values[1]) else None)

    def _on_verdicts(self, name: Term) -> Term:
        study = self.study(name)
        [contender] = study.contenders
        fired, answers = contender.verdicts.answering(), study.answers(contender)
        marks = np.full(len(fired), "unlabelled", dtype=object)
        if target := study.find_target():
            truth = study.truth(target)
            marks[~np.isnan(truth)] = "wrong"
            marks[alike(answers, truth, study.tolerance or 0.0)] = "right"
        rows = zip(study.sample.row_numbers.tolist(), fired.tolist(), marks, strict=True)
        return tuple(make("verdict", row, rule or "?", mark) for row, rule, mark in rows)

    def vet(self, name: str) -> None:
        """Raises what would be raised later: by its shape, the sandbox, or a run on the data."""
        reasoner = self.named(name)._reasoner
        reasoner.runtime.session.check(reasoner.unit, reasoner.runtime.time_limit)
        if self.table is not None:
            study = self.study(name)
            if study.target is not None:
                study.truth(study.target)

    def _on_text(self, name: Term) -> Term:
        knowledge_base = self.named(name)
        is_theory = _decides(knowledge_base)
        return String(dumps(knowledge_base) if is_theory else prolog.write(knowledge_base._program))

    def _compare(self, first: Term, second: Term, options: Term) -> Comparison:
        chosen: dict[str, Any] = {}
        for option in arguments(options):
            match option:
                case Compound("subset" | "count" | "region" as name, (str(value),)):
                    chosen[name] = value.replace("_", "-")
                case _:
                    raise OptionError(
                        f"{write_term(option)} is no option. Use subset(S), count(C) or region(R)."
                    )
        pair = sorted((first, second), key=str)
        study = self.study(*pair)
        ordered = study.contenders if pair[0] == first else study.contenders[::-1]
        return compare_in(study, ordered[0], ordered[1], Basis(**chosen))

    def _on_similarity(self, first: Term, second: Term, metric: Term, options: Term) -> Term:
        check_choice("the metric", metric, FIGURES)
        return yes(getattr(self._comparison(first, second, options), str(metric)))

    def _scored(
        self, name: Term, readability: Any, wind: tuple[Any, ...] = (1, 1, 1), psi: float = 1
    ) -> Score:
        study = self.study(name)
        scorer = Scorer(study, {"wind": wind, "psi": psi, "readability": readability})
        return scorer.score(study.contenders[0])

    def _on_quality(self, name: Term, measure: Term, readability: Term) -> Term:
        match measure:
            case "size":
                return yes(self.named(name).size)
            case Compound("wind" | "log_wind" as figure, (_, _, _) as weights):
                return yes(getattr(self._score(name, readability, weights), figure))
            case Compound("fire", (int() | float() as psi,)):
                return yes(self._score(name, readability, psi=psi).fire)
            case str() if measure in _MEASURES:
                return yes(getattr(self._score(name, readability), measure))
        raise OptionError(
            f"{write_term(measure)} is no measure. Use accuracy, size, coverage, volume_coverage, "
            "qs, fire(Psi), wind(A, B, G) or log_wind(A, B, G)."
        )

    def _on_check(self, name: Term) -> Term:
        return replies.findings(check(self.named(name), self.table, limit=None, **self.options))

    def _on_diff(self, first: Term, second: Term) -> Term:
        found = diff(self.named(first), self.named(second), self.table, limit=None, **self.options)
        return replies.disagreements(found)

    def _on_equivalent(self, first: Term, second: Term) -> Term:
        found = diff(self.named(first), self.named(second), self.table, limit=1, **self.options)
        return {True: "true", False: "false", None: "unknown"}[found.equivalent]

    def _on_simplify(self, name: Term, order: Term) -> Term:
        unordered = order == "unordered"
        return String(
            dumps(simplify(self.named(name), self.table, unordered=unordered, **self.options))
        )

    def _on_merge(self, names: Term, vote: Any) -> Term:
        members = [self.named(name) for name in arguments(names)]
        return String(dumps(merge(members, self.table, by=vote, **self.options)))

    def _on_why_not(self, name: Term, instance: Term, outcome: Any, fixed: Any) -> Term:
        found = why_not(
            self.named(name),
            self.values(instance),
            outcome,
            self.table,
            fixed=fixed,
            **self.options,
        )
        return replies.reasons(found)


def _decides(knowledge_base: KnowledgeBase) -> bool:
    """A relational program may have one uncalled predicate too, but that one usually recurses."""
    try:
        theory, decisions = knowledge_base._reasoner.theory, knowledge_base._reasoner.decisions
    except RulesError:
        return False
    if not (decisions.obstacles or theory.shape.lookups):
        return decisions.size > 0
    roots = theory.shape.predicates
    clauses = [clause for root in roots for clause in theory.written.predicates.get(root, ())]
    return flow.reachable(theory.written, clauses).isdisjoint(roots)
