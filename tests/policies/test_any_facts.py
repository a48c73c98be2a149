"""What is proved of policies, what is refuted, and what stays unknown."""

import pytest

import kbengine
from kbengine import Engine, OptionError, RulesError
from kbengine.analysis.trial import Trial
from kbengine.reasoning.relations.few_facts import SmallWorlds

CLOSURE = ":- table r/2. r(X, Y) :- q(X, Y). r(X, Z) :- r(X, Y), q(Y, Z). g(X) :- r(X, b)."
COUNT = "g(X) :- p(X), aggregate_all(count, q(X, _), N), {}."


@pytest.fixture
def compared(write):
    def diff(old, new, goal="g(X)", **more):
        files = write("old.pl", old), write("new.pl", new)
        return kbengine.diff_answers(*files, goal, any_facts=True, **more)

    return diff


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("g(X) :- p(X), \\+ q(X, _).", "g(X) :- p(X), (q(X, _) -> fail ; true)."),
        ("g(X) :- n(X, A), A > 3, A > 5.", "g(X) :- n(X, A), \\+ 5 >= A."),
        ("g(X) :- n(X, A), n(b, B), A + B > 1.5.", "g(X) :- n(b, B), n(X, A), 1.5 < B + A."),
        ("g(X) :- n(X, A), integer(A), A + 1 > 5.", "g(X) :- n(X, A), integer(A), A >= 5."),
        ("g(X) :- p(X), h(X). h(X) :- q(X, _), !, fail. h(_).", "g(X) :- p(X), \\+ q(X, _)."),
        ("g(X) :- p(X), forall(q(X, Y), p(Y)).", "g(X) :- p(X), \\+ (q(X, Y), \\+ p(Y))."),
        ("g(X) :- q(X, Y), memberchk(Y, [a, b]).", "g(X) :- q(X, b) ; q(X, a)."),
        ("g(X) :- q(X, f(Y)), p(Y).", "g(X) :- p(Y), q(X, T), T = f(Y)."),
        ("g(X) :- q(X, D), D @>= '2024-05-01', D @> '2024'.", "g(X) :- q(X, D), \\+ D @< '2024-05-01'."),
        (COUNT.format("N < 2"), "g(Y) :- p(Y), findall(Z, q(Y, Z), L), length(L, M), \\+ M > 1."),
        (COUNT.format("N =:= 0"), "g(X) :- p(X), \\+ q(X, _)."),
        ("g(X) :- h(X). h(X) :- p(X), !.", "g(Y) :- k(Y). k(Z) :- p(Z), !."),
        (CLOSURE, ":- table s/2. s(A, C) :- s(A, B), link(B, C). s(A, B) :- link(A, B). link(A, B) :- q(A, B). g(X) :- s(X, b)."),
        ("g(X) :- p(X), sub_atom(X, 0, _, _, a), q(X, _).", "g(X) :- q(X, _), p(X), sub_atom(X, 0, _, _, a)."),
        ("g(X) :- p(X), all([a, b], X). all([], _). all([H|T], X) :- q(X, H), all(T, X).", "g(X) :- p(X), q(X, a), q(X, b)."),
        ("g(X) :- p(A), q(A, _), atom_concat(A, s, X).", "g(X) :- q(A, _), p(A), atom_concat(A, s, X)."),
        ("g(X) :- n(X, A), n(b, B), A / B > 0.4.", "g(X) :- n(b, B), n(X, A), R is A / B, \\+ R =< 0.4."),
        ("g(X) :- p(X), h(X, 1). h(X, N) :- n(X, A), 1 / A > 2, !, N = 1. h(_, 0).", "g(X) :- p(X), once((n(X, A), 1 / A > 2))."),
        ("g(X) :- p(X), (q(X, _) -> throw(bad) ; true).", "g(X) :- p(X), \\+ q(X, _). g(X) :- q(X, _), p(X), throw(bad)."),
        ("g(X) :- p(A), X is round(A * 1.05 ** 2) / 100.", "g(X) :- p(A), B is A * 1.05 ** 2, X is round(B) / 100."),
        ("g(X) :- p(A), number(A), member(Top, [10, inf]), A < Top, X is min(A, Top).", "g(X) :- p(X), number(X)."),
        ("g(X) :- p(Y), k(Y, X). k(Y, X), Y > 3 => X = hi. k(_, X) => X = lo.", "g(X) :- p(Y), (Y > 3 -> X = hi ; X = lo)."),
        ("g(X) :- p(Y), (q(Y, X) *-> true ; X = none).", "g(X) :- p(Y), q(Y, X). g(none) :- p(Y), \\+ q(Y, _)."),
        (":- table b/1. b(X) :- q(X, _). g(X) :- p(X), tnot(b(X)).", "g(X) :- p(X), \\+ q(X, _)."),
        ("g(X) :- p(X), maplist(q(X), [a, b]).", "g(X) :- p(X), q(X, b), q(X, a)."),
        ("g(X) :- p(X), setof(Y, q(X, Y), _).", "g(X) :- q(X, _), p(X)."),
        ("g(X) :- p(X). g(X) :- setof(Y, q(X, Y), [_, _|_]).", "g(X) :- setof(Z, q(X, Z), [_, _|_]). g(X) :- p(X)."),
        ("g(X) :- p(X). g(X) :- aggregate_all(max(A, Y), n(Y, A), max(_, X)).", "g(X) :- aggregate_all(max(A, Z), n(Z, A), max(_, X)). g(X) :- p(X)."),
        ("g(X) :- p(X). g(X) :- q(X, L), include([Y]>>(Y > 3), L, [_|M]), maplist(p, M).", "g(X) :- q(X, L), include([Z]>>(Z > 3), L, [_|M]), maplist(p, M). g(X) :- p(X)."),
        ("g(X) :- p(X). g(X) :- catch((n(X, Y), Y > 3), _, fail).", "g(X) :- catch((n(X, Z), Z > 3), _, fail). g(X) :- p(X)."),
        ("g(X) :- p(X), aggregate_all(count, (n(X, A), A > 3), N), N > 5.", "big(X) :- n(X, A), A > 3. g(X) :- p(X), aggregate_all(count, big(X), N), N > 5."),
        ("g(X) :- n(X, A), q(X, B), A * B > 9.", "g(X) :- n(X, A), q(X, B), \\+ B * A =< 9."),
        ("g(X) :- q(X, L), member(a, L).", "g(X) :- q(X, L), memberchk(a, L)."),
    ],
)  # fmt: skip
def test_proved(compared, old, new):
    found = compared(old, new)
    assert (found.equivalent, found.facts, found.notes) == (True, None, ())


