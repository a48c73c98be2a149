"""From a file or a text, under a call's options, to a program."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePath

from kbengine import collector
from kbengine.data.table import Table
from kbengine.errors import KBEngineError, RulesError
from kbengine.files import PathLike, read_text
from kbengine.formats.detection import read_rules
from kbengine.options import LimitOptions, Options, only
from kbengine.program.consulting import files_read
from kbengine.program.directives import MAY_LOAD
from kbengine.program.program import Program
from kbengine.program.running import Loading
from kbengine.program.style import Style
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.terms import Term


@collector.paused()
def parse(
    content: str | bytes,
    source: str,
    table: Table | None,
    options: Options,
    *,
    must_decide: bool = False,
    path: Path | None = None,
    under: Sequence[Term] = (),
    beneath: Callable[[], Program] | None = None,
) -> Program:
    """Only content with a ``path`` can load other files.

    Prolog is read ``under`` declarations, and its directives see the program ``beneath`` it.
    """
    runtime = Runtime(**only(options, LimitOptions))
    return read_rules(
        content,
        source,
        format=options["format"],
        data=table,
        classes=options["classes"],
        ends=options["ends"],
        outcome=None if options["outcome"] is None else str(options["outcome"]),
        threshold=options["threshold"],
        features=options["features"],
        must_decide=must_decide and not options["predicate"],
        path=path,
        under=under,
        holds=runtime.holds,
        loading=Loading(runtime.run, beneath),
        style=Style.THEORY if must_decide else Style.PROGRAM,
    )


def files_loaded_by(path: object, options: Options) -> Sequence[Path]:
    """The other files of the program at a path. What is wrong with it is left for its loading."""
    if isinstance(path, str | os.PathLike) and Path(path).is_file():
        with suppress(KBEngineError), warnings.catch_warnings(action="ignore"):
            if MAY_LOAD.search(text := read_text(path, RulesError)):
                runtime = Runtime(**only(options, LimitOptions))
                return files_read(text, Path(path), runtime.holds, Loading(runtime.run))
    return ()


def distinct_names(paths: Sequence[PathLike]) -> list[str]:
    """Each file's stem, lengthened by its folders, or else its ending, where two collide."""
    files = [Path(path).absolute() for path in paths]

    def spellings(file: Path) -> list[str]:
        parts = file.with_suffix("").parts[1:]
        longer = [PurePath(*parts[-depth:]).as_posix() for depth in range(1, len(parts) + 1)]
        return [*longer, file.name]

    every = {file: spellings(file) for file in files}
    chosen = [
        next(
            (s for s in every[file] if all(s not in every[o] for o in every if o != file)),
            str(file),
        )
        for file in files
    ]
    return numbered(chosen)


def numbered(names: Sequence[str]) -> list[str]:
    """A name that comes again gets a number, as in ``tree_2``."""
    found: dict[str, None] = {}
    for name in names:
        free = (new for n in count(2) if (new := f"{name}_{n}") not in found and new not in names)
        found[next(free) if name in found else name] = None
    return [*found]
