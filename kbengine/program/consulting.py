"""Reads Prolog as SWI-Prolog consults it, following its directives into other files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from kbengine import files, limits, recursion
from kbengine.errors import (
    KBEngineError,
    LimitError,
    Location,
    RulesError,
    SandboxError,
    collected_warnings,
    warn,
)
from kbengine.program import branches, directives, units
from kbengine.program.annotations import WrittenTests
from kbengine.program.building import build_program
from kbengine.program.modules import USER, Module, Section, flattened, named
from kbengine.program.program import Program
from kbengine.program.running import Loading
from kbengine.program.style import Style, warn_of_style
from kbengine.recursion import Recursive
from kbengine.syntax import declarations
from kbengine.syntax.reader import Reader, Sentence
from kbengine.syntax.terms import Compound, Term, Var, arguments, indicator, is_a, make
from kbengine.syntax.writer import write_term

Holds: TypeAlias = Callable[[Program, Term], bool]
"""Says whether a goal succeeds in a program."""

_ENDINGS = (".pl", ".prolog", "")


def consult(
    text: str,
    source: str,
    *,
    path: Path | None = None,
    followed_by: Sequence[Path] = (),
    texts: Mapping[Path, str] | None = None,
    under: Iterable[Term] = (),
    holds: Holds | None = None,
    loading: Loading | None = None,
    style: Style | None = None,
    is_strict: bool = False,
    ends: str | None = None,
) -> Program:
    """The program in a normalised text. Only one with a ``path`` can reach other files.

    The files that it is ``followed_by`` are loaded next, as by ``swipl FILE...``.
    Given the ``texts`` of a submission, by their real paths, it can load only those.
    It is read ``under`` earlier declarations, which are no part of the result.
    ``holds`` decides the conditions of ``:- if``, and a new ``loading`` runs the directives.
    Given its ``style``, slips are warned of. Strictly, ``<=`` and its like are errors.
    """
    consultation = _Consultation(source, path, list(under), holds, loading, is_strict, texts)
    consultation.read(text, followed_by)
    program = consultation.program(ends, style)
    if not consultation.has_tests:
        return program
    tests, read = consultation.tests(text, followed_by)
    return replace(program, annotations=[*program.annotations, tests], files=read)


def files_read(text: str, path: Path, holds: Holds, loading: Loading) -> tuple[Path, ...]:
    """The other files of a program. Only the directives that this depends on are run."""
    consultation = _Consultation(str(path), path, [], holds, loading, False)
    consultation.read(text)
    return consultation.files


class _Consultation:
    def __init__(
        self,
        source: str,
        path: Path | None,
        under: list[Term],
        holds: Holds | None,
        loading: Loading | None,
        is_strict: bool,
        texts: Mapping[Path, str] | None = None,
        *,
        with_tests: bool = False,
    ) -> None:
        self._with_tests, self.has_tests, self._texts = with_tests, False, texts
        self._source, self._under, self._holds = source, under, holds
        self._loading = loading or Loading()
        self._initializations: dict[str, list[tuple[Term, Sentence]]] = {}
        """By consulted file, the goals to run when it has been read."""
        self._start_up: list[tuple[Term, Sentence]] = []
        self._first = Path(os.path.realpath(path)) if path and path.is_file() else None
        self._folders = [self._first.parent] if self._first else []
        self._user = self._main = Module(
            USER, declarations.operators_after(under, is_strict=is_strict)
        )
        self._modules = {USER: self._user}
        self._sections: list[Section] = []
        self._skipped: list[tuple[Term, int]] = []
        self._homes: dict[Path | None, Module] = {}
        """The module that each consulted file went into."""
        self._module_files: set[Path | None] = set()
        self._open: list[Path | None] = []
        self._read: list[Path] = []
        self._size = 0

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(self._read))

    def read(self, text: str, followed_by: Sequence[Path] = ()) -> None:
        self._size, self._homes[self._first] = len(text), self._user
        others = {Path(os.path.realpath(each)): str(each) for each in followed_by}
        self._folders += (path.parent for path in others)
        recursion.run(self._file(text, self._source, self._first, self._user, self._source))
        self._open.append(None)
        for path, source in [(self._first, self._source), *others.items()] if others else ():
            assert path
            self._follow(path, source)

    def _follow(self, path: Path, source: str) -> None:
        user = self._user
        if path not in self._homes:
            self._homes[path] = user
            text = self._text(path, source, Location(source))
            recursion.run(self._file(text, source, path, user, source))
        if path in self._module_files:
            goal, reader = Compound("use_module", (source,)), Reader("", source, user.operators)
            self._section(user, source)
            self._import(self._homes[path], goal, Sentence(goal, 0, ""), reader, user)

    def tests(self, text: str, followed_by: Sequence[Path]) -> tuple[WrittenTests, Sequence[Path]]:
        """Its units, and the other files. A second reading keeps their faults from the program."""
        setting = self._source, self._first, self._under, self._holds, self._loading.anew()
        again = _Consultation(
            *setting, self._user.operators.is_strict, self._texts, with_tests=True
        )
        own = {section.file for section in self._sections}
        program: list[Section] = []
        tests: list[Section] = []
        styled: list[Section] = []
        try:
            with collected_warnings() as said:
                again.read(text, followed_by)
                for each in again._sections:
                    is_of_tests = each.module.context is not None or each.file not in own
                    (tests if is_of_tests else program).append(each)
                    styled.append(units.for_style(each, is_of_tests=is_of_tests))
                warn_of_style(styled, self._source, Style.PROGRAM)
                found = units.flattened(program, tests, again._modules, again._main, self._source)
            written = WrittenTests(self._source, found, said)
        except KBEngineError as error:
            written = WrittenTests(self._source, problem=(error.message, error.location))
        return written, tuple(dict.fromkeys([*self.files, *again.files]))

    def program(self, ends: str | None, style: Style | None) -> Program:
        program = build_program(
            self._flattened(self._sections),
            self._source,
            self._under,
            is_strict=self._user.operators.is_strict,
            ends=ends,
            loading=self._loading,
        )
        if style:
            warn_of_style(self._sections, self._source, style)
        return replace(program, skipped=[*program.skipped, *self._skipped], files=self.files)

    def _so_far(self, sentences: list[Sentence]) -> Program:
        return build_program(
            sentences,
            self._source,
            self._under,
            report=lambda *_: None,
            is_strict=self._user.operators.is_strict,
            loading=self._loading,
        )

    def _flattened(self, sections: list[Section]) -> list[Sentence]:
        return flattened(sections, self._modules, self._main, self._source)

    def _file(
        self, text: str, source: str, path: Path | None, module: Module, consulted: str
    ) -> Recursive[None]:
        """``consulted`` is its source or, if it is included, that of the file that includes it."""
        reader = Reader(text, source, module.operators, is_secondary=bool(self._open))
        self._open.append(path)
        kept, is_first, outermost = self._section(module, consulted), source == consulted, module

        def holds(condition: Term, line: int) -> bool:
            return self._decide(condition, line, Section(module, consulted, []))

        for sentence in branches.taken(reader, source, holds, with_tests=self._with_tests):
            if not (written := declarations.directive_goals(sentence.term)):
                kept.append(sentence)
                is_first = False
                continue
            directive = arguments(sentence.term)[0]
            if indicator(directive) in branches.TEST_MARKS:
                self.has_tests, is_first = True, False
                if self._with_tests:
                    module = units.entered(sentence, module, self._modules, self._source)
                    reader.operators, kept = module.operators, self._section(module, consulted)
                    kept += [] if is_a(directive, "end_tests", 1) else [sentence]
                continue
            if is_first and is_a(header := written[0], "module", 2):
                module = self._begin(header, sentence, path, module)
                reader.operators = module.operators
                self._section(module, consulted)
            yield from self._directive(directive, sentence, reader, module, consulted)
            kept, is_first = (
                self._sections[-1].sentences,
                is_first and is_a(directive, "encoding", 1),
            )
        while module.context and module is not outermost:
            module = module.context
        waiting = self._initializations.setdefault(consulted, []) if source == consulted else []
        for goals in (waiting, self._start_up if len(self._open) == 1 else []):
            for goal, sentence in goals:  # which may add to them
                yield from self._directive(goal, sentence, reader, module, consulted)
        self._open.pop()

    def _directive(
        self, directive: Term, at: Sentence, reader: Reader, module: Module, consulted: str
    ) -> Recursive[None]:
        parts = directives.parts(directive)
        for place, goal in enumerate(parts, 1):
            directives.refuse_rewriting(goal, Location(self._source, at.line))
            match goal:
                case Compound("module", (_, exports)):
                    for operator in declarations.single_operators(arguments(exports)):
                        self._declare(operator, at, reader, module)
                case _ if self.has_tests and units.starts_tests(goal):
                    return  # loading runs no test
                case Compound("load_test_files", (_,)) if self._first:
                    yield from self._load_test_files(at, reader, module, consulted)
                    continue
                case Compound("set_test_options", (options,)) if self._with_tests:
                    units.check_settings(options, Location(self._source, at.line))
                case Compound("initialization", (_, "main" | "restore_state" | "prepare_state")):
                    pass  # for a script that is started, or a state that is saved
                case Compound("initialization", (inner, "now")):
                    yield self._directive(inner, at, reader, module, consulted)
                case Compound("initialization", (inner, "program")):
                    self._start_up.append((make(":", module.name, inner), at))
                case Compound("initialization", (inner,) | (inner, "after_load")):
                    self._initializations.setdefault(consulted, []).append((inner, at))
                case Compound() if directives.loads_a_file(goal) and self._first:
                    yield self._load(goal, at, reader, module, consulted)
                    self._section(module, consulted)
                case _:
                    self._declare(goal, at, reader, module)
            is_awaited = place < len(parts) or directives.may_change_syntax(goal)
            if directives.is_to_run(goal) and is_awaited and not self._run_now(reader):
                return

    def _load_test_files(
        self, at: Sentence, reader: Reader, module: Module, consulted: str
    ) -> Recursive[None]:
        for path in [path.with_suffix(".plt") for path in self._homes if path]:
            if path.is_file() and path not in self._homes:
                goal = Compound("use_module", (str(path), ()))
                yield self._load(goal, at, reader, self._user, consulted)
        self._section(module, consulted)

    def _run_now(self, reader: Reader) -> bool:
        """Runs the directives so far, since reading depends on the last. Says if that succeeded."""
        self._so_far(self._flattened(self._sections))
        for declaration in self._loading.last.declared:
            reader.obey(declaration)
        return self._loading.last.has_succeeded

    def _section(self, module: Module, consulted: str) -> list[Sentence]:
        self._sections.append(Section(module, consulted, []))
        return self._sections[-1].sentences

    def _begin(self, header: Compound, at: Sentence, path: Path | None, module: Module) -> Module:
        name, exports = header.args
        if not isinstance(name, str) or name == USER:
            return module
        if name in self._modules:
            problem = f"another file is already the module {name}. Rename one of them."
            raise RulesError(problem, Location(self._source, at.line))
        module = Module(name, self._user.operators.inherited(), list(arguments(exports)))
        self._modules[name] = self._homes[path] = module
        self._module_files.add(path)
        if len(self._open) == 1:
            self._main, module.operators.quotes = module, dict(self._user.operators.quotes)
            self._user.imports |= {p: module for p in map(named, module.exports) if p}
        return module

    def _declare(self, goal: Term, at: Sentence, reader: Reader, module: Module) -> None:
        """Keeps a directive, unless it only says how to read a module that goals are not in."""
        reader.obey(goal)
        is_main, kept = module in (self._main, self._user), [goal]
        match goal:
            case Compound("op", (_, _, Compound(":", ("user", _)))):
                for each in self._modules.values():
                    declarations.obey(goal, each.operators)
                kept = [*declarations.single_operators([goal])]
            case Compound("op", (_, _, _)):
                kept = [*declarations.single_operators([goal])] if is_main else []
            case Compound("set_prolog_flag", ("unknown", _)) if not is_main:
                self._skip(goal, at.line, "only the first file's module can set this flag")
                kept = []
            case Compound("use_module", (Compound("library", _), *wanted)):
                module.library_lists.append(wanted[0] if wanted else None)
            case _ if declarations.is_quote_flag(goal) and not is_main:
                kept = []
        self._sections[-1].sentences.extend(at._replace(term=make(":-", each)) for each in kept)

    def _skip(self, goal: Term, line: int, reason: str) -> None:
        self._skipped.append((goal, line))
        warn(directives.skipping(goal, reason), Location(self._source, line))

    def _load(
        self, goal: Compound, at: Sentence, reader: Reader, module: Module, consulted: str
    ) -> Recursive[None]:
        location = Location(self._source, at.line)
        if (path := self._find(goal.args[0], location)) is None:
            among = "" if self._texts is None else " in the submission"
            self._skip(goal, at.line, f"there is no such file{among}")
            return
        assert self._first
        source = str(Path(self._source).parent / os.path.relpath(path, self._first.parent))
        if path in self._open and goal.name in ("consult", "include"):
            problem = f"{source} is already being read, so loading it here would loop forever."
            raise RulesError(f"{problem} Use ensure_loaded/1.", location)
        if goal.name == "include":
            yield self._file(self._text(path, source, location), source, path, module, consulted)
            return
        if path not in self._homes:
            self._homes[path] = module
            yield self._file(self._text(path, source, location), source, path, module, source)
        if path in self._module_files:
            self._section(module, consulted)
            self._import(self._homes[path], goal, at, reader, module)
        elif self._homes[path] not in (module, module.context):
            problem = f"{source} is already part of the module {self._homes[path].name}."
            raise RulesError(f"{problem} Make it a module, or include it.", location)

    def _find(self, name: Term, location: Location) -> Path | None:
        """Whether a file is out of reach is settled before looking for it."""
        text, beside = declarations.path_text(name), self._open[-1]
        assert beside
        for ending in _ENDINGS if text and text.isprintable() else ():
            path = Path(os.path.realpath(os.path.normpath(beside.parent / f"{text}{ending}")))
            if self._texts is not None:
                if path in self._texts:
                    return path
                continue
            if not any(map(path.is_relative_to, self._folders)):
                problem = f"{write_term(name)} is outside the program's folder. Move it in."
                raise SandboxError(problem, location)
            if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises if a name is too long)
                return path
        return None

    def _text(self, path: Path, source: str, location: Location) -> str:
        self._read.append(path)
        limits.FILES.check(len(self._read) + 1, location)
        raw = files.read_rules_file(path) if self._texts is None else self._texts[path].encode()
        self._size += len(raw)
        limits.FILE_SIZE.check(self._size, location)
        return files.decode(raw, source, RulesError)

    def _import(
        self, exporter: Module, goal: Compound, at: Sentence, reader: Reader, module: Module
    ) -> None:
        wanted = goal.args[1] if len(goal.args) == 2 else None
        operators = declarations.imported_operators(exporter.exports, wanted)
        for operator in operators:
            self._declare(operator, at, reader, module)
        is_exception = wanted is None or is_a(wanted, "except", 1)
        listed = arguments(wanted.args[0] if wanted and is_a(wanted, "except", 1) else wanted or ())
        aliases = {named(e.args[0]): e.args[1] for e in listed if is_a(e, "as", 2)}
        predicates = [*map(named, listed)]
        if is_exception:
            left_out = {*predicates, *aliases}
            predicates = [p for p in map(named, exporter.exports) if p not in left_out]
        taken: list[Term] = [*operators]
        for predicate in filter(None, predicates):
            module.imports.setdefault(predicate, exporter)
            taken.append(make("/", *predicate))
        for original, alias in aliases.items():
            if original and isinstance(alias, str):
                args = [Var(f"A{place}") for place in range(original.arity)]
                call = make(":", exporter.name, make(original.name, *args))
                bridge = Sentence(make(":-", make(alias, *args), call), at.line, "")
                self._sections[-1].sentences.append(bridge)
                taken.append(make("/", alias, original.arity))
        if goal.name == "reexport":
            module.exports += taken
            if module is self._main:
                self._user.imports |= {p: module for p in map(named, taken) if p}

    def _decide(self, condition: Term, line: int, asking: Section) -> bool:
        """As in SWI-Prolog, a condition that raises an error does not hold."""
        if indicator(condition) in (("true", 0), ("fail", 0), ("false", 0)):
            return condition == "true"
        location = Location(self._source, line)
        if self._holds is None:
            raise RulesError("only true and false can be conditions here.", location)
        asking.sentences.append(Sentence(make(":-", make("call", condition)), line, ""))
        *sentences, last = self._flattened([*self._sections, asking])
        program = self._so_far(sentences)
        try:
            return self._holds(program, arguments(arguments(last.term)[0])[0])
        except (SandboxError, LimitError) as error:
            raise type(error)(error.message, error.location or location) from None
        except RulesError as error:
            self._skip(make("if", condition), line, f"it is treated as false: {error.message[:-1]}")
            return False