@pytest.mark.parametrize(
    ("old", "new", "facts"),
    [
        ("g(X) :- p(X).", "g(X) :- p(X), !.", ["p(x1)", "p(x2)"]),
        ("g(X) :- n(X, A), A > 5.", "g(X) :- n(X, A), A >= 5.", ["n(x1, 5)"]),
        ("g(X) :- n(X, A), A =:= 1.", "g(X) :- n(X, 1).", ["n(x1, 1.0)"]),
        ("g(X) :- q(X, f(a)).", "g(_) :- q(_, _), fail.", ["q(x1, f(a))"]),
        ("g(X) :- n(X, A), A > 5.", "g(X) :- A > 5, n(X, A).", []),
        ("g(X) :- n(X, A), A \\== null, A > 5.", "g(X) :- n(X, A), A > 5.", ["n(x1, null)"]),
        (COUNT.format("N >= 2"), "g(X) :- p(X), aggregate_all(set(Y), q(X, Y), L), length(L, N), N >= 2.", ["p(x1)", "q(x1, y1)", "q(x1, y1)"]),
        ("g(X) :- q(X, a), p(X).", "g(X) :- q(X, a), p(X). g(X) :- q(X, age), n(X, A), A > 3, A < 5, integer(A).", ["n(x1, 4)", "q(x1, age)"]),
        (":- dynamic n/2. n(ann, 5). n(_, 1). g(X) :- p(U), once(n(U, X)).", "g(1) :- p(_).", ["p(ann)"]),
        ("g(X) :- n(X, A), A =< -2.5, round(A) =:= -3.", "g(X) :- n(X, A), A < -2.5, A > -3.5.", ["n(x1, -2.5)"]),
        ("g(X) :- p(_), k(X). k(a) => true. k(X) => X = b.", "g(a) :- p(_).", ["p(x1)"]),
        (":- table t/1. g(X) :- p(X), t(X). t(_). t(_) :- throw(no).", "g(X) :- p(X), t(X). t(_). t(_) :- throw(no).", ["p(x1)"]),
    ],
)  # fmt: skip
def test_refuted_by_the_fewest_facts(compared, old, new, facts):
    found = compared(old, new)
    assert (found.equivalent, sorted(found.facts), len(found.why)) == (False, facts, 2)


