"""Constants that one cell would match, though Prolog tells them apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kbengine.geometry.values import Value
from kbengine.syntax.terms import Term
from kbengine.syntax.writer import write_term


class Lookalikes:
    """What the unfolding of one program has met of them."""

    def __init__(self) -> None:
        self.unmatched: dict[str, Term] = {}
        """Those that met each other, and did not match. Prolog's rewrite must be told of them."""
        self._tests: dict[tuple[int, Value], set[frozenset[str]]] = {}
        self._totals: dict[str, None] = {}

    def meet(self, *constants: Term) -> None:
        self.unmatched |= {write_term(each): each for each in constants}

    def test(self, feature: int, value: Value, constants: Iterable[Term]) -> None:
        """One test takes these spellings of a feature's value."""
        self._tests.setdefault((feature, value), set()).add(frozenset(map(write_term, constants)))

    def total(self, number: Term) -> None:
        """It is matched with a sum of points that may be of the other type."""
        self._totals[write_term(number)] = None

    def doubts(self, respelt: Iterable[Sequence[str]]) -> list[str]:
        """A sentence on each case in which no instance shows all that the clauses do.

        ``respelt`` has the spellings that were made one before the unfolding.
        """
        joined = (sorted(map(write_term, ways)) for ways in respelt if len(ways) > 1)
        tested = (sorted(frozenset.union(*ways)) for ways in self._tests.values() if len(ways) > 1)
        return [
            *(
                f"{' and '.join(each)} match the same data value, but Prolog tells them apart. "
                "Use one spelling."
                for each in (*tested, *joined)
            ),
            *(
                f"a total is matched with {each}, but in Prolog a float never unifies with an "
                "integer. Use =:=."
                for each in self._totals
            ),
        ]
