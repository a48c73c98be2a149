"""The top level's side of ``prolog/explaining/ports.pl``: spy points, and the keys at a port."""

from __future__ import annotations

from kbengine.cli.consoles import read_key
from kbengine.errors import OptionError
from kbengine.runtime.query import Tracer
from kbengine.syntax.terms import Compound, Term, arguments, make
from kbengine.syntax.writer import write_term

_HELP = """\
   c, space or Enter   creep: go to the next port
   s                   skip: run this goal, and stop when it exits or fails
   l                   leap: go to the next port of a predicate that has a spy point
   n                   no debug: go on without stopping
   a                   abort: give up the query\
"""
_ACTIONS = {
    "creep": (b"c", b" ", b"\n", b"\r"),
    "skip": (b"s",),
    "leap": (b"l",),
    "no debug": (b"n",),
    "abort": (b"a", b"\x04", b""),
    "help": (b"h", b"?"),
}
_KEYS = {key: action for action, keys in _ACTIONS.items() for key in keys}


class Aborted(Exception):
    pass


class Debugger:
    def __init__(self, *, can_stop: bool) -> None:
        self._can_stop, self._is_tracing = can_stop, False
        self._spied: list[Term] = []

    def switch(self, command: Term) -> None:
        """To ``trace``, to ``notrace``, or to ``nodebug``, which also removes the spy points."""
        self._is_tracing = command == "trace"
        if command == "nodebug":
            self._spied.clear()

    def spy(self, predicates: Term, *, is_on: bool) -> None:
        given = [*map(_predicate, predicates if isinstance(predicates, tuple) else [predicates])]
        kept = [spy for spy in self._spied if spy not in given and _name(spy) not in given]
        self._spied = kept + given * is_on

    def tracer(self, *, is_traced: bool) -> Tracer | None:
        if is_traced or self._is_tracing:
            mode = "creep" if self._can_stop else make("print", 0)
            return Tracer(make("ports", mode), self._at_port)
        return Tracer(make("ports", self._leap), self._at_port) if self._spied else None

    @property
    def _leap(self) -> Term:
        return make("leap", tuple(self._spied))

    def _at_port(self, port: Term) -> Term:
        """The mode in which to go on."""
        line, skip = arguments(port)
        if not self._can_stop:
            print(line)
            return make("print", 1)
        while (action := _chosen(f"{line} ? ")) == "help":
            print(_HELP)
        if action == "abort":
            raise Aborted
        modes = {"creep": "creep", "skip": skip, "leap": self._leap, "no debug": make("leap", ())}
        return modes[action]


def _chosen(prompt: str) -> str:
    action = ""
    try:
        action = _KEYS[read_key(_KEYS, prompt)]
    finally:
        print(action, flush=True)
    return action


def _predicate(term: Term) -> Term:
    match term:
        case str() | Compound("/", (str(), int())):
            return term
    raise OptionError(f"{write_term(term)} is not a predicate. Write its name, or Name/Arity.")


def _name(predicate: Term) -> Term:
    return predicate.args[0] if isinstance(predicate, Compound) else predicate