@pytest.mark.parametrize(
    ("old", "part", "other"),
    [
        ("g(X) :- q(X, L), memberchk(admin, L).", "admin", "root"),
        ("g(X) :- q(X, L), length(L, N), N > 2.", "2", "3"),
        ("g(X) :- q(X, L), sum_list(L, N), N > 200.", ">", ">="),
        ("g(X) :- p(X), sub_atom(X, 0, _, _, adm).", "0", "_"),
        ("g(X) :- q(X, D), D @< date(2024, 5, 1).", "5", "6"),
        ("g(X) :- n(X, A), atom(X), A > 1000, q(X, B), B > A + 50.", "50", "51"),
    ],
)
def test_a_witness_may_hold_a_list_or_a_text(compared, old, part, other):
    assert compared(old, old.replace(part, other)).facts


def test_a_large_table_may_be_joined_either_way(compared):
    table = "".join(f"t(k{n}, {n}). " for n in range(600))
    old, new = "g(X) :- q(X, K), t(K, N), N > 9.", "g(X) :- t(K, N), N > 9, q(X, K)."
    assert compared(table + old, table + new, time_limit=5)


def test_a_large_count_has_a_witness(compared):
    assert len(compared(COUNT.format("N >= 10"), COUNT.format("N > 10")).facts) == 11


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        (CLOSURE, CLOSURE.replace("r(X, Y), q(Y, Z)", "q(X, Y), r(Y, Z)"), "no counterexample with up to"),
        ("g(X) :- p(X), assertz(seen(X)).", "g(X) :- p(X).", "assertz(seen(X)) cannot be analysed"),
        ("g(X) :- p(X), h(X). h(_) :- h(a).", "g(X) :- p(X), fail.", "old.pl does not seem to terminate"),
        (":- dynamic p/1. p(a). g(X) :- p(X).", ":- dynamic p/1. p(b). g(X) :- p(X).", "different facts of p/1"),
        (":- set_prolog_flag(occurs_check, true). g(X) :- p(X).", "g(X) :- p(X).", "sets the flag"),
        ("g(X) :- p(X), sort(0, @>=, [Y], _), nonvar(Y), q(X, _).", "g(X) :- p(X), sort(0, @>=, [_], _), q(X, _), fail.", "cannot be analysed"),
        ("g(X) :- p(X), random(R), R < 0.5.", "g(X) :- p(X), random(R), R < 0.5.", "random(R) cannot be analysed"),
        ("g(X) :- p(_), get_time(X).", "g(X) :- p(_), get_time(X).", "get_time(X) cannot be analysed"),
    ],
)  # fmt: skip
def test_unknown(compared, old, new, note):
    found = compared(old, new, time_limit=3)
    assert found.equivalent is None
    assert note in " ".join(found.notes)


