"""Random theories over a small domain, each with a plain Python reading to check the engine by."""

import itertools
import operator
import random
from dataclasses import dataclass
from fractions import Fraction

DOMAIN = """\
feature(heat, real(0, 4)).
feature(floors, integer(1, 4)).
feature(zone, one_of([north, south, east])).
"""
ZONES = ["north", "south", "east"]
OUTCOMES = ["low", "mid", "high"]
RELATIONS = {
    "<": operator.lt,
    "=<": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}
HEATS = [step / 2 for step in range(9)]
EPSILON = Fraction(1, 10**30)


def random_goal(rng, depth=2):
    """A goal's text, and a function that says whether it holds on a row."""
    kind = rng.choice(["number"] * 3 + ["zone", *(["and", "or", "not", "if"] if depth else [])])
    if kind == "number":
        name, bound = rng.choice([("heat", rng.randint(0, 4)), ("floors", rng.randint(2, 8) / 2)])
        relation, flipped = rng.choice(list(RELATIONS)), rng.random() < 0.3

        def sides(value):
            return (bound, value) if flipped else (value, bound)

        text = "{} {r} {}".format(*sides(name.title()), r=relation)
        return text, lambda row: row[name] is not None and RELATIONS[relation](*sides(row[name]))
    if kind == "zone":
        zones = rng.sample(ZONES, 2)
        return rng.choice(
            [
                (f"member(Zone, [{', '.join(zones)}])", lambda row: row["zone"] in zones),
                (f"Zone = {zones[0]}", lambda row: row["zone"] == zones[0]),
                (f"Zone \\= {zones[0]}", lambda row: row["zone"] not in (None, zones[0])),
            ]
        )
    (a, f), (b, g), (c, h) = (random_goal(rng, depth - 1) for _ in range(3))
    return {
        "and": (f"({a}, {b})", lambda row: f(row) and g(row)),
        "or": (f"({a} ; {b})", lambda row: f(row) or g(row)),
        "not": (f"\\+ ({a})", lambda row: not f(row)),
        "if": (f"({a} -> {b} ; {c})", lambda row: g(row) if f(row) else h(row)),
    }[kind]


@dataclass
class Theory:
    text: str
    rules: list
    """(outcome, where it is stated, where it cuts off later rules)"""

    def fired(self, row):
        for number, (_, stated, cuts) in enumerate(self.rules, 1):
            if stated(row):
                return number
            if cuts(row):
                break
        return 0

    def outcome(self, row):
        return self.rules[number - 1][0] if (number := self.fired(row)) else None

    def in_region(self, number, mode, row):
        outcome, stated, _ = self.rules[number - 1]
        if mode == "exclusive":
            return self.fired(row) == number
        return stated(row) and (mode == "stated" or self.outcome(row) == outcome)


def _never(row):
    return False


def _random_clause(rng, helper):
    (a, f), (b, g) = random_goal(rng), random_goal(rng, 1)
    one, other = rng.choice(OUTCOMES), rng.choice(OUTCOMES)
    head, zone = "decide(Heat, Floors, Zone, {})".format, rng.choice(ZONES)

    def both(row):
        return f(row) and g(row)

    plain = f"{head(one)} :- {a}, {b}.", [(one, both, _never)]
    return rng.choice(
        [
            plain,
            plain,
            (f"{head(one)} :- {a}.", [(one, f, _never)]),
            (f"{head(one)} :- {a}, !, {b}.", [(one, both, f)]),
            (f"{head('_')} :- {a}, {b}, !, fail.", [(None, both, _never)]),
            (
                f"decide(Heat, Floors, {zone}, {one}) :- Zone = {zone}, {b}.",
                [(one, lambda row: row["zone"] == zone and g(row), _never)],
            ),
            (
                f"{head('K')} :- ( {a} -> K = {one} ; {b} -> K = {other} ).",
                [(one, f, _never), (other, lambda row: not f(row) and g(row), _never)],
            ),
            (
                f"{head(one)} :- {b}, \\+ {helper}(Heat, Floors, Zone).\n"
                f"{helper}(Heat, Floors, Zone) :- {a}.",
                [(one, lambda row: g(row) and not f(row), _never)],
            ),
        ]
    )


def random_theory(rng):
    clauses = [_random_clause(rng, f"helper{n}") for n in range(rng.randint(1, 5))]
    default = rng.choice(OUTCOMES)
    last = [(default, lambda row: True, _never)]
    clauses.append((f"decide(_Heat, _Floors, _Zone, {default}).", last))
    if rng.random() < 0.5:
        clauses[-1] = (
            f"decide(Heat, _Floors, _Zone, {default}) :- Heat > 1.",
            [(default, lambda row: row["heat"] is not None and row["heat"] > 1, _never)],
        )
    text = DOMAIN + "\n".join(text for text, _ in clauses)
    return Theory(text, [rule for _, rules in clauses for rule in rules])


def every_row(missing=False):
    """One row for each cell that the theories can tell apart."""
    gap = [None] if missing else []
    values = itertools.product(HEATS + gap, [1, 2, 3, 4, *gap], ZONES + gap)
    return [dict(zip(("heat", "floors", "zone"), row, strict=True)) for row in values]


def volume(holds):
    """The share of the domain, with a tiny width for each whole value of heat."""
    widths = (EPSILON if row["heat"] % 1 == 0 else 1 for row in every_row() if holds(row))
    return Fraction(sum(widths)) / 48


def random_rows(rng, count):
    rows = rng.choices(every_row(missing=True), k=count)
    return [{**row, "class": OUTCOMES[n % 3]} for n, row in enumerate(rows)]


def seeded(seed):
    return random.Random(seed)
