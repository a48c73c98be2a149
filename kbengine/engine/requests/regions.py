"""Measuring regions, and combining them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kbengine import deadline
from kbengine.data.declarations import declared_axes, read_domain
from kbengine.data.table import Table
from kbengine.engine.state import State
from kbengine.errors import DataError, LimitError
from kbengine.faces import offers, option
from kbengine.geometry.condition import Condition
from kbengine.geometry.matching import holds
from kbengine.geometry.values import Rows
from kbengine.knowledge.region import NamedBoxes, column_for
from kbengine.knowledge.space import FeatureSpace
from kbengine.options import FROM_DATA
from kbengine.program.names import Feature
from kbengine.reasoning.back_ends import reasoner_for
from kbengine.reasoning.sets import where
from kbengine.syntax.terms import Term, make
from kbengine.translation.built_ins import Usage


def on_volume(state: State, region: Term) -> Term:
    space, conditions = _placed(state, [region], state.table)
    axes = space.open_axes()
    if state.table is not None:
        observed = [f.observed(f.checked(state.table), state.table) for f in space.features]
        axes = space.axes(observed, is_typical=state.options["domain"] == FROM_DATA)
    reasoner = reasoner_for(axes, conditions, deadline=deadline.current())
    if not reasoner.bounded:
        fix = f"Give {option('data')} or {option('domain')}."
        fix = fix if offers("domain") else "Declare one with feature/2."
        raise DataError(f"a volume needs a bounded domain. {fix}")
    if (volume := reasoner.volume(where(conditions[0]))) is None:
        deadline.current().check()
        raise LimitError("the region has too many boxes to measure.")
    return float(volume)


def on_split(state: State, region: Term, other: Term) -> Term:
    space, conditions = _placed(state, [region, other], None)
    reasoner = reasoner_for(space.open_axes(), conditions, deadline=deadline.current())
    whole, part = map(where, conditions)
    halves = (
        NamedBoxes.worked_out(reasoner, h, space.texts) for h in (whole & part, whole & ~part)
    )
    return make("split", *(half.to_term() for half in halves))


def on_region_rows(state: State, region: Term) -> Term:
    if (table := state.table) is None:
        return ()
    space, [condition] = _placed(state, [region], table)
    rows = Rows(tuple(feature.checked(table) for feature in space.features), len(table))
    return tuple((1 + np.flatnonzero(holds(condition, rows))).tolist())


def _placed(
    state: State, terms: Sequence[Term], table: Table | None
) -> tuple[FeatureSpace, list[Condition]]:
    """Regions over the features that they bound: the table's columns, if there is one."""
    programs = [state.loaded(name).program for name in state.theories()]
    texts = [name for program in programs for name in program.texts]
    regions = [NamedBoxes.read(term, texts) for term in terms]
    used: dict[Feature, Usage] = {}
    column_of: dict[str, str] = {}
    for region in regions:
        for name, usage in region.usage.items():
            known = Feature.called(name).candidates(list(column_of.values())) or [name]
            column_of[name] = known[0] if table is None else column_for(name, table.columns)
            feature = Feature.called(column_of[name], is_text=name in region.texts)
            used.setdefault(feature, Usage()).numeric |= usage.numeric
    own = [(program.source, program.axes) for program in programs]
    space = FeatureSpace([], declared_axes(own, read_domain(state.options["domain"])), more=used)
    place_of = {name: space.names.index(column) for name, column in column_of.items()}
    return space, [region.condition(place_of) for region in regions]
