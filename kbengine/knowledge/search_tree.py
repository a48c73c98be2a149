"""The search (SLD) tree of a goal, from the events of ``prolog/explaining/search_tree.pl``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal, TypeAlias

from kbengine.errors import LimitError, OptionError, RulesError, SandboxError, counted, warn
from kbengine.faces import option
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.solution import SolutionForm, shown_variables
from kbengine.program.program import Program
from kbengine.runtime.query import Question, Tracer
from kbengine.runtime.world import Standalone
from kbengine.syntax.terms import Compound, Term, Var, arguments, is_a, make, substitute, variables
from kbengine.syntax.writer import write_term

_MOST_STEPS = 1000
_WHOLE_STEPS, _FIRST_STEPS = 300, 30
"""By default a search is shown whole if it ends within so many steps, and else only its start."""
_CLAUSES = 3
"""So many of those that a step never tries are shown."""

Kind: TypeAlias = Literal[
    "goals", "answer", "proved", "fail", "error", "stopped", "pruned", "untried"
]


@dataclass(eq=False)
class Node:
    kind: Kind
    lines: list[str]
    """The goals that are left to prove, or what became of the branch."""
    label: str = ""
    """The clause or the branch that led here."""
    bindings: list[str] = field(default_factory=list)
    """Those made on the way."""
    is_negated: bool = False
    """Whether the search for the goal of a negation starts here."""
    children: list[Node] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        """In Prolog's order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


@dataclass(frozen=True)
class SearchTree:
    goal: str
    root: Node
    stop: str | None
    """Why the tree ends before the search does."""

    @property
    def answers(self) -> list[str]:
        return [node.lines[0] for node in self.root.walk() if node.kind == "answer"]


def search_tree(loaded: LoadedProgram, text: str, steps: int | None = None) -> SearchTree:
    if steps is not None and not 1 <= steps <= _MOST_STEPS:
        raise OptionError(f"{option('steps')} must be from 1 to {_MOST_STEPS:,}, not {steps}.")
    goal, runtime, most = loaded.read_goal(text), loaded.runtime, steps or _WHOLE_STEPS
    world, wanted = Standalone(loaded.program, trusted=runtime.trust), shown_variables(goal)
    form, events, numbers = SolutionForm(wanted, loaded.program.operators), list[Term](), count()

    def record(event: Term) -> Term:
        events.append(event)
        number = next(numbers) if is_a(event, "step", 4) else 0
        if number == most:
            raise _TooLong
        return number

    question = Question(goal, wanted, tracer=Tracer(make("search", most), record))
    try:
        with closing(runtime.solve(question, world)) as solutions:
            for found in solutions:
                events.append(make("solution", str(form.of(found))))
    except _TooLong:
        most = steps or _FIRST_STEPS
    except (RulesError, LimitError) as error:
        if isinstance(error, SandboxError) or not events:
            raise
        warn(error.message, error.location)
        events.append(make("error", error.message))
    return _Builder(loaded.program, world.view(None).layers[0].ids, goal).tree(events, most)


class _TooLong(Exception):
    pass


@dataclass(eq=False)
class _Step:
    node: Node
    parent: _Step | None
    goal: Term
    """The one that it calls."""
    names: list[str]
    """Those of its variables, in the order in which Prolog gives their values."""
    taken: frozenset[str]
    """Every name on its branch."""
    left: Sequence[Term] = ()
    """What it has yet to try."""
    dropped: list[Node] = field(default_factory=list)

    def branch(self) -> Iterator[_Step]:
        step: _Step | None = self
        while step:
            yield step
            step = step.parent


