"""What a report was made from, so that it can be made again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os.path import isfile

from kbengine.data.table import Table
from kbengine.errors import KBEngineError, counted, listing
from kbengine.files import PathLike, read_bytes
from kbengine.knowledge.results import Result
from kbengine.program.annotations import Deployed
from kbengine.report.page.rules import trees_in
from kbengine.study.predictors import TheoryPredictor


@dataclass(frozen=True)
class Provenance(Result):
    source: str
    sha256: str
    is_file: bool
    """If not, the hash is of the clauses or cells as kbengine holds them."""
    options: Mapping[str, str]
    """Those that it was read with."""
    reading: tuple[str, ...] = ()
    """What it was taken to be."""


def inputs(
    theories: Sequence[TheoryPredictor],
    table: Table,
    domain: PathLike | None,
    properties: Sequence[PathLike],
) -> tuple[Provenance, ...]:
    """Of the properties, a path is a file, and a text is not."""
    size = f"{counted(len(table), 'row')}, with the columns {listing(table.columns)}."
    files = {str(file): "loaded by the rules." for t in theories for file in t.loaded.program.files}
    files |= {} if domain is None else {str(domain): "the values that the features can have."}
    files |= {str(each): "the properties." for each in properties if not isinstance(each, str)}
    return (
        *map(_theory, theories),
        _input(table.source, lambda: _cells(table), {}, [size]),
        *(_input(file, list, {}, [role]) for file, role in files.items()),
    )


def option_texts(options: Mapping[str, object]) -> dict[str, str]:
    """The options that were set, spelt as on the command line."""
    unset = (None, False)
    return {n: _text(v) for n, v in options.items() if not any(v is each for each in unset)}


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(getattr(value, "__name__", value))


def _theory(theory: TheoryPredictor) -> Provenance:
    program, options = theory.loaded.program, theory.loaded.options
    reading = [s.removeprefix(f"{program.source}: ") for s in theory.theory.reading.sentences()]
    if trees := trees_in(theory):
        reading[0] = f"a model that adds up {counted(trees, 'tree')}."
    reading += (
        "its outcome is the probability of its second class."
        if each.threshold is None
        else f"it gives its second class from a probability of {each.threshold} up."
        for each in program.annotated(Deployed)
    )
    return _input(program.source, lambda: [c.shown for c in program.clauses], options, reading)


def _cells(table: Table) -> object:
    unique = (name for name in table.columns if table.columns.count(name) == 1)
    return {name: list(map(table.column(name).cell, range(len(table)))) for name in unique}


def _input(
    source: str, content: Callable[[], object], options: Mapping[str, object], reading: list[str]
) -> Provenance:
    is_file = isfile(source)  # noqa: PTH113 - Path.is_file raises on a name too long for a file
    raw = read_bytes(source, KBEngineError) if is_file else json.dumps(content()).encode()
    digest = hashlib.sha256(raw).hexdigest()
    return Provenance(source, digest, is_file, option_texts(options), tuple(reading))