@pytest.mark.parametrize(
    ("old", "part", "other"),
    [
        ("g(X) :- p(X), G = v(X), aggregate_all(count, G, N), N > 1. v(X) :- q(X, _).", "q(X, _).", "q(X, _) ; q(X, a)."),
        ("g(X) :- sum(v, X). sum(P, S) :- aggregate_all(sum(A), call(P, A), S). v(A) :- p(A).", ":- p(A)", ":- p(B), A is 2 * B"),
        ("g(X) :- p(X), clause(t(X), true). t(a).", "t(a)", "t(b)"),
        ("g(X) :- p(L), s(L, 0, X). s([], A, S) :- S is A. s([H|T], A, S) :- s(T, A + H, S).", "S is A", "S = A"),
        ("g(X) :- p(X), must_be(positive_integer, X), q(X, _).", "must_be(positive_integer, X), q(X, _)", "q(X, _), must_be(positive_integer, X)"),
        ("g(X) :- p(X), t(X), q(X, _). t(X) :- (n(X, 1), ! ; throw(no)).", "t(X), q(X, _)", "q(X, _), t(X)"),
        ("g(X) :- p(X), \\+ \\+ (n(X, A), 1 / A > 2).", "\\+ \\+ (n(X, A), 1 / A > 2)", "n(X, A), 1 / A > 2"),
        ("g(X) :- q(X, L), phrase(s, L). s --> [a], s. s --> [].", "[a]", "[b]"),
        ("g(X) :- q(X, L), maplist(t, L). t(a).", "t(a)", "t(b)"),
        ("g(X) :- setof(Y, q(X, Y), _), var(Y).", "var(Y)", "nonvar(Y)"),
        ("g(X) :- p(X), setof(Y, h(Y), [_, _]). h(Y) :- q(Y, _).", "Y, h(Y)", "Y, q(Y, _)"),
    ],
)  # fmt: skip
def test_what_differs_is_never_proved(compared, monkeypatch, old, part, other):
    monkeypatch.setattr(Trial, "attack", lambda _: None)
    assert not compared(old, old.replace(part, other), time_limit=3)
    assert compared(old, old)


def test_floats_are_not_taken_for_reals(compared):
    assert not compared("g(X) :- n(X, A), A + 1 > 5.", "g(X) :- n(X, A), A > 4.", time_limit=3)


def test_the_attack_catches_a_false_proof(compared, monkeypatch):
    monkeypatch.setattr(Trial, "prove", lambda _: True)
    monkeypatch.setattr(SmallWorlds, "candidates", None)
    assert compared("g(X) :- p(X), \\+ q(X, _).", "g(X) :- p(X).").facts is not None


def test_open_chooses_and_records_can_be_a_table(compared):
    old, new = "g(X) :- q(X, R), grant(R).", "g(X) :- q(X, admin)."
    table = {"grant": [{"role": "admin"}]}
    assert compared(old, new, facts=table).equivalent is False
    assert compared(old, new, facts=table, open=["q/2"]).open == ("q/2",)
    assert compared(old, new, facts=table, open=["q/2"])
    assert compared(":- dynamic p/1. p(a). g(X) :- p(X).", "p(b). g(X) :- p(X).", open=["p/1"])


@pytest.mark.parametrize(
    ("more", "error", "message"),
    [
        ({"goal": "gg(X)"}, RulesError, "neither defines nor calls gg/1. Did you mean g/1"),
        ({"open": ["p/2"]}, OptionError, "p/2 cannot be open.*Did you mean p/1"),
        ({"open": ["p"]}, OptionError, "takes NAME/ARITY"),
    ],
)
def test_a_slip_is_an_error(compared, more, error, message):
    with pytest.raises(error, match=message):
        compared("g(X) :- p(X).", "g(X) :- p(X).", **more)


