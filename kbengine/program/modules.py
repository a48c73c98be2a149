"""Flattens the files and modules of a program into one list of sentences.

A predicate keeps its name unless two modules mean different things by it. Then the one that goals
see keeps it, and any other becomes ``name@module``.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kbengine import recursion
from kbengine.errors import Location, RulesError
from kbengine.program import directives, goals
from kbengine.recursion import Recursive
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.declarations import directive_goals
from kbengine.syntax.operators import Operators
from kbengine.syntax.reader import Sentence
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    arguments,
    indicator,
    is_a,
    make,
    subterms,
)

USER = "user"

_DEFINING = {(name, 1) for name in ("dynamic", "discontiguous", "multifile", "table")}
_ASSERTS = directives.ASSERTS | {("retractall", 1)}
_TAKES_A_CLAUSE = _ASSERTS | {("retract", 1), ("clause", 2)}
_GRAMMAR_CONTROL = {(",", 2), (";", 2), ("|", 2), ("->", 2), ("*->", 2), ("\\+", 1)}


class Redefined(RulesError):
    """A second file has clauses for a predicate."""

    def __init__(
        self, message: str, location: Location | None = None, earlier: Location | None = None
    ) -> None:
        super().__init__(message, location)
        self.earlier = earlier


@dataclass(eq=False)
class Module:
    name: str
    operators: Operators
    exports: list[Term] = field(default_factory=list)
    imports: dict[Indicator, Module] = field(default_factory=dict)
    library_lists: list[Term | None] = field(default_factory=list)
    """For each library that it imports, the import list, if there is one."""
    context: Module | None = None
    """If it is a unit of tests, the module that it stands in."""


class Section(NamedTuple):
    """Sentences that follow one another in a module. An included file counts as its includer."""

    module: Module
    file: str
    sentences: list[Sentence]


def named(specification: Term) -> Indicator | None:
    """The predicate that ``name/2`` or ``name//0`` stands for."""
    match specification:
        case Compound("/" | "//" as slash, (str(name), int(arity))):
            return Indicator(name, arity + 2 * (slash == "//"))
    return None


def flattened(
    sections: Sequence[Section], modules: Mapping[str, Module], main: Module, source: str
) -> list[Sentence]:
    sentences = [sentence for section in sections for sentence in section.sentences]
    is_one_module = len({section.module for section in sections if section.sentences}) <= 1
    qualifier = re.compile(rf"(?:{'|'.join(map(re.escape, modules))})'?\s*:(?!-)")
    is_flat = is_one_module and not qualifier.search("\n".join([s.text for s in sentences]))
    if is_flat and len({section.file for section in sections}) == 1:
        return sentences
    names = Names(sections, modules, source)
    if is_flat:
        return sentences
    sentences = names.applied()
    return names.applied() if names.settle_clashes(main) else sentences


def with_own_names(
    sentences: list[Sentence], predicates: Iterable[Indicator], owner: str, source: str
) -> list[Sentence]:
    """Flattened sentences, in which these predicates become ``name@owner``."""
    user = Module(USER, Operators())
    names = Names([Section(user, source, sentences)], {USER: user}, source)
    names.rename(predicates, owner)
    return names.applied()


