"""One query's conversation with its worker. ``prolog/worker/queries.pl`` is the other side."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kbengine import deadline
from kbengine.program.versions import new_ids
from kbengine.runtime import failures
from kbengine.runtime.connection import Connection
from kbengine.runtime.replicas import Replica, reported
from kbengine.runtime.world import Amendment, World
from kbengine.syntax.terms import Compound, Indicator, String, Term, Var, arguments, is_a, make
from kbengine.syntax.writer import write_canonical

_numbers = itertools.count()


class Home(NamedTuple):
    """The knowledge base that a goal goes to."""

    name: str
    predicates: Sequence[Indicator]
    """Those of its own that the goal may mean, although a library or the engine has them too."""
    is_needed: bool
    """If not, it is loaded only when the goal turns out to call it."""


class Assumed(NamedTuple):
    """What ``prolog/worker/assuming.pl`` does to a knowledge base before the goal runs."""

    name: str | None
    facts: tuple[Term, ...]


class Tracer(NamedTuple):
    """Follows a goal's search, as ``ports.pl`` or ``search_tree.pl`` in ``prolog/explaining``."""

    how: Term
    reply: Callable[[Term], Term]
    """Answers each event. The time limit waits for it."""


@dataclass(frozen=True)
class Question:
    goal: Term
    wanted: tuple[Var, ...]
    """What each solution gives the value of."""
    home: Home | None = None
    within: str | None = None
    """The knowledge base that it runs in, if not the program."""
    proof: Var | None = None
    """If given, the goal is explained, and this is bound as ``prolog/explaining/why.pl`` says."""
    transcripts: Var | None = None
    """If given, the goal is scripts for ``prolog/worker/dialogues.pl``, which binds this."""
    read_line: Callable[[], str] | None = None
    """Gives ``read/1`` its text, as a file's ``readline`` does."""
    most: float | None = None
    """If given, so many solutions are sought without waiting to be asked for each."""
    assuming: Assumed | None = None
    opening: Term | None = None
    """If given, the proof comes with the goal's needs; see ``prolog/explaining/needs.pl``."""
    needed: tuple[str, ...] = ()
    """The knowledge bases to load before the goal runs."""
    seed: int | None = None
    """If given, it decides the goal's random numbers."""
    inferences: int | None = None
    """If given, the most that the whole search may take."""
    tracer: Tracer | None = None

    @property
    def task(self) -> Term:
        if self.tracer:
            return make("traced", self.tracer.how, self.goal)
        if self.transcripts:
            return make("play", self.goal, self.transcripts)
        if self.proof and self.opening:
            return make("needs", self.opening, self.goal, self.proof)
        return make("why", self.goal, self.proof) if self.proof else make("ask", self.goal)


class Found(NamedTuple):
    values: tuple[Term, ...]
    constraints: tuple[Term, ...]
    is_undefined: bool
    is_last: bool


