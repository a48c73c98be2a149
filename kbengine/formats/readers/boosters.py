"""The model files of XGBoost, LightGBM and CatBoost, which are read without those libraries."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from kbengine.errors import LimitError, Location, OptionError
from kbengine.faces import option
from kbengine.formats.builder import constant
from kbengine.formats.ensembles import catboost, lightgbm, xgboost
from kbengine.formats.ensembles.additive import Additive, Deployment
from kbengine.formats.ensembles.clauses import program_of
from kbengine.formats.format import Document, Format
from kbengine.program.program import Program

_NAMING = re.compile(r"(\d{1,9})\s*=\s*(.+)")
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class _Library:
    name: str
    parse: Callable[[str], Additive]
    model: str
    """The pattern that its model file starts with."""
    dump: str
    """Likewise for the other texts that it writes, from which it cannot load a model either."""
    saving: str

    def recognises(self, text: str) -> bool:
        return bool(re.match(rf"\s*(?:{self.model}|{self.dump})", text))


_XGBOOST = _Library(
    "XGBoost",
    xgboost.from_json,
    r'\{\s*("version"\s*:\s*\[[\d\s,]*\]\s*,\s*)?"learner"\s*:',
    r"""(booster\[\d+\]:\s*|\[\s*["'])?0:(\[[^\n]+\] yes=|leaf=)"""
    r"""|(\[\s*(["']\s*)?)?\{\s*\\?"nodeid\\?"|,?Tree,(Target,)?Node,ID,Feature,"""
    r'|\{\s*"(Config"\s*:\s*\{\s*")?learner"\s*:\s*\{\s*"generic_param"',
    'save_model("model.json")',
)
_LIGHTGBM = _Library(
    "LightGBM",
    lightgbm.from_text,
    r"tree\s*\nversion=v\d",
    r"""\{\s*["'](name["']\s*:\s*["']tree["']\s*,\s*["']version|average_output)["']"""
    r"|,?tree_index,node_depth,node_index,",
    'its Booster\'s save_model("model.txt")',
)
_CATBOOST = _Library(
    "CatBoost",
    catboost.from_json,
    r'\{\s*"(ctr_data|features_info)"\s*:',
    "(?!)",
    'save_model("model.json", format="json")',
)


def _read(library: _Library, document: Document) -> Program:
    if re.match(rf"\s*(?:{library.dump})", document.text):
        problem = f"this is a dump from {library.name}, and not a saved model."
        raise document.error(f"{problem} Save the model with {library.saving}.")
    try:
        ensemble = library.parse(document.text)
        if document.classes and ensemble.classes:
            ensemble = replace(ensemble, classes=_named(len(ensemble.classes), document.classes))
        return program_of(
            ensemble, document.source, Deployment(document.threshold, document.outcome)
        )
    except LimitError as excess:
        raise LimitError(excess.message, Location(document.source)) from None
    except OptionError as refusal:
        raise document.error(refusal.message) from None
    except _DAMAGE as damage:
        cause = f"it lacks {damage}" if isinstance(damage, KeyError) else damage
        problem = (
            f"this is not a complete {library.name} model: {cause}. Save it with {library.saving}."
        )
        raise document.error(problem, getattr(damage, "lineno", 0)) from None


def _named(count: int, given: Sequence[str]) -> list[int | float | str]:
    """The classes from 0 on. Two are given as YES,NO, and any number as 0=NAME,1=NAME."""
    pairs = [_NAMING.fullmatch(str(each)) for each in given]
    names = {int(pair[1]): pair[2] for pair in pairs if pair}
    if not names and len(given) == count == 2:
        names = dict(enumerate(reversed(given)))
    if len(given) != count or names.keys() != set(range(count)):
        raise OptionError(
            f"it has {count} classes. Name each, as in {option('classes', ['0=NAME', '1=NAME'])}."
        )
    return [constant(str(names[code])) for code in range(count)]


FORMATS = [
    Format(each.name.lower(), each.recognises, partial(_read, each))
    for each in (_XGBOOST, _LIGHTGBM, _CATBOOST)
]
