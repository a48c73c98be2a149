"""One solution of a goal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kbengine.runtime.query import Found
from kbengine.syntax.operators import Operators
from kbengine.syntax.terms import Term, Var, make, substitute, variables
from kbengine.syntax.writer import write_term


class Solution(dict[str, Term]):
    """The value of each variable. ``str`` gives it as a Prolog top level would."""

    def __init__(
        self,
        values: Iterable[tuple[str, Term]],
        constraints: tuple[Term, ...] = (),
        undefined: bool = False,
        is_last: bool = False,
        operators: Operators | None = None,
    ) -> None:
        super().__init__(values)
        self.constraints = constraints
        """Goals that must still hold of the variables that are left."""
        self.undefined = undefined
        """Whether it is neither true nor false, under tabled negation."""
        self.is_last = is_last
        """Whether it is already known that no other follows."""
        self._operators = operators

    def write(self, term: Term) -> str:
        """With the operators of the program."""
        return write_term(term, self._operators)

    def __str__(self) -> str:
        pairs = ((Var(name), in_own_names(self, value)) for name, value in self.items())
        parts = [self.write(make("=", name, value)) for name, value in pairs if value != name]
        parts += (self.write(in_own_names(self, each)) for each in self.constraints)
        return ", ".join([*parts, "undefined"] if self.undefined else parts) or "true"


def in_own_names(solution: Solution, term: Term) -> Term:
    """A variable that is left open is called as the goal calls it."""
    names = {v: Var(name) for name, v in reversed(solution.items()) if isinstance(v, Var)}
    return substitute(term, lambda variable: names.get(variable, variable)) if names else term


def shown_variables(goal: Term) -> tuple[Var, ...]:
    return tuple(variable for variable in variables(goal) if variable.name[0] != "_")


class SolutionForm:
    """Makes the solutions of one goal."""

    def __init__(self, wanted: Sequence[Var], operators: Operators) -> None:
        self._names, self._operators = [variable.name for variable in wanted], operators

    def of(self, found: Found) -> Solution:
        values, constraints, undefined, is_last = found
        named = zip(self._names, values, strict=True)
        return Solution(named, constraints, undefined, is_last, self._operators)


def instance_of(goal: Term, solution: Solution) -> Term:
    return substitute(goal, lambda variable: solution.get(variable.name, variable))
