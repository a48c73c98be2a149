"""Words for what goes wrong in the worker."""

from __future__ import annotations

import re
import signal
from itertools import count
from operator import attrgetter

from kbengine.deadline import time_limit_error
from kbengine.errors import (
    KBEngineError,
    LimitError,
    Location,
    RulesError,
    SandboxError,
    listing,
    suggestion,
)
from kbengine.faces import advice
from kbengine.program.modules import named
from kbengine.runtime.process import Died
from kbengine.runtime.unit import MISSING
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    fold,
    is_a,
    with_arguments,
)
from kbengine.syntax.writer import write_term

UNIT_PREFIX = "kb_unit_"

_LONGEST_TERM = 200
_ENDLESS_DEPTH = 2000
_LEFT_RECURSION = (
    "This is left recursion: put a goal that makes progress before the recursive call, or table "
    "the predicate."
)
_OUT_OF_MEMORY = re.compile(r"allocat|out of memory|not enough memory|MemoryError", re.IGNORECASE)
_ARITHMETIC = {
    "zero_divisor": "Division by zero",
    "undefined": "The arithmetic has no defined result",
    "float_overflow": "A result is too large for a float",
}


class RowError(RulesError):
    """An error that the rules raise on one row, which is counted from 0."""

    def __init__(self, message: str, location: Location | None = None, row: int = 0) -> None:
        super().__init__(message, location)
        self.row = row


class BannedError(SandboxError):
    predicate: Indicator | None = None


class InferenceLimitError(LimitError):
    is_endless = False
    """Whether it is so deep in a left recursion that more inferences would not help."""


def banned_error(predicate: Indicator | None, location: Location | None) -> BannedError:
    error = BannedError(f"The assignment forbids {predicate}.", location)
    error.predicate = predicate
    return error


def memory_limit_error(megabytes: int, location: Location | None, cause: str = "") -> LimitError:
    more = advice(" If it only needs more, raise {}.", "memory_limit")
    return LimitError(f"Stopped at the memory limit of {megabytes} MB.{cause}{more}", location)


def late_error(seconds: float, fault: Term | None, location: Location | None) -> LimitError:
    """``fault`` is what the worker said as it was stopped."""
    match fault:
        case Compound("events", (_, last, _)):  # it met the memory limit just then
            return late_error(seconds, last, location)
        case Compound("kb_error", (Compound("limit", (_, loop)), _)):
            cause, place = _loop(loop)
            return time_limit_error(seconds, place or location, cause)
    return time_limit_error(seconds, location)


def _inference_limit_error(most: int, loop: Term, location: Location | None) -> LimitError:
    cause, place = _loop(loop)
    error = InferenceLimitError(f"Stopped after {most:,} inferences.{cause}", place or location)
    match loop:
        case Compound("repeats", (*_, "left", int(depth))):
            error.is_endless = depth >= _ENDLESS_DEPTH
    return error


def _loop(loop: Term) -> tuple[str, Location | None]:
    """The sentences to append for a loop of ``prolog/worker/loops.pl``, and its place."""
    match loop:
        case Compound("repeats", (goal, tuple(listed), tuple(through), manner, _)):
            places = [located(each, "") for each in listed]
            lines = " or ".join(str(n) for n in sorted({at.line for at in places if at.line}))
            words = f" {_show(goal)} keeps calling itself"
            words += f" through {listing(map(_indicator, through))}" if through else ""
            words += f", on line {lines}." if lines else "."
            fix = _LEFT_RECURSION if manner == "left" else "Does each call get nearer a base case?"
            return f"{words} {fix}", min(places, key=attrgetter("line"), default=None)
        case Compound("runs", (goal, place)):
            return f" {_show(goal)} was still running.", located(place, "")
    return "", None


def death_error(death: Died, megabytes: int, location: Location | None) -> KBEngineError:
    if _OUT_OF_MEMORY.search(death.last_words):
        return memory_limit_error(megabytes, location)
    if death.status >= 0:
        how = f"exited with status {death.status}"
    else:
        how = f"was stopped by a signal ({signal.strsignal(-death.status)})"
    return KBEngineError(f"SWI-Prolog {how}. The next call starts it again.", location)


def fault_error(
    fault: Compound, megabytes: int, location: Location | None, row: int | None = None
) -> KBEngineError:
    """The error for ``kb_error(Problem, Place)``. ``location`` stands in for an unknown place."""
    problem, place = fault.args
    if place != "nowhere":
        location = located(place, "")
    match problem:
        case Compound("limit", (Compound("inferences", (int(most),)), loop)):
            return _inference_limit_error(most, loop, location)
        case Compound("limit", (_, loop)):
            cause, at = _loop(loop)
            return memory_limit_error(megabytes, at or location, cause)
        case Compound("forbidden", (called,)):
            trust = advice(" If the rules are your own, pass {}.", "trust", True)
            return SandboxError(f"The sandbox forbids {_indicator(called)}.{trust}", location)
        case Compound("banned", (called,)):
            return banned_error(named(called), location)
        case Compound("qualified", (term,)):
            return SandboxError(
                f"{_show(term)} names a module, and rules may define only their own predicates. "
                "Remove the module's name.",
                location,
            )
    cause = _describe(problem)
    return RulesError(cause, location) if row is None else RowError(cause, location, row)