class Query:
    def __init__(
        self,
        connection: Connection,
        world: World,
        question: Question,
        time_limit: float,
        output: Callable[[str], object] | None,
    ) -> None:
        self._connection, self._world, self._question = connection, world, question
        self._time_limit, self._output = time_limit, output
        self._number = next(_numbers)
        self._left = question.most
        self._is_open = self.is_over = False
        self._replicas: dict[str, Replica] = {}
        """By module: all that the query has used, in which it may still be running."""
        self._latest: dict[str | None, Replica] = {}

    def solutions(self) -> Generator[Found, None, None]:
        try:
            while not self.is_over:
                yield from self.more()
        except GeneratorExit:
            self.stop()
            raise
        finally:
            self.free()

    def more(self, reply: Term = "go") -> list[Found]:
        """The next solutions, or none at the end. Each has the time limit as its one deadline."""
        found: list[Found] = []
        answer: Term | None = "stop" if self._left == 0 else reply
        while answer is not None:
            with deadline.enforced(deadline.Deadline(self._time_limit)):
                count = len(found)
                while answer is not None and len(found) == count:
                    answer = self._answer(self._step(answer, found))
        return found

    def stop(self) -> None:
        """Cutting the search runs its cleanup handlers, whose changes count too."""
        connection = self._connection
        if self._is_open and connection.process.alive and not connection.lock.locked():
            self.more("stop")

    def _answer(self, event: Term) -> Term | None:
        match event:
            case Compound("host", (request,)):
                return self._world.answer(request)
            case Compound("theory", (str(name),)):
                return self._unit(name)
            case Compound("traced", (seen,)) if self._question.tracer:
                with deadline.excused():
                    return self._question.tracer.reply(seen)
            case "read" if self._question.read_line:
                with deadline.excused():
                    line = self._question.read_line()
                return String(line.removesuffix("\n")) if line else "end_of_file"
            case "read":
                return "nobody"
        return None

    def _unit(self, name: str) -> Term:
        return make("unit", self._module(name), len(self._latest[name].view.layers))

    def _module(self, name: str | None) -> str:
        view, held = self._world.view(name), self._latest.pop(name, None)
        self._latest[name] = replica = self._connection.replica(view, held, self._time_limit)
        self._replicas[replica.module] = replica
        return replica.module

    def _opening(self) -> Term:
        question, home = self._question, make("none")
        if question.home:
            name, predicates, is_needed = question.home
            known = (make("-", name, self._unit(name)),) if is_needed else ()
            home = make("home", name, tuple(make("/", *each) for each in predicates), known)
        module, task = self._module(question.within), question.task
        if question.inferences is not None:
            task = make("bounded", question.inferences, task)
        if question.seed is not None:
            task = make("seeded", question.seed, task)
        if question.needed:
            task = make("needing", question.needed, task)
        if assumed := question.assuming:
            where = "here" if assumed.name == question.within else make("in", str(assumed.name))
            task = make("assuming", where, assumed.facts, task)
        return make("open", new_ids(), module, home, task, question.wanted)

    def _step(self, reply: Term, found: list[Found]) -> Term:
        """Runs the query to its next event, and takes in its solutions and what it has changed."""
        order = reply if self._is_open else self._opening()
        wanted = "one" if self._left is None else int(min(self._left, 1 << 60))
        text = (
            f"query({self._number},{write_canonical(order)},[{','.join(self._replicas)}],{wanted})"
        )
        self._is_open, printed = True, [""]
        try:
            response = self._connection.step(text, self._time_limit, printed)
            solutions, event, amendments = self._taken(response)
            for amendment in amendments:
                self._world.amend(amendment)
        finally:
            if self._output and printed[0]:
                with deadline.excused():
                    self._output(printed[0])
        found += map(_found, solutions)
        if self._left is not None:
            self._left -= len(solutions)
        if event in ("more", "exhausted"):
            self._world.answered()
        return event

    def _taken(self, response: Term) -> tuple[Sequence[Term], Term, list[Amendment]]:
        """Unless all that the worker took from its journal arrives, the replicas are spoilt."""
        sound = [replica for replica in self._replicas.values() if not replica.is_spoilt]
        for replica in sound:
            replica.is_spoilt = True
        if is_a(response, "kb_error", 2):
            raise failures.fault_error(response, self._connection.memory_limit, None)
        solutions, event, changed = arguments(response)
        amendments = []
        for module, report in map(arguments, arguments(changed)):
            replica, listed = self._replicas[str(module)], arguments(report)
            sound = [each for each in sound if each is not replica or "spoilt" not in listed]
            before, changes = (
                replica.view.layers[-1],
                [reported(c) for c in listed if c != "spoilt"],
            )
            amendments.append(Amendment(replica.view.name, before, changes, replica.take(changes)))
        error = None
        if is_a(event, "kb_error", 2):
            error = failures.fault_error(event, self._connection.memory_limit, None)
        for replica in sound:  # the limit on inferences can strike between a change and its note
            replica.is_spoilt = isinstance(error, failures.InferenceLimitError)
        if error:
            self._is_open = False
            raise error
        self.is_over = event == "exhausted"
        self._is_open = not self.is_over
        return arguments(solutions), event, amendments

    def free(self) -> None:
        replicas, self._replicas = list(self._replicas.values()), {}
        for replica in () if self.is_over else replicas:
            replica.is_in_doubt = True
        self._connection.finish(self._number if self._is_open else None, replicas)
        self._is_open = False


def _found(solution: Term) -> Found:
    values, constraints, truth, rest = arguments(solution)
    return Found(arguments(values), arguments(constraints), truth == "undefined", rest == "none")
