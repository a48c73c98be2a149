"""The extractors behind one call, and the candidates that tuning tries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from kbengine.errors import OptionError, check_choice
from kbengine.extraction import probing
from kbengine.extraction.cart import cart_rules
from kbengine.extraction.examples import AnswerEncoder, Examples, Predict
from kbengine.extraction.gridex import GridExtractor, GridSettings
from kbengine.extraction.slices import relevance
from kbengine.faces import option
from kbengine.geometry.values import Column, Value
from kbengine.translation.flat import RuleList

Method: TypeAlias = Literal["gridex", "gridrex", "cart"]
METHODS = get_args(Method)
PARAMETERS = ("leaves", *(setting.name for setting in fields(GridSettings)))

_LEAVES = (2, 3, 4, 5, 6, 8, 12, 16)
_FEATURES, _SLICES, _DEPTHS = (1, 2, 3), (2, 3, 4), (1, 2)
_SHARE_OF_SPREAD = 0.3


@dataclass(frozen=True, eq=False)
class ExtractionTask:
    """Rows, with what the black box says of them."""

    examples: Examples
    said: Column
    predict: Predict | None
    is_regression: bool
    seed: int
    costs: Mapping[Value, float] = field(default_factory=dict)
    """What a tree takes a row of each of the black box's classes to weigh. Others weigh 1."""

    def rules(self, method: Method, parameters: Mapping[str, Any]) -> RuleList:
        check_choice("the method", method, METHODS)
        known = ("leaves", "depth") if method == "cart" else PARAMETERS[1:]
        if foreign := [name for name in parameters if name not in known]:
            raise OptionError(f"{method} takes {', '.join(known)}; not {foreign[0]}.")
        if method == "gridrex" and not self.is_regression:
            raise OptionError(
                "GridREx is for regression. For classes use GridEx, or else "
                f"{option('task', 'regression')}."
            )
        examples, answers = self.examples, AnswerEncoder(self.is_regression)
        labels = answers.numbers(self.said, len(examples.matrix))
        if method == "cart":
            leaves, depth = parameters.get("leaves"), parameters.get("depth")
            examples, said = self._enlarged
            labels = answers.numbers(said, len(said))
            costs = np.array([self.costs.get(label, 1.0) for label in answers.classes])
            weights = costs[labels.astype(int)] if self.costs else None
            rules = cart_rules(
                examples,
                answers,
                labels,
                most_leaves=leaves,
                depth=depth,
                seed=self.seed,
                weights=weights,
            )
        else:
            settings, linear = GridSettings(**parameters), method == "gridrex"
            grid = GridExtractor(examples, answers, self.predict, settings, self.seed, linear)
            rules = grid.rules(labels)
        numeric = set(range(len(examples.features))) - examples.categories.keys()
        return RuleList(examples.features, numeric, rules, keeps_unused=False)

    @cached_property
    def _enlarged(self) -> tuple[Examples, Column]:
        """The rows, and more like them that the black box labels."""
        if self.predict is None or not len(more := probing.more_like(self.examples, self.seed)):
            return self.examples, self.said
        matrix = np.concatenate([self.examples.matrix, more])
        return replace(self.examples, matrix=matrix), Column.joined([self.said, self.predict(more)])

    def candidates(self) -> Iterator[tuple[Method, dict[str, Any]]]:
        """Trees of growing size, then grids over the one, two and three most relevant features."""
        yield from (("cart", {"leaves": leaves}) for leaves in _LEAVES)
        labels = AnswerEncoder(self.is_regression).numbers(self.said, len(self.said))
        order = np.argsort(-relevance(self.examples, labels, self.is_regression), kind="stable")
        names = [self.examples.features[place].name for place in order]
        methods: list[Method] = ["gridex", "gridrex"] if self.is_regression else ["gridex"]
        threshold = float(f"{_SHARE_OF_SPREAD * labels.std():.2g}")
        scale = {"threshold": threshold} if self.is_regression else {}
        for method, top, slices, depth in product(
            methods, _FEATURES[: len(names)], _SLICES, _DEPTHS
        ):
            yield method, {"slices": dict.fromkeys(names[:top], slices), "depth": depth, **scale}