class _Builder:
    def __init__(self, program: Program, ids: range, goal: Term) -> None:
        self._program, self._ids = program, ids
        names = [variable.name for variable in variables(goal)]
        self._query = self._last = _Step(Node("goals", []), None, goal, names, frozenset(names))
        self._steps: list[_Step] = []
        self._ways: list[Term] = []
        """Those taken since the last step."""

    def tree(self, events: Sequence[Term], most: int) -> SearchTree:
        stop = self._follow(events, most)
        unfinished = [*self._last.branch()] if stop else []
        for step in self._steps:
            node = step.node
            if step in unfinished:
                self._drop(step, "untried", "not reached")
            elif node.kind == "goals" and all(child.is_negated for child in node.children):
                node.children.append(Node("fail", ["fail"]))
            node.children += step.dropped
        return SearchTree(self._write(self._query.goal), self._steps[0].node, stop)

    def _follow(self, events: Sequence[Term], most: int) -> str | None:
        for event in events:
            match event:
                case Compound("step", (parent, tuple(values), goals, tuple(unbound))):
                    self._last = self._step(parent)
                    if len(self._steps) == most:
                        self._grow("stopped", ["stopped here"])
                        return f"Stopped after {counted(most, 'step')}; see {option('steps')}."
                    self._add(values, goals, unbound)
                case Compound("way", (number, way, tuple(left))):
                    self._last = self._step(number)
                    self._last.left = left
                    self._ways.append(way)
                case Compound("cut", (last, str(by), number, tuple(whose))):
                    self._cut(self._step(last), by, self._step(number), whose)
                case Compound("solution", (str(text),)):
                    self._last.node.kind, self._last.node.lines = "answer", [text]
                case Compound("error", (str(message),)):
                    self._grow("error", [message])
                    return "An error stopped the search."
        return None

    def _step(self, number: Term) -> _Step:
        return self._steps[number] if isinstance(number, int) else self._query

    def _grow(self, kind: Kind, lines: list[str], bindings: Iterable[str] = ()) -> Node:
        ways, self._ways = self._ways, []
        label = ", ".join(filter(None, map(_label, ways)))
        node = Node(kind, lines, label, [*bindings], is_negated="negation" in ways)
        self._last.node.children.append(node)
        return node

    def _add(self, values: Sequence[Term], goals: Term, unbound: Sequence[Term]) -> None:
        parent = self._last
        known = [pair for pair in zip(parent.names, values, strict=False) if pair[0] != "_"]
        names = {value: name for name, value in reversed(known) if isinstance(value, Var)}
        taken = set(parent.taken)
        for stem, value in [*self._of_clause(values), *(("", each) for each in unbound)]:
            if isinstance(value, Var) and value not in names and stem != "_":
                names[value] = _unused(stem, taken)
                taken.add(names[value])

        def named(term: Term) -> Term:
            return substitute(term, lambda variable: Var(names[variable]))

        pairs = ((Var(name), named(value)) for name, value in known)
        bindings = (self._write(make("=", *pair)) for pair in pairs if pair[0] != pair[1])
        match named(goals):
            case Compound("goals", (tuple(first), int(total))):
                more = [f"… {total - len(first)} more"] * (total > len(first))
                goal, node = (
                    first[0],
                    self._grow("goals", [*map(self._line, first), *more], bindings),
                )
            case _:
                goal, node = "true", self._grow("proved", ["true"], bindings)
        own = [names[variable] for variable in variables(tuple(unbound))]
        self._last = _Step(node, parent, goal, own, frozenset(taken))
        self._steps.append(self._last)

    def _of_clause(self, values: Sequence[Term]) -> Iterable[tuple[str, Term]]:
        """The variables of the clause that was just matched, unless a goal has asserted it."""
        match self._ways:
            case [Compound("clause", (int(number), _))] if number in self._ids:
                written = variables(self._program.clauses[self._ids.index(number)].term)
                if len(own := values[len(self._last.names) :]) == len(written):
                    return zip((variable.name for variable in written), own, strict=True)
        return ()

    def _cut(self, last: _Step, by: str, barrier: _Step, whose: Sequence[Term]) -> None:
        self._ways += ["then"] * by.endswith("->")
        for step in last.branch():
            if ("own" if step is barrier else "later") in whose:
                self._drop(step, "pruned", f"pruned by {'the cut' if by == '!' else by}")
            if step is barrier:
                return

    def _drop(self, step: _Step, kind: Kind, why: str) -> None:
        for place, way in enumerate(step.left):
            match way:
                case "or" | "else":
                    text, label = self._write(arguments(step.goal)[1]), str(way)
                case Compound("-", (line, head)) if place < _CLAUSES:
                    unnamed = substitute(head, lambda variable: Var("_", hash(variable)))
                    text, label = self._write(unnamed), _label(line)
                case _:
                    text, label = "any other solutions" if way == "redo" else "more clauses", ""
            step.dropped.append(Node(kind, [text, why], label))
        step.left = ()

    def _line(self, goal: Term) -> str:
        if is_a(goal, "->", 1) or is_a(goal, "*->", 1):
            return f"{goal.name} {self._write(goal.args[0])}"
        return self._write(goal)

    def _write(self, term: Term) -> str:
        return write_term(term, self._program.operators)


def _unused(stem: str, taken: set[str]) -> str:
    """A clause has new variables each time that it is used: Y, then Y_2."""
    numbered = (f"{stem}_{number}" for number in count(2 if stem else 1))
    return stem if stem and stem not in taken else next(n for n in numbered if n not in taken)


def _label(way: Term) -> str:
    match way:
        case Compound(_, (*_, Compound("at", (str(file), line)))):
            return f"{Path(file).name}:{line}" if line else ""
        case Compound(_, (*_, line)):
            return f"line {line}" if line else ""
    return {"negation": "negated goal", "call": "", "redo": ""}.get(str(way), str(way))