def test_no_difference_on_no_facts_shows_little(write):
    files = (
        write("a.pl", ":- dynamic p/1. g(X) :- p(X)."),
        write("b.pl", ":- dynamic p/1. g(_) :- fail."),
    )
    assert "shows little" in kbengine.diff_answers(*files, "g(X)").notes[0]
    assert not kbengine.diff_answers(files[0], files[0], "g(X)", facts={"p": [{"x": 1}]}).notes


PAYMENTS = """:- op(700, xfx, may).
grant(clerk, create). grant(boss, approve).
U may Action :- assigned(U, R), grant(R, Action), \\+ suspended(U).
"""


def test_an_invariant_is_tried_on_the_facts_at_hand(write):
    rows = [
        {"who": who, "role": role}
        for who, role in [("al", "clerk"), ("al", "boss"), ("bo", "boss")]
    ]
    stated = ["never((U may _, suspended(U)))", "never((U may create, U may approve))"]
    safe, unsafe = kbengine.verify(
        write("k.pl", PAYMENTS), stated, facts={"assigned": rows}
    ).properties
    assert (safe.holds, safe.now) == (True, ())
    assert (unsafe.holds, unsafe.now, unsafe.answer) == (False, ("U = al",), "U = u1")
    assert sorted(unsafe.facts) == ["assigned(u1, boss)", "assigned(u1, clerk)"]


def test_an_error_breaks_no_invariant_but_an_unbound_variable_is_a_slip():
    rules = kbengine.loads(":- dynamic n/2, p/1. g(X) :- n(X, A), 1 / A > 2, p(X).")
    found = kbengine.verify(rules, ["never((g(X), \\+ p(X)))", "never((X > 1, g(X)))"])
    assert [each.holds for each in found.properties] == [True, None]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ("never(may(_, aprove))", "no rule gives aprove. Did you mean approve"),
        ("never((may(U, _), suspendd(U)))", "Did you mean suspended/1"),
        ("never(may(U, _), suspended(U))", "put several goals in brackets"),
        ("never(1 > 2)", "a goal of the rules"),
    ],
)
def test_an_invariant_with_a_slip_does_not_pass(write, stated, message):
    with pytest.raises(RulesError, match=message):
        kbengine.verify(write("k.pl", PAYMENTS), stated)


ACCESS = """:- dynamic role/2, suspended/1, grants/1.
access(U, allow) :- role(U, R), grants(R), \\+ suspended(U).
access(_, deny).
"""
LOAN = ":- dynamic late/2. loan(Who, Age, no) :- late(Who, Days), Days > 30, Age > 12. loan(_, _, yes)."


def test_decisions_over_open_predicates():
    old, first = kbengine.loads(ACCESS), "access(U, deny) :- suspended(U), !.\naccess(U, allow) :-"
    assert kbengine.diff(old, kbengine.loads(ACCESS.replace("access(U, allow) :-", first)))
    found = kbengine.diff(kbengine.loads(LOAN), kbengine.loads(LOAN.replace("> 30", ">= 30")))
    assert (found.equivalent, found.facts) == (False, ("late(who1, 30)",))
    assert found.witness["Age"] > 12
    assert kbengine.diff(
        *map(kbengine.loads, [LOAN, LOAN.replace("> 30", ">= 30")]), domain={"age": (0, 12)}
    )
    assert kbengine.verify(old, "never(allow, suspended)")


def test_properties_of_a_decision_over_open_predicates():
    stated = [
        "always(yes, age < 10)",
        "answers(true)",
        "falls(age, [no, yes])",
        "rises(age, [no, yes])",
        "ignores(age)",
    ]
    found = kbengine.verify(kbengine.loads(LOAN), stated).properties
    assert [each.holds for each in found] == [True, True, True, False, False]
    assert (found[3].outcomes, len(found[3].facts)) == (("yes", "no"), 1)


