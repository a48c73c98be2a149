"""A long-lived engine that holds knowledge bases and data, and answers Prolog goals about them."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Self, Unpack

from kbengine.api.host import Host
from kbengine.api.knowledge_base import KnowledgeBase, LoadOptions, parse
from kbengine.api.options import LabelOptions, check_limit, check_options
from kbengine.api.reasoner import Runtime
from kbengine.api.results import Result
from kbengine.data.frames import Data, as_table
from kbengine.errors import RulesError
from kbengine.files import PathLike, read_text
from kbengine.runtime.session import Session
from kbengine.theory.program import Program, standardised
from kbengine.theory.reader import read_term
from kbengine.theory.terms import String, Term, variables
from kbengine.theory.writer import write_term

Solution = Mapping[str, Term]


@dataclass(frozen=True)
class Answers(Result):
    """A goal's solutions. It is true if there is one."""

    solutions: tuple[Solution, ...]
    exhausted: bool
    """Whether these are all; if not, the search was stopped at the limit."""

    def __bool__(self) -> bool:
        return bool(self.solutions)

    def to_dict(self) -> dict[str, Any]:
        solutions = [{name: _json(term) for name, term in each.items()} for each in self.solutions]
        return {"solutions": solutions, "exhausted": self.exhausted}


def solution_text(solution: Solution) -> str:
    return ", ".join(f"{name} = {write_term(term)}" for name, term in solution.items()) or "true"


def _json(term: Term, depth: int = 0) -> Any:
    """Atoms, strings, finite numbers and lists as themselves; any other term as Prolog text."""
    if isinstance(term, tuple) and depth < 100:
        return [_json(item, depth + 1) for item in term]
    if isinstance(term, str | int) or (isinstance(term, float) and abs(term) < float("inf")):
        return term
    return term.text if isinstance(term, String) else write_term(term)


class Engine:
    """Knowledge bases and data that Prolog goals can ask about, with a worker of its own."""

    def __init__(
        self, *, time_limit: float = 10.0, memory_limit: int = 1024, trust: bool = False
    ) -> None:
        self._runtime = Runtime(time_limit, memory_limit, trust, Session(memory_limit))
        self._host = Host({}, None, {})

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker. Whatever is loaded stays, and a later query starts another."""
        self._runtime.session.close()

    @property
    def knowledge_bases(self) -> Mapping[str, KnowledgeBase]:
        return dict(self._host.knowledge_bases)

    def load(
        self, path: PathLike, *, name: str | None = None, **options: Unpack[LoadOptions]
    ) -> KnowledgeBase:
        """Loads a file under its stem, in place of any knowledge base of that name."""
        program = parse(read_text(path, RulesError), str(path), self._host.table, options)
        return self._put(name or Path(path).stem, program, options)

    def loads(self, text: str, *, name: str, **options: Unpack[LoadOptions]) -> KnowledgeBase:
        """Loads clauses from text, in place of any knowledge base of that name."""
        return self._put(name, parse(text, name, self._host.table, options), options)

    def _put(self, name: str, program: Program, options: LoadOptions) -> KnowledgeBase:
        knowledge_base = KnowledgeBase(name, program, options, self._runtime)
        host = self._host
        self._host = Host({**host.knowledge_bases, name: knowledge_base}, host.table, host.options)
        return knowledge_base

    def attach(self, data: Data, **options: Unpack[LabelOptions]) -> None:
        """Sets the rows behind ``instance/3``, ``similarity/4`` and ``quality/3``."""
        check_options(options, LabelOptions)
        table = None if data is None else as_table(data, options.get("columns"))
        if table is not None and (target := options.get("target")) is not None:
            table.find(target)
        self._host = Host(self._host.knowledge_bases, table, options)

    def query(
        self, goal: str, *, limit: int | None = 1000, output: Callable[[str], object] | None = None
    ) -> Answers:
        """The goal's first ``limit`` solutions. ``output`` is given whatever the goal prints."""
        check_limit(limit)
        found: list[Solution] = []
        with closing(self.solutions(goal, output=output)) as solutions:
            for solution in solutions:
                found.append(solution)
                if len(found) == limit:
                    return Answers(tuple(found), exhausted=False)
        return Answers(tuple(found), exhausted=True)

    def solutions(
        self, goal: str, *, output: Callable[[str], object] | None = None
    ) -> Generator[Solution, None, None]:
        """The goal's solutions, each found only when it is asked for."""
        term = standardised(read_term(goal), set(), [])
        host, runtime = self._host, self._runtime
        found = runtime.session.solve(
            term,
            program=None,
            theories=host.units(),
            host=host.answer,
            time_limit=runtime.time_limit,
            trusted=runtime.trust,
            output=output,
        )
        names = [variable.name for variable in variables(term)]
        with closing(found):
            for values in found:
                yield {n: value for n, value in zip(names, values, strict=True) if n[0] != "_"}