class Names:
    """What each module defines, and which predicate each of its goals means."""

    def __init__(
        self, sections: Sequence[Section], modules: Mapping[str, Module], source: str
    ) -> None:
        self._sections, self._modules, self._source = sections, modules, source
        self._line = 0
        self._owners: dict[Indicator, dict[Module, int]] = {}
        self._callers: dict[Indicator, dict[Module, int]] = {}
        self._asserters: dict[Indicator, dict[Module, int]] = {}
        self._as_data: dict[str, dict[tuple[Module, int], int]] = {}
        """By name, the modules and arities with which it stands where no goal is known to."""
        self._renamed: dict[tuple[Module | None, Indicator], str] = {}
        self._multifile: set[tuple[Module, Indicator]] = set()
        self._find_definitions()

    def applied(self) -> list[Sentence]:
        """The sentences without qualifiers, and with the names chosen so far."""
        return [
            Sentence(recursion.run(self._sentence(term, section.module)), self._line, text)
            for section, (term, _, text) in self._each()
        ]

    def rename(self, predicates: Iterable[Indicator], owner: str) -> None:
        for each in predicates:
            self._renamed[self._owner(self._modules[USER], each), each] = f"{each.name}@{owner}"

    def settle_clashes(self, main: Module) -> bool:
        """Chooses new names, and says whether there are any."""
        for predicate, asserters in self._asserters.items():
            for module, line in asserters.items():
                if self._imported(module, predicate) is None:
                    self._owners.setdefault(predicate, {})[module] = line
        for predicate, owners in self._owners.items():
            users = dict(self._callers.get(predicate, {}))
            as_data = {
                module: line
                for (module, arity), line in self._as_data.get(predicate.name, {}).items()
                if arity <= predicate.arity
            }
            if built_in(predicate):
                users |= as_data
            for module, line in users.items():
                self._check_inherited(module, predicate, line)
            is_foreign_too = any(self._owner(module, predicate) is None for module in users)
            if len(owners) == 1 and not is_foreign_too:
                continue
            for module, line in as_data.items():
                if len(owners) > 1 or self._owner(module, predicate):
                    raise self._clash(predicate, line)
            seen = self._owner(self._modules[USER], predicate) or self._owner(main, predicate)
            for owner in owners.keys() - {None if is_foreign_too else seen}:
                self._renamed[owner, predicate] = f"{predicate.name}@{owner.name}"
        return bool(self._renamed)

    def _each(self) -> Iterator[tuple[Section, Sentence]]:
        for section in self._sections:
            for sentence in section.sentences:
                self._line = sentence.line
                yield section, sentence

    def _find_definitions(self) -> None:
        files: dict[tuple[Module, Indicator], tuple[str, int]] = {}
        for section, (term, line, _) in self._each():
            if directive := directive_goals(term):
                if indicator(directive[0]) in _DEFINING:
                    recursion.run(self._sentence(term, section.module))
            elif defined := self._defined(term, section.module):
                module, predicate = defined
                self._owners.setdefault(predicate, {}).setdefault(module, line)
                first, first_line = files.setdefault(defined, (section.file, line))
                if first != section.file and defined not in self._multifile:
                    raise Redefined(
                        f"{predicate} already has clauses in {first}, which SWI-Prolog would "
                        "discard. Declare it multifile to keep both, or rename one.",
                        Location(self._source, line),
                        Location(self._source, first_line),
                    )

    def _defined(self, clause: Term, module: Module) -> tuple[Module, Indicator] | None:
        head, module = self._unqualified(clause, module)
        extra = 2 * is_a(head, "-->", 2)
        if indicator(head) in goals.NECKS:
            head, module = self._unqualified(goals.head_of(arguments(head)[0]), module)
        if (called := indicator(head)) is None or called == (":", 2):
            return None
        return module, Indicator(called.name, called.arity + extra)

    def _unqualified(self, term: Term, module: Module) -> tuple[Term, Module]:
        while is_a(term, ":", 2) and isinstance(name := term.args[0], str):
            if name not in self._modules:
                break
            term, module = term.args[1], self._modules[name]
        return term, module

    def _owner(self, module: Module, predicate: Indicator) -> Module | None:
        """The module whose predicate a goal means; None for a library's, or for none."""
        own = self._imported(module, predicate)
        if own is None and module.context:
            return self._owner(module.context, predicate)
        return own or self._imported(self._modules[USER], predicate)

    def _imported(self, module: Module, predicate: Indicator) -> Module | None:
        for _ in self._modules:  # imports may go round in a circle
            if module in self._owners.get(predicate, ()):
                return module
            module = module.imports.get(predicate, module)
        return None

    def _check_inherited(self, module: Module, predicate: Indicator, line: int) -> None:
        """A library that a module imports comes before ``user``, and its exports are not known."""
        if module.context and not built_in(predicate, module.operators.libraries):
            return
        if self._owner(module, predicate) and not self._imported(module, predicate):
            for wanted in module.library_lists:
                if not isinstance(wanted, tuple) or predicate in map(named, wanted):
                    raise RulesError(
                        f"{predicate} may be the program's own here, or come from a library that "
                        f"{module.name} imports. Write user: or the library's name before it.",
                        Location(self._source, line),
                    )

    def _clash(self, predicate: Indicator, line: int) -> RulesError:
        owners = " and ".join(owner.name for owner in self._owners[predicate])
        return RulesError(
            f"modules mean different things by {predicate}, which is defined in {owners}, and it "
            f"is not clear which {predicate.name} is meant here. Rename one of them.",
            Location(self._source, line),
        )

    def _name(self, module: Module, predicate: Indicator) -> str:
        self._callers.setdefault(predicate, {}).setdefault(module, self._line)
        return self._renamed.get((self._owner(module, predicate), predicate), predicate.name)

    def _data(self, term: Term, module: Module) -> Term:
        for part in subterms(term):
            if found := indicator(part):
                uses = self._as_data.setdefault(found.name, {})
                uses.setdefault((module, found.arity), self._line)
        return term

    def _sentence(self, term: Term, module: Module) -> Recursive[Term]:
        if not directive_goals(term):
            return (yield from self._clause(term, module))
        goal, module = self._unqualified(arguments(term)[0], module)
        if isinstance(goal, Compound) and indicator(goal) in _DEFINING:
            goal = make(goal.name, (yield self._declared(goal.args[0], module, goal.name)))
        elif directives.calls_nothing(goal):
            return term
        else:
            goal = yield self._goal(goal, module)
        return make(":-", goal)

    def _declared(self, term: Term, module: Module, how: str) -> Recursive[Term]:
        """The argument of a declaration such as ``dynamic``."""
        term, module = self._unqualified(term, module)
        parts = list(arguments(term))
        if isinstance(term, tuple) or is_a(term, ",", 2) or is_a(term, "as", 2):
            for place in range(1 if is_a(term, "as", 2) else len(parts)):
                parts[place] = yield self._declared(parts[place], module, how)
            return tuple(parts) if isinstance(term, tuple) else rebuilt(term, None, parts)
        if is_a(term, ":", 2) or not (predicate := named(term) or indicator(term)):
            return term
        self._owners.setdefault(predicate, {}).setdefault(module, self._line)
        if how == "multifile":
            self._multifile.add((module, predicate))
        if named(term):
            return rebuilt(term, None, [self._name(module, predicate), parts[1]])
        return (yield from self._goal(term, module))

    def _clause(self, term: Term, module: Module) -> Recursive[Term]:
        term, module = self._unqualified(term, module)
        if not (isinstance(term, Compound) and indicator(term) in goals.NECKS):
            return (yield from self._goal(term, module))
        walk = self._grammar if term.name == "-->" else self._goal
        head, body = (yield walk(term.args[0], module)), (yield walk(term.args[1], module))
        return rebuilt(term, None, [head, body])

    def _grammar(self, body: Term, module: Module) -> Recursive[Term]:
        body, module = self._unqualified(body, module)
        if is_a(body, "{}", 1):
            return rebuilt(body, None, [(yield self._goal(body.args[0], module))])
        if indicator(body) not in _GRAMMAR_CONTROL:
            return (yield from self._goal(body, module, 2))
        parts = []
        for part in arguments(body):
            parts.append((yield self._grammar(part, module)))
        return rebuilt(body, None, parts)

    def _goal(self, goal: Term, module: Module, extra: int = 0) -> Recursive[Term]:
        """A goal, or a closure that will be given ``extra`` more arguments."""
        goal, module = self._unqualified(goal, module)
        if (called := indicator(goal)) is None or called == (":", 2):
            return self._data(goal, module)
        called = Indicator(called.name, called.arity + extra)
        is_own = self._owner(module, called) is not None
        closures = {} if is_own else goals.goal_arguments(called)
        args = list(arguments(goal))
        for place, argument in enumerate(args):
            if place in closures and called.name == "phrase":
                args[place] = yield self._grammar(argument, module)
            elif place in closures:
                args[place] = yield self._goal(argument, module, closures[place])
            elif called in _TAKES_A_CLAUSE and not (place or is_own):
                if called in _ASSERTS and (defined := self._defined(argument, module)):
                    self._asserters.setdefault(defined[1], {}).setdefault(defined[0], self._line)
                args[place] = yield self._clause(argument, module)
            else:
                self._data(argument, module)
        return rebuilt(goal, self._name(module, called), args)


def rebuilt(term: Term, name: str | None, args: Sequence[Term]) -> Term:
    if isinstance(term, Compound):
        return Compound(name or term.name, tuple(args), term.line)
    return name or term
