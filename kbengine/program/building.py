"""From sentences to a program: each is checked, and loose notation is made standard."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace

from kbengine import limits
from kbengine.errors import Location, RulesError, warn
from kbengine.program import directives, domain, goals
from kbengine.program.annotations import RangeEnd
from kbengine.program.names import Feature
from kbengine.program.program import FEATURE_NAMES, READING, Clause, Program
from kbengine.program.running import DIRECTIVE, Loading
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.declarations import directive_goals, operators_after
from kbengine.syntax.operators import Operators
from kbengine.syntax.reader import Sentence
from kbengine.syntax.terms import Compound, Term, Var, arguments, indicator, is_a, make, subterms
from kbengine.syntax.writer import write_term

_LOOSE = {"<=": 2, "in": 2, "not_in": 2, "not": 1, "|": 2}
_CUT_AND_CHECK = make(",", "!", "$")
"""``$`` cuts too. Written out like this, no analysis can miss that."""
_NO_HEADS = {(",", 2), (";", 2), ("->", 2), ("=", 2), ("is", 2), ("\\+", 1), ("=>", 2)}
_NO_COMPARISON = "=> is not a comparison. Write >= instead."
_TOO_LONG = 10**limits.DIGITS.most
_NEEDS_A_LOOK = re.compile(r"[$\\]")
_MAY_BE_LOOSE = re.compile(r"<=|\||\$|\b(in|not|not_in|otherwise)\b|\din\b")


def build_program(
    sentences: Iterable[Sentence],
    source: str,
    under: Sequence[Term] = (),
    report: Callable[[str, Location], None] = warn,
    *,
    is_strict: bool = False,
    ends: str | None = None,
    loading: Loading | None = None,
) -> Program:
    """They were read ``under`` earlier declarations. ``report`` is given the warnings.

    Directives are run by the ``loading``, and skipped without one.
    """
    clauses, domains, features = [], [], None
    to_declare: list[tuple[Term, int]] = []
    reading: dict[str, Term] = {}
    tables: set[tuple[str, int]] = set()
    for sentence in sentences:
        term, line, text = sentence
        if isinstance(term, Compound) and (term.name, len(term.args)) in tables:
            if not _may_be_too_long(text) and not _NEEDS_A_LOOK.search(text):
                clauses.append(Clause(term, "true", line, text))  # like one that has been checked
                continue
        location = Location(source, line)
        _check_numbers(sentence, location)
        if directive_goals(term):
            for goal in directives.parts(arguments(term)[0]):
                if directives.is_to_run(goal):
                    clauses.append(Clause(DIRECTIVE, goal, line, text))
                else:
                    to_declare.append((goal, line))
        elif is_a(term, FEATURE_NAMES, 1):
            features = _named_features(term.args[0], location)
        elif is_a(term, READING, 1):
            reading = _reading(term.args[0], location)
        elif domain.is_declaration(term):
            domains.append((term, location))
        else:
            clauses.append(clause := _clause(sentence, location))
            if clause.head is term and not is_a(term, "feature", 2):
                tables.add(clause.predicate)
    clauses, texts = _without_texts(clauses)
    texts += [name for fact, _ in domains if (name := domain.coded(fact)) and name not in texts]
    axes = [domain.read_axis(fact, at, domain.normaliser_in(fact, texts)) for fact, at in domains]
    declarations, skipped = directives.sorted_out(to_declare)
    for goal, line in skipped:
        is_file = directives.loads_a_file(goal)
        reason = (
            "rules that are given as text cannot load files" if is_file else "it is not supported"
        )
        report(directives.skipping(goal, reason), Location(source, line))
    program = Program(source, clauses, declarations, axes, features, texts=texts, skipped=skipped)
    declared = [*under, *(term for term, _ in declarations)]
    program = _in_standard_notation(
        program.read_as(reading), operators_after(declared, is_strict=is_strict), report, ends
    )
    program = (loading := loading or Loading()).after(program)
    for warning in loading.warnings(program):
        report(*warning)
    return program


def _in_standard_notation(
    program: Program,
    operators: Operators,
    report: Callable[[str, Location], None],
    ends: str | None,
) -> Program:
    misspelt: list[int] = []
    doubtful: list[RangeEnd] = []

    def standard(body: Term) -> Term:
        return standardised(body, program.predicates, misspelt, operators, ends)

    def checked(clause: Clause) -> Clause:
        for goal in (goal for goal in clause.calls if is_a(goal, "=>", 2)):
            raise RulesError(_NO_COMPARISON, program.at(goal.line))
        if not _MAY_BE_LOOSE.search(clause.text):
            return clause
        if not clause.is_single_sided:
            made = replace(clause, body=standard(clause.body))
            doubtful.extend(_ends_in(clause, made) if ends is None else ())
            return made
        left, body = arguments(clause.term)
        if is_a(left, ",", 2):
            left = make(",", clause.head, standard(left.args[1]))
        return Clause.of(
            make("=>", left, standard(body), line=clause.line), clause.line, clause.text
        )

    clauses = [clause if clause.body == "true" else checked(clause) for clause in program.clauses]
    if misspelt:
        report("read <= as =<, which is how Prolog writes it.", program.at(misspelt[0]))
    return replace(program, clauses=clauses, annotations=[*program.annotations, *doubtful])


def _ends_in(written: Clause, standard: Clause) -> Iterator[RangeEnd]:
    """Those of the ranges on its arguments that have been spelt out."""
    head = arguments(written.head)
    for goal in written.calls:
        match goal:
            case Compound(
                "in" | "not_in", (Var() as v, (int() | float() as a, int() | float() as b))
            ):
                if v in head and goal not in standard.calls:
                    yield from (
                        RangeEnd(written.predicate, head.index(v), n, goal.line) for n in (a, b)
                    )


def _may_be_too_long(text: str) -> bool:
    """No base fits an integer with too many digits into a short sentence."""
    return 2 * len(text) > limits.DIGITS.most


def _check_numbers(sentence: Sentence, location: Location) -> None:
    """Python refuses to write out very long integers."""
    for part in subterms(sentence.term) if _may_be_too_long(sentence.text) else ():
        if isinstance(part, int) and abs(part) >= _TOO_LONG:
            raise limits.DIGITS.error(location)


def _named_features(names: Term, location: Location) -> list[Feature]:
    labels = [name for name in arguments(names) if isinstance(name, str | int)]
    if tuple(labels) != names:
        raise RulesError(f"{FEATURE_NAMES}/1 takes a list of names or column numbers.", location)
    return [Feature.from_label(label, location.line) for label in labels]


def _without_texts(clauses: list[Clause]) -> tuple[list[Clause], list[str]]:
    """Takes out the facts ``feature(Name, text)``, unless the program has its own use for them."""
    candidates = (c for c in clauses if isinstance(c.head, Compound) and c.head.name == "feature")
    texts = [name for clause in candidates if (name := domain.declared_text(clause.term))]
    others = [c for c in clauses if not domain.declared_text(c.term)] if texts else []
    is_used = any(is_a(goal, "feature", 2) for c in others for goal in (c.head, *c.calls))
    return (others, texts) if others and not is_used else (clauses, [])


def _reading(options: Term, location: Location) -> dict[str, Term]:
    found: dict[str, Term] = {}
    for option in options if isinstance(options, tuple) else [()]:
        match option:
            case Compound("predicate" | "otherwise" as name, (str() | int() | float() as value,)):
                found[name] = value
            case Compound("outcome", (int(number),)):
                found["outcome"] = number
            case Compound("helpers", ("trees",)):
                found["helpers"] = "trees"
            case _:
                taken = "predicate(Text), outcome(Number), otherwise(Outcome), helpers(trees)"
                raise RulesError(f"{READING}/1 takes {taken}.", location)
    return found


def _clause(sentence: Sentence, location: Location) -> Clause:
    term, line, text = sentence
    if is_a(term, "=>", 2):
        left, body = term.args
        if isinstance(goals.head_of(left), Var) or isinstance(body, int | float):
            raise RulesError(_NO_COMPARISON, location)
    clause = Clause.of(term, line, text)
    directives.refuse_expansion(clause.head, location)
    _check_head(clause.head, location)
    if goals.RESERVED in text or "\\" in text.replace("\\+", ""):
        for part in subterms(term):
            if (called := indicator(part)) and called.name.startswith(goals.RESERVED):
                raise RulesError(f"names that start with {goals.RESERVED} are reserved.", location)
    return clause


def _check_head(head: Term, location: Location) -> None:
    predicate = indicator(head)
    if predicate == (":", 2):
        raise RulesError("a clause may not be added to another module.", location)
    if predicate is None or predicate in _NO_HEADS or goals.is_test(head):
        raise RulesError(
            f"{write_term(head)} cannot be the head of a clause. "
            "Is there a full stop where a comma was meant?",
            location,
        )


def standardised(
    body: Term,
    defined: Container[object],
    misspelt: list[int],
    operators: Operators | None = None,
    ends: str | None = None,
) -> Term:
    """``<=``, ``not``, ``|``, ``in`` and ``not_in`` made standard. Notes each line of ``<=``.

    A goal is left alone if it is ``defined``, or belongs to a library that ``operators`` imported.
    """

    def standard(goal: Term) -> Term:
        if goal == "otherwise" and ("otherwise", 0) not in defined:
            return "true"
        if goal == "$" or (is_a(goal, ",", 2) and goal.args == ("!", _CUT_AND_CHECK)):
            return _CUT_AND_CHECK
        if not isinstance(goal, Compound) or goal.name not in _LOOSE:
            return goal
        if len(goal.args) != _LOOSE[goal.name] or indicator(goal) in defined:
            return goal
        if operators and goal.name == "in" and built_in(indicator(goal), operators.libraries):
            return goal
        if operators and operators.is_strict and goal.name in ("<=", "in", "not_in"):
            return goal
        if goal.name == "<=":
            misspelt.append(goal.line)
        if goal.name in ("in", "not_in"):
            return _membership(goal, ends)
        return replace(goal, name={"<=": "=<", "not": "\\+", "|": ";"}[goal.name])

    return goals.map_goals(body, standard)


def range_relations(ends: str | None) -> tuple[str, str]:
    """How X stands to a and to b in ``X in [a, b]``. By default, a < X =< b."""
    return ">=" if ends in ("lower", "both") else ">", "<" if ends in ("lower", "neither") else "=<"


def _membership(goal: Compound, ends: str | None) -> Term:
    """With anything but two numbers, the list is a set."""
    (value, items), line = goal.args, goal.line
    match items:
        case (int() | float(), int() | float()):
            is_in, bounds = goal.name == "in", zip(range_relations(ends), items, strict=True)
            tests = (
                make(r if is_in else goals.OPPOSITE[r], value, n, line=line) for r, n in bounds
            )
            return make("," if is_in else ";", *tests, line=line)
    member = make("member", value, items, line=line)
    if goal.name == "in":
        return member
    return make(",", make("nonvar", value), make("\\+", member), line=line)