def located(line: Term, source: str) -> Location:
    """A line of ``prolog/worker/units.pl``, of a unit from this source."""
    match line:
        case Compound("at", (str(other), int(number))):
            return Location(other, number)
    return Location(source, line if isinstance(line, int) else 0)


def _describe(problem: Term) -> str:
    match problem:
        case "cyclic":
            return "The answer is a cyclic term, as X = f(X) makes, and cannot be returned."
        case Compound("undefined", (called, tuple(known))):
            name = _indicator(called)
            if built_in(named(called), ["clpfd"]) and not built_in(named(called)):
                return f"{name} is not defined. For clpfd's, add :- use_module(library(clpfd))."
            stem, others = name.rpartition("/")[0], map(_indicator, known)
            near = (each for each in others if suggestion(stem, [each.rpartition("/")[0]]))
            return f"{name} is not defined.{suggestion(name, near)}"
        case "single_sided":
            return "A theory cannot have rules with =>. Ask it as a goal, or write Head :- Body."
        case "sealed":
            return (
                "The engine cannot be asked inside why, snapshot/1, transaction/1, "
                "with_output_to/2, with_mutex/2, or a set-up or cleanup goal. Move it outside."
            )
        case "built_under_limit":
            return "A goal that is built at run time cannot run inside call_with_depth_limit/3."
        case Compound("inspects", (called,)):
            return (
                f"A theory cannot look into the rules of {_indicator(called)} while it predicts. "
                "Ask it as a goal."
            )
        case Compound("still_holds", (fact,)):
            return f"{_show(fact)} follows from a rule, and only facts can be assumed away."
        case Compound("bad_head", (head,)):
            return f"{_show(head)} cannot be the head of a clause."
        case Compound("open_outcome", (outcome,)):
            return f"The rule succeeds without giving its outcome a value: it is {_show(outcome)}."
        case Compound("raised", (Compound("error", (Compound(_, (_, _, changed)), "in_file")),)):
            return f"{write_term(changed)} is static. Declare it dynamic."
        case Compound("raised", (Compound("error", (formal, context)),)):
            return f"{_cause(formal)}{_culprit(context)}."
        case Compound("raised", (ball,)):
            return f"Nothing caught the exception {_show(ball)}."
    return f"Nothing caught the exception {_show(problem)}."


def _cause(formal: Term) -> str:
    """An ISO error term in plain words."""
    match formal:
        case "instantiation_error":
            return "A variable has no value where one is needed"
        case Compound("type_error", ("evaluable", Compound("/", (name, 0)))):
            return f"Arithmetic needs a number, but got {_show(name)}"
        case Compound("type_error", ("evaluable", function)):
            return f"{_indicator(function)} is not an arithmetic function"
        case Compound("type_error" | "domain_error", (expected, found)):
            return f"Expected {_words(expected)}, but got {_show(found)}"
        case Compound("evaluation_error", (str(kind),)) if kind in _ARITHMETIC:
            return _ARITHMETIC[kind]
        case Compound("existence_error", ("procedure", called)):
            return f"{_indicator(called)} is not defined"
        case Compound("existence_error", ("matching_rule", goal)):
            return f"No rule matches {_show(goal)}"
        case Compound("existence_error", (kind, name)):
            return f"There is no {_words(kind)} {_show(name)}"
        case Compound("permission_error", (_, "static_procedure", called)):
            return f"{_indicator(called)} cannot be changed: it is built in"
        case Compound("permission_error", (action, kind, name)):
            return f"No permission to {_words(action)} the {_words(kind)} {_show(name)}"
        case Compound("determinism_error", (_, _, found, _)):
            fault = "failed" if found == "fail" else "left a choice point"
            return f"A goal that $ marks as deterministic {fault}"
        case Compound("assertion_failed", (goal,)):
            return f"The assertion {_show(goal)} failed"
        case Compound("syntax_error", (kind,)):
            return f"Syntax error: {_words(kind)}"
    return f"SWI-Prolog raised {_show(formal)}"


def _culprit(context: Term) -> str:
    match context:
        case Compound("context", (Compound(":", ("system", called)), _)):
            name = _indicator(called)
            return "" if name.startswith(("$", "<meta-call>")) else f" (in {name})"
    return ""


def _indicator(term: Term) -> str:
    match term:
        case Compound("/", (str(name), int(arity))):
            return f"{name}/{arity}"
        case Compound(":", (str(module), Compound("/", (str(name), int(arity))))):
            own = module.startswith(UNIT_PREFIX) or module == "system"
            return f"{name}/{arity}" if own else f"{module}:{name}/{arity}"
    return _show(term)


def _words(term: Term) -> str:
    return term.replace("_", " ") if isinstance(term, str) else _show(term)


def _show(term: Term) -> str:
    """The term, cut short, without the names that only the worker uses."""
    serials = count()

    def tidy(node: Term, args: list[Term]) -> Term:
        if is_a(node, ":", 2) and isinstance(args[0], str) and args[0].startswith(UNIT_PREFIX):
            return args[1]
        if isinstance(node, Var):
            return Var("_", next(serials))
        if arguments(node):
            return with_arguments(node, args)
        return "missing" if node == MISSING else node

    text = write_term(fold(term, tidy))
    return text if len(text) <= _LONGEST_TERM else f"{text[:_LONGEST_TERM]}..."