@pytest.mark.parametrize(
    ("outcome", "stated", "holds"),
    [
        ("R is 3 * 2.0", "never(6, age > 5)", False),
        ("R = refer(W)", "never(refer(ann), age > 5)", False),
        ("R is Age * 0.0", "ignores(age)", None),
    ],
)
def test_an_outcome_counts_by_its_value(outcome, stated, holds):
    rules = f":- dynamic vip/1. rate(W, Age, R) :- vip(W), Age > 3, {outcome}. rate(_, _, 0)."
    assert kbengine.verify(kbengine.loads(rules, time_limit=3), stated).properties[0].holds is holds


def test_arguments_are_matched_by_name_as_in_other_decisions():
    rules = (
        ":- dynamic vip/1. loan(W, Age, Pay, no) :- vip(W), Age > 9, Pay < 5. loan(_, _, _, yes)."
    )
    old = kbengine.loads(rules)
    moved = rules.replace("Age, Pay, no", "Pay, Age, no")
    found = kbengine.diff(old, kbengine.loads(moved))
    assert (found.equivalent, "matched by name" in found.notes[0]) == (True, True)
    assert kbengine.diff(old, kbengine.loads(moved.replace("Age > 9, Pay", "Pay > 9, Age"))).facts


def test_in_prolog(engine):
    engine.loads("g(X) :- p(X), \\+ q(X).", name="a")
    engine.loads("g(X) :- p(X).", name="b")
    assert (
        str(engine.query("diff(a, b, g(_), F, [any_facts])"))
        == "F = given([p(x1), q(x1)], [only(b, g(x1))])"
    )
    assert not engine.query("diff(a, b, g(_), _, [any_facts, open([p/1])])")
    found = engine.query("member(K, [a, b]), verify(K, never((g(_X), \\+ p(_X))), proved)")
    assert len(found.solutions) == 2
    assert engine.query("verify(b, never(g(_)), refuted([given([p(_)])]))")


def test_peers_by_their_answers_on_shared_facts():
    with Engine() as engine:
        engine.load_facts(
            {"booked": {"id": ["r1", "r2", "r3"], "hours": [5, 30, 60]}}, name="today"
        )
        for name, hours in ("me", 24), ("near", 48), ("far", 99):
            engine.loads(f"booked(old, 1). may(R) :- booked(R, H), H =< {hours}.", name=name)
        engine.loads("other(1).", name="stranger")
        [found] = engine.query("peers(me, answers(may(_), today), R)")
        assert [pair.args for pair in found["R"]] == [(0.5, "near"), (1 / 3, "far")]
        assert str(engine.query("conflicts(near, me, answers(may(_), today), I)")) == "I = may(r2)"
        assert not engine.query("conflicts(_, _, answers(may(_)), _)")
        with pytest.raises(RulesError, match="answers of stranger are unknown"):
            engine.query("conflicts(me, stranger, answers(may(_), today), _)")


def test_a_witness_of_a_decision_says_that_the_files_facts_are_set_aside():
    rules = ":- dynamic cap/2, spent/2. cap(basic, 100). ok(W, yes) :- {}, !. ok(_, no)."
    test = "spent(W, S), cap(basic, C), S =< C"
    found = kbengine.diff(*(kbengine.loads(rules.format(t)) for t in (test, f"{test}, S =< 100")))
    assert found.equivalent is False
    assert "the facts of cap/2 are ignored" in found.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "number"),
    [("A > 7000", "A > 9000", 7001), ("A < -40", "A < -90", -41), ("A =< 60", "A =< 60, fail", 0)],
)
def test_a_witness_holds_the_number_nearest_to_0(compared, old, new, number):
    found = compared(*(f"g(X) :- n(X, A), {test}." for test in (old, new)))
    [fact] = found.facts
    assert str(fact).rstrip(".").endswith(f", {number})")
