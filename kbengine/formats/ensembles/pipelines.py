"""What the steps of a scikit-learn pipeline make of the features."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np

from kbengine.formats.ensembles.additive import Categories, UnsupportedModel, require_known
from kbengine.formats.ensembles.columns import FLOAT64, Derived, value_of, values_of

_ENCODER = "categories dtype handle_unknown max_categories min_frequency"
_SETTINGS = {
    "ColumnTransformer": "force_int_remainder_cols n_jobs remainder sparse_threshold "
    "transformer_weights transformers verbose verbose_feature_names_out",
    "FunctionTransformer": "accept_sparse check_inverse feature_names_out func inv_kw_args "
    "inverse_func kw_args validate",
    "MaxAbsScaler": "clip copy",
    "MinMaxScaler": "clip copy feature_range",
    "OneHotEncoder": f"{_ENCODER} drop feature_name_combiner sparse_output",
    "OrdinalEncoder": f"{_ENCODER} encoded_missing_value unknown_value",
    "RobustScaler": "copy quantile_range unit_variance with_centering with_scaling",
    "SimpleImputer": "add_indicator copy fill_value keep_empty_features missing_values strategy",
    "StandardScaler": "copy with_mean with_std",
}


def kind_of(part: object) -> str:
    """The name of a scikit-learn class. A subclass of the user's may do anything."""
    own = type(part)
    return own.__name__ if own.__module__.startswith("sklearn.") else ""


def _require_known_settings(step: Any) -> None:
    """One that is new to this reader may be there, if it is left at its default."""
    if known := _SETTINGS.get(kind_of(step)):
        usual = inspect.signature(type(step)).parameters
        new = step.get_params(deep=False).keys() - known.split()
        changed = [name for name in new if repr(getattr(step, name)) != repr(usual[name].default)]
        require_known(changed, known, kind_of(step))


def transformed(step: Any, columns: Sequence[Derived]) -> list[Derived]:
    _require_known_settings(step)
    match "passthrough" if step is None else step if isinstance(step, str) else kind_of(step):
        case "passthrough":
            return list(columns)
        case "FunctionTransformer" if step.func is None:
            return list(columns)
        case "FrozenEstimator":
            return transformed(step.estimator, columns)
        case kind if kind and type(step).__module__.startswith("sklearn.feature_selection."):
            return list(compress(columns, step.get_support()))
        case "drop":
            return []
        case "Pipeline":
            for _, inner in step.steps:
                columns = transformed(inner, columns)
            return list(columns)
        case "ColumnTransformer" if not step.transformer_weights:
            return [
                made
                for _, inner, selector in step.transformers_
                if (places := selected(step, selector))
                for made in transformed(inner, [columns[place] for place in places])
            ]
        case "StandardScaler":
            columns = _together(columns)
            mean, scale = (_for(columns, n) for n in (step.mean_, step.scale_))
            return _each(_each(columns, "-", mean if step.with_mean else None), "/", scale)
        case "RobustScaler":
            return _each(_each(columns, "-", step.center_), "/", step.scale_)
        case "MinMaxScaler" if not step.clip:
            return _each(_each(columns, "*", step.scale_), "+", step.min_)
        case "MaxAbsScaler" if not getattr(step, "clip", False):
            return _each(columns, "/", step.scale_)
        case "SimpleImputer" if value_of(step.missing_values) is None:
            return list(_imputed(step, columns))
        case "OneHotEncoder":
            return list(_one_hot(step, _encodable(step, columns)))
        case "OrdinalEncoder":
            return list(_ordinal(step, _encodable(step, columns)))
    raise UnsupportedModel(f"the step {' '.join(repr(step).split())[:80]}")


def selected(transformer: Any, selector: Any) -> list[int]:
    """The positions of the columns that one part of a ColumnTransformer takes."""
    names = list(getattr(transformer, "feature_names_in_", ()))
    if isinstance(selector, slice):
        start, stop = selector.start, selector.stop
        start = names.index(start) if isinstance(start, str) else start
        stop = names.index(stop) + 1 if isinstance(stop, str) else stop
        return list(range(transformer.n_features_in_)[start : stop : selector.step])
    keys = np.atleast_1d(selector).tolist()
    if keys and isinstance(keys[0], bool):
        return [place for place, is_taken in enumerate(keys) if is_taken]
    return [names.index(key) if isinstance(key, str) else key for key in keys]


