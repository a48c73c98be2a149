"""Plain-text rules, one a line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, count

from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.formats import quantities
from kbengine.formats.builder import Builder
from kbengine.formats.comparisons import WORDINGS, keywords, sign_for
from kbengine.formats.quantities import PRECEDENCE
from kbengine.program import domain, goals
from kbengine.program.names import key
from kbengine.syntax.terms import Compound, Term, Var, arguments, flatten, fold, is_a, substitute
from kbengine.syntax.writer import write_clause, write_term
from kbengine.theory.theory import FINDINGS, YES

_COUNTS = {
    ">=": (WORDINGS[">="].words[0], 0),
    ">": (WORDINGS[">="].words[0], 1),
    "=<": (WORDINGS["=<"].words[0], 0),
    "<": (WORDINGS["=<"].words[0], -1),
    "=:=": (WORDINGS["=="].prepositions[0], 0),
}
_FINDINGS = {frozenset[Term]((word, *spellings)): word for word, spellings in FINDINGS.items()}
_TIGHTEST = 9
_KEYWORDS = keywords() | {
    *("if", "then", "else", "otherwise", "default", "and", "or", "not", "is", "in", "between"),
    *("missing", "true", "false", "abstain", "inf", "feature", "rule", "let"),
}


def write(builder: Builder) -> str:
    if numbered := [feature for feature in builder.features if feature.position is not None]:
        raise OptionError(
            f"text needs a name for {numbered[0].name}. Give {option('data')} or "
            f"{option('features')}."
        )
    lines = [*map(write_clause, domain.declarations(builder.axes, builder.texts))]
    lets = Lets(feature.name for feature in builder.features)
    for conditions, outcome, *_ in builder.rules:
        answer = "abstain" if outcome is None else f"output is {outcome_text(outcome, lets)}"
        tests = f"if {condition_text(conditions, lets)}" if conditions else "otherwise"
        lines += [*lets.taken(), f"{answer} {tests}."]
    return "\n".join(lines) + "\n"


class Lets:
    """Gives each named quantity a name of its own, and a line that defines it."""

    def __init__(self, features: Iterable[str]) -> None:
        self._keys, self._lines = set(map(key, features)), list[str]()
        self._names: dict[Term, str] = {}

    def name(self, named: Compound) -> str:
        if named not in self._names:
            stem = str(named.args[0]).strip("_$") or "Total"
            spellings = (f"{stem}_{chr(ord('a') + n % 26) * (1 + n // 26)}" for n in count(1))
            name = next(each for each in chain([stem], spellings) if key(each) not in self._keys)
            self._keys.add(key(name))
            self._names[named] = _word(name)
            text = _expression_text(named.args[1], self).replace(") + (", ")\n    + (")
            self._lines.append(f"let {self._names[named]} = {text}")
        return self._names[named]

    def taken(self) -> list[str]:
        """The lines that are new."""
        lines, self._lines = self._lines, []
        return lines


def outcome_text(outcome: Term, lets: Lets | None = None) -> str:
    if not isinstance(outcome, Compound | Var):
        return _word(outcome)
    if is_a(outcome, quantities.NAMED, 2):
        return _expression_text(outcome, lets)
    text = write_term(substitute(outcome, lambda variable: variable.name))
    is_plainly_formula = "*" in re.sub("'[^']*'", "", text)
    return text if is_plainly_formula else f"1 * ({text})"


def condition_text(conditions: Sequence[Term], lets: Lets | None = None) -> str:
    """Without ``lets``, named quantities are written out in place."""
    return str(fold(goals.conjunction(conditions), partial(_goal_text, lets), _parts))


def _expression_text(expression: Term, lets: Lets | None) -> str:
    def combine(node: Term, args: list[tuple[str, int]]) -> tuple[str, int]:
        """With how tightly it binds."""
        if is_a(node, quantities.NAMED, 2):
            text = lets.name(node) if lets else f"({_expression_text(node.args[1], None)})"
            return text, _TIGHTEST
        if is_a(node, quantities.POINTS, 2):
            arms = [f"{n} if {condition_text([t], lets)}" for t, n in quantities.arms_of(node)]
            otherwise = [str(node.args[1])] if node.args[1] else []
            return f"({' else '.join([*arms, *otherwise])})", _TIGHTEST
        if not isinstance(node, Compound):
            return _word(node), _TIGHTEST
        if len(args) == 1 or node.name not in PRECEDENCE:
            name = "ln" if node.name == "log" else node.name
            return f"{name}({', '.join(text for text, _ in args)})", _TIGHTEST
        binding = PRECEDENCE[node.name]
        needed = binding + (node.name == "**"), binding + 1
        left, right = (
            t if own >= n else f"({t})" for (t, own), n in zip(args, needed, strict=True)
        )
        return f"{left} {node.name} {right}", binding

    return fold(expression, combine, quantities.operands)[0]


def _parts(goal: Term) -> Sequence[Term]:
    if is_a(goal, ",", 2) or is_a(goal, ";", 2):
        return flatten(goal, goal.name)
    return goal.args if is_a(goal, "\\+", 1) and not is_a(goal.args[0], "nonvar", 1) else ()


def _goal_text(lets: Lets | None, goal: Term, parts: list[str]) -> str:
    match goal:
        case Compound(",", _):
            inner = zip(_parts(goal), parts, strict=True)
            return " and ".join(f"({text})" if is_a(part, ";", 2) else text for part, text in inner)
        case Compound(";", _):
            return " or ".join(parts)
        case Compound("\\+", (Compound("nonvar", (subject,)),)):
            return f"{_word(subject)} is missing"
        case Compound("\\+", _):
            return f"not ({parts[0]})"
        case Compound("nonvar", (subject,)):
            return f"{_word(subject)} is not missing"
        case Compound("member", (subject, tuple(values))) if set(values) == set(YES):
            return _word(subject)
        case Compound("member", (subject, tuple(values))) if frozenset(values) in _FINDINGS:
            return f"{_word(subject)} is {_FINDINGS[frozenset(values)]}"
        case Compound("member", (subject, values)):
            return f"{_word(subject)} in {{{', '.join(map(_word, arguments(values)))}}}"
        case Compound(relation, (subject, int(number))) if relation in _COUNTS and (
            0 <= number + _COUNTS[relation][1] <= len(tests := quantities.counted(subject)) > 1
        ):
            (words, more), listed = _COUNTS[relation], (condition_text([t], lets) for t in tests)
            return f"{words} {number + more} of ({', '.join(listed)})"
        case Compound(relation, (subject, value)):
            left, right = (_expression_text(side, lets) for side in (subject, value))
            if relation in ("=:=", "=\\=") and isinstance(value, Var):
                right = f"1 * {right}"  # a name alone would be a category
            return f"{left} {sign_for(relation)} {right}"
        case "true" | "fail":
            return "true" if goal == "true" else "false"
    raise OptionError(f"plain text cannot express {write_term(goal)}. Write Prolog or JSON.")


def _word(term: Term) -> str:
    text = term.name if isinstance(term, Var) else term
    if not isinstance(text, str):
        return repr(text)
    if re.search(r"[\n\r]", text):
        raise OptionError(
            f"plain text cannot hold the line break in {text!r}. Write Prolog or JSON."
        )
    is_plain = re.fullmatch(r"[^\W\d]\w*", text) and text.lower() not in _KEYWORDS
    return text if is_plain else "'" + text.replace("'", "''") + "'"
