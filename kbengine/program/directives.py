"""Which directives are declarations, which are needless or refused, and which are to be run."""

from __future__ import annotations

import re
from collections.abc import Iterable

from kbengine.errors import Location, RulesError
from kbengine.program import goals
from kbengine.syntax.built_ins import idle_flag_prefixes
from kbengine.syntax.declarations import is_quote_flag, path_text
from kbengine.syntax.terms import (
    Compound,
    Term,
    arguments,
    flatten,
    indicator,
    is_a,
    make,
    subterms,
    variables,
)
from kbengine.syntax.writer import write_term

RUN_TIME_FLAGS = {
    "unknown": ("error", "fail", "warning"),
    "occurs_check": ("false", "true", "error"),
    "prefer_rationals": ("false", "true"),
}
"""Those that a program may set, with their values. The default is first."""

EXPANSIONS = {(name, arity) for name in ("term_expansion", "goal_expansion") for arity in (2, 4)}
ASSERTS = {(name, 1) for name in ("assert", "asserta", "assertz")}

_REWRITING_LIBRARIES = {"chr", "coinduction", "persistency", "record", "macros", "settings"}
_REWRITING_LIBRARIES |= {"edcg", "func", "function_expansion", "mcintyre", "pita", "scasp"}
_REWRITING = {("arithmetic_function", 1), ("char_conversion", 2), ("expects_dialect", 1)}
_REWRITING |= {("chr_constraint", 1), ("coinductive", 1), ("redefine_system_predicate", 1)}
_INITIALIZATIONS = {("initialization", 1), ("initialization", 2)}
_RUNS_TOO = {("dynamic", 1), ("discontiguous", 1), ("op", 3)}
"""The declarations that the sandbox can also make as goals."""
_SYNTAX = {("op", 3), ("library", 1), ("set_prolog_flag", 2)}
_LONGEST_SHOWN = 60

_LOADERS = {(name, 1) for name in ("consult", "include", "ensure_loaded")}
_LOADERS |= {(name, arity) for name in ("use_module", "reexport", "autoload") for arity in (1, 2)}
MAY_LOAD = re.compile(rf"[:?]-\s*\[|\b({'|'.join(sorted(dict(_LOADERS)))})\((?!library\()")
"""Finds a place in a text where it may load a file."""

_DECLARATIONS = {("dynamic", 1), ("discontiguous", 1), ("table", 1), ("op", 3)}
_NEEDLESS = {("module", 2), ("license", 1), ("license", 2)} | {
    (name, 1)
    for name in """
    encoding style_check meta_predicate module_transparent public det volatile non_terminal
    noprofile set_test_options
    """.split()  # noqa: SIM905
}


def parts(directive: Term) -> list[Term]:
    """The goals of a conjunction that reading must see, each alone, and the runs between them."""
    if not is_a(directive, ",", 2):
        return plainly(directive)
    conjuncts = flatten(directive, ",")
    last_use = {v: place for place, goal in enumerate(conjuncts) for v in variables(goal)}
    found: list[Term] = []
    start = reach = 0
    for place, goal in enumerate(conjuncts):
        is_tied = place > start and (reach >= place or indicator(goal) in _RUNS_TOO)
        reach = max([reach, *map(last_use.__getitem__, variables(goal))])
        if not is_tied and reach <= place and not any(map(is_to_run, plainly(goal))):
            found += [goals.conjunction(conjuncts[start:place])] if start < place else []
            found += plainly(goal)
            start = place + 1
    return [*found, goals.conjunction(conjuncts[start:])] if conjuncts[start:] else found


def is_to_run(goal: Term) -> bool:
    """Whether a goal that ``parts`` gave is one for Prolog, and not for the reader."""
    is_own = indicator(goal) in {*_INITIALIZATIONS, ("multifile", 1), ("set_prolog_flag", 2)}
    return not is_own and not calls_nothing(goal)


def may_change_syntax(goal: Term) -> bool:
    return any(indicator(part) in _SYNTAX for part in subterms(goal))