def gives_sparse(step: Any) -> bool:
    """Whether its output may be a sparse matrix."""
    if kind_of(step) == "Pipeline":
        return any(gives_sparse(inner) for _, inner in step.steps)
    return bool(getattr(step, "sparse_output_", getattr(step, "sparse_output", False)))


def scales(step: Any) -> bool:
    """Whether it does arithmetic on its columns, at any depth."""
    if kind_of(step) == "FrozenEstimator":
        return scales(step.estimator)
    parts = getattr(step, "steps", getattr(step, "transformers_", ())) if kind_of(step) else ()
    return kind_of(step).endswith("Scaler") or any(scales(inner) for _, inner, *_ in parts)


def _each(columns: Sequence[Derived], operator: str, numbers: Any) -> list[Derived]:
    if numbers is None:
        return list(columns)
    return [c.then(operator, n) for c, n in zip(_together(columns), numbers, strict=True)]


def _together(columns: Sequence[Derived]) -> list[Derived]:
    """A step takes its columns as one array of floats."""
    kind = np.result_type(*{column.kind for column in columns})
    return [replace(column, kind=kind if kind.kind == "f" else FLOAT64) for column in columns]


@cache
def release() -> tuple[int, ...]:
    """Of the scikit-learn that is installed, and so makes the model's own predictions."""
    return tuple(map(int, version("scikit-learn").split(".")[:2]))


def _for(columns: Sequence[Derived], numbers: Any) -> Any:
    """From scikit-learn 1.8, a StandardScaler rounds its numbers to the type of the columns."""
    return numbers if numbers is None or release() < (1, 8) else numbers.astype(columns[0].kind)


def _imputed(step: Any, columns: Sequence[Derived]) -> Iterator[Derived]:
    """A column that had no value at all is dropped."""
    for column, filling in zip(_together(columns), step.statistics_, strict=True):
        if filling == filling:
            if isinstance(filling, float):  # from 1.8, it is rounded to the type that was fitted
                filling = np.array(filling).astype(getattr(step, "_fill_dtype", float)).item()
            yield column.filled(*values_of([filling]))
    for place in step.indicator_.features_ if step.add_indicator else ():
        yield replace(columns[place].coded({None: 1.0}, 0.0), kind=np.dtype(np.uint8))


def _encodable(step: Any, columns: Sequence[Derived]) -> Sequence[Derived]:
    if any(rare is not None for rare in getattr(step, "infrequent_categories_", ())):
        raise UnsupportedModel(f"{kind_of(step)} with infrequent categories")
    if any(column.formula is not None and not column.is_raw for column in columns):
        raise UnsupportedModel(f"{kind_of(step)} after scaling")
    for column, categories in zip(columns, step.categories_, strict=True):
        if column.missing is not None and any(category is None for category in categories):
            raise UnsupportedModel("None as a category, after an imputer that fills only NaN,")
    return [c.among(Categories(own)) for c, own in zip(columns, step.categories_, strict=True)]


def _one_hot(step: Any, columns: Sequence[Derived]) -> Iterator[Derived]:
    for place, (column, categories) in enumerate(zip(columns, step.categories_, strict=True)):
        dropped = None if step.drop_idx_ is None else step.drop_idx_[place]
        values = enumerate(values_of(categories))
        yield from (column.coded({value: 1.0}, 0.0) for n, value in values if n != dropped)


def _ordinal(step: Any, columns: Sequence[Derived]) -> Iterator[Derived]:
    for column, categories in zip(columns, step.categories_, strict=True):
        values, missing = enumerate(values_of(categories)), value_of(step.encoded_missing_value)
        codes = {value: missing if value is None else float(n) for n, value in values}
        yield column.coded(codes, value_of(step.unknown_value))
