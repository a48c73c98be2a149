"""The loop behind ``kbengine repl``."""

from __future__ import annotations

import re
import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path

from kbengine.cli import output
from kbengine.cli.consoles import Pipe, Terminal
from kbengine.cli.debugger import Aborted, Debugger
from kbengine.engine.interactive import InteractiveEngine
from kbengine.engine.requests.theories import instance_values
from kbengine.errors import DataError, KBEngineError, OptionError, RulesError
from kbengine.knowledge.solution import Solution
from kbengine.options import LoadOptions
from kbengine.syntax.reader import read_term
from kbengine.syntax.terms import Compound, String, Term
from kbengine.syntax.writer import write_term

_HELP = """\
Goal.           Ask it. A goal may span lines. Then ; or space gives more answers, and Enter stops.
[file].         Load a file, as a knowledge base of that name.
make.           Read the files again, after you have edited them.
[user].         Type clauses, up to end_of_file. or Ctrl-D. They replace those of their predicates.
listing(Name).  Show the clauses of a predicate.
why(Goal).      Show how a goal is proved, or why it fails.
trace.          Step through each goal, until notrace. At a port, h lists the keys.
spy(Name).      Stop only at that predicate, until nospy(Name).
time(Goal).     Count the inferences of a goal.
interview(KB).  Be asked for the features that still matter. interview(KB, [age=30]) starts there.
help(Name).     Say what a predicate does. help(kbengine) lists those that measure theories.
halt.           Leave, as Ctrl-D does. Ctrl-C stops a goal, and Tab completes a name."""
_ENDS = re.compile(r"\s*end_of_file\s*\.")
_TRACED = re.compile(r"^\s*trace\s*,")


class TopLevel:
    def __init__(
        self,
        engine: InteractiveEngine,
        console: Terminal | Pipe,
        reading: LoadOptions,
        programs: Sequence[str],
    ) -> None:
        self._engine, self._console = engine, console
        self._reading, self._programs = reading, programs
        self._is_mid_line = False
        self._debugger = Debugger(can_stop=isinstance(console, Terminal))
        engine.read_from(self._read_line)

    def run(self) -> None:
        for goal in self._console.goals():
            try:
                if (command := _command(goal)) == "halt":
                    return
                self._obey(goal, command)
            except KBEngineError as error:
                self._complain(str(error) if error.location else f"error: {error}")
            except KeyboardInterrupt:
                self._complain("Interrupted.")
            except Aborted:
                self._complain("Aborted.")
            sys.stdout.flush()

    def _obey(self, goal: str, command: Term | None) -> None:
        match command:
            case "help" if not self._engine.defines("help", 0):
                print(_HELP)
            case "make":
                for name in self._engine.files:
                    self._engine.reload(name)
                if self._programs:
                    self._engine.consult(*self._programs)
                print("true.")
            case "trace" | "notrace" | "nodebug":
                self._debugger.switch(command)
                print("true.")
            case Compound("spy" | "nospy" as verb, (spied,)) if not self._engine.defines(verb, 1):
                self._debugger.spy(spied, is_on=verb == "spy")
                print("true.")
            case tuple(files) | Compound("consult", (tuple(files),)) | Compound("consult", files):
                for file in files:
                    self._consult(file)
                print("true.")
            case Compound("interview", (str(name),) | (str(name), tuple()) as given) if (
                not self._engine.defines("interview", len(given))
            ):
                self._interview(name, instance_values(given[-1] if len(given) > 1 else ()))
            case _:
                self._engine.prepare(goal)
                with closing(self._solutions(goal)) as solutions:
                    self._console.show(solutions)

    def _consult(self, file: Term) -> None:
        if file == "user":
            lines = iter(self._console.read_line, "")
            self._engine.define("".join(takewhile(lambda line: not _ENDS.match(line), lines)))
        else:
            print(f"% Loaded {write_term(self._engine.load(_path(file), **self._reading).name)}.")

    def _interview(self, name: str, known: Mapping[str, object]) -> None:
        """Asks for one feature at a time, until the answer is settled."""
        found, passed = self._engine.explain_partial(name, known), set[str]()
        if not found.settled:
            print("% Give each value, ? if it is missing, or an empty line if you do not know.")
        while feature := next((each for each in found.needs if each not in passed), None):
            if not (line := self._ask(f"{feature}? ")):
                break
            if not (value := line.strip().removesuffix(".")):
                passed.add(feature)
                continue
            try:
                more = {**known, feature: value}
                found, known = self._engine.explain_partial(name, more), more
            except DataError as error:
                output.note(error.message)
        print(found)

    def _solutions(self, goal: str) -> Generator[Solution, None, None]:
        goal, is_traced = _TRACED.subn("", goal)
        tracer = self._debugger.tracer(is_traced=bool(is_traced))
        with closing(self._engine.traced(goal, tracer, self._write)) as solutions:
            for solution in solutions:
                self._end_line()
                yield solution
        self._end_line()

    def _read_line(self) -> str:
        line = self._console.read_line(is_prompted=self._is_mid_line)
        self._is_mid_line &= isinstance(self._console, Pipe)  # on a terminal, Enter ends the line
        return line

    def _ask(self, question: str) -> str:
        self._write(question)
        line = self._read_line()
        self._end_line()
        return line

    def _write(self, text: str) -> None:
        print(text, end="", flush=True)
        if text:
            self._is_mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._is_mid_line:
            self._write("\n")

    def _complain(self, message: str) -> None:
        self._end_line()
        sys.stdout.flush()
        output.note(message)


def _command(goal: str) -> Term | None:
    """None if it cannot be read here. The engine, which knows more operators, has the last word."""
    with suppress(RulesError):
        return read_term(goal)
    return None


def _path(file: Term) -> Path:
    """As in Prolog, the ending ``.pl`` may be left out."""
    path = Path(_spelling(file))
    with suppress(OSError, RuntimeError):  # loading it says what is wrong
        path = path.expanduser()
        if not path.is_file() and (completed := Path(f"{path}.pl")).is_file():
            return completed
    return path


def _spelling(file: Term) -> str:
    match file:
        case str():
            return file
        case String():
            return file.text
        case Compound("/", (folder, name)):
            return f"{_spelling(folder)}/{_spelling(name)}"
    raise OptionError(f"{write_term(file)} is not a file's name. Quote it: ['rules.pl'].")