def refuse_rewriting(goal: Term, location: Location) -> None:
    """Raises if the directive would have SWI-Prolog read other clauses than those written."""
    for part in subterms(goal):
        called = indicator(part)
        if called in ASSERTS:
            refuse_expansion(arguments(part)[0], location)
        elif called in _LOADERS and is_a(library := arguments(part)[0], "library", 1):
            if (path_text(library.args[0]) or "").partition("/")[0] in _REWRITING_LIBRARIES:
                raise _rewrites(write_term(library), location)
        elif called in _REWRITING and part is goal and arguments(part) != ("swi",):
            raise _rewrites(str(called), location)


def refuse_expansion(clause: Term, location: Location) -> None:
    while is_a(clause, ":", 2) or is_a(clause, ":-", 2):
        clause = clause.args[clause.name == ":"]
    if indicator(clause) in EXPANSIONS:
        raise _rewrites(str(indicator(clause)), location)


def _rewrites(name: str, location: Location) -> RulesError:
    return RulesError(
        f"{name} is not supported: it changes what the clauses of a file mean, and kbengine runs "
        "them as they are written. Write plain clauses in its place.",
        location,
    )


def shown(goal: Term) -> str:
    text = write_term(goal)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def skipping(goal: Term, reason: str) -> str:
    return f"skipped the directive {shown(goal)}; {reason}."


def plainly(goal: Term) -> list[Term]:
    """The goal as goals that load one file each, and without synonyms."""
    if isinstance(goal, tuple):
        goal = make("consult", goal)
    if is_a(goal, "thread_local", 1):
        return [make("dynamic", *goal.args)]
    if is_a(goal, "dynamic", 2) and goal.args[1] == (make("incremental", "true"),):
        return [make("dynamic", make("as", goal.args[0], "incremental"))]
    if not (isinstance(goal, Compound) and indicator(goal) in _LOADERS):
        return [goal]
    files, *wanted = goal.args
    return [
        make("use_module" if is_a(file, "library", 1) else goal.name, file, *wanted)
        for file in (files if isinstance(files, tuple) else (files,))
    ]


def loads_a_file(goal: Term) -> bool:
    """Whether a goal that ``plainly`` gave loads something other than a library."""
    return indicator(goal) in _LOADERS and not is_a(arguments(goal)[0], "library", 1)


def is_idle_flag(goal: Term) -> bool:
    """Whether it sets a flag that changes no answer."""
    return is_a(goal, "set_prolog_flag", 2) and str(goal.args[0]).startswith(idle_flag_prefixes())


def calls_nothing(goal: Term) -> bool:
    return _is_needless(goal) or _is_declaration(goal) or loads_a_file(goal)


def sorted_out(
    directives: Iterable[tuple[Term, int]],
) -> tuple[list[tuple[Term, int]], list[tuple[Term, int]]]:
    """Of those that are not to run: the declarations, and the goals that are skipped."""
    declarations: list[tuple[Term, int]] = []
    skipped: list[tuple[Term, int]] = []
    for goal, line in directives:
        if is_a(goal, "multifile", 1):
            # In a program of one piece, all that is left of it is that the predicate is defined.
            own = [each for each in _listed(goal.args[0]) if not is_a(each, ":", 2)]
            declarations += [(make("discontiguous", each), line) for each in own]
        elif not _is_needless(goal):
            (declarations if _is_declaration(goal) else skipped).append((goal, line))
    return declarations, skipped


def _listed(predicates: Term) -> Iterable[Term]:
    return predicates if isinstance(predicates, tuple) else flatten(predicates, ",")


def _is_needless(goal: Term) -> bool:
    match goal:
        case Compound("use_module", (Compound("library", ("plunit",)), *_)):
            return True
    return indicator(goal) in _NEEDLESS or is_idle_flag(goal)


def _is_declaration(goal: Term) -> bool:
    match goal:
        case Compound("set_prolog_flag", (str(flag), value)):
            return is_quote_flag(goal) or value in RUN_TIME_FLAGS.get(flag, ())
    return indicator(goal) in _DECLARATIONS or (
        indicator(goal) in _LOADERS and not loads_a_file(goal)
    )
