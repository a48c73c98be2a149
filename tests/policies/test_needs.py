"""The smallest sets of facts that would make a goal hold."""

import pytest

import kbengine
from kbengine import OptionError, RulesError

POLICY = """:- dynamic flagged/1.
:- table has/2.
bought(ann, o7, 40). bought(bo, o9, 10). flagged(bo).
required(passport, 10). required(visa, 1).
refund(O) :- bought(Who, O, _), returned(O, Days), Days =< 7, \\+ flagged(Who).
refund(O) :- bought(Who, O, Sum), returned(O, Days), soon(Days), receipt(O), Sum < 99, \\+ flagged(Who).
soon(D) :- \\+ D > 30.
released(O) :- aggregate_all(count, approval(O, _Who), N), N >= 2.
travel(P) :- forall(required(Paper, Most), (shown(P, Paper, Age), Age =< Most)).
band(D, quick) :- D =< 3, !.
band(D, fair) :- D =< 20, !.
band(_, slow).
slow(O) :- returned(O, D), band(D, B), B == slow.
timely(O) :- \\+ late(O), returned(O, _).
late(O) :- returned(O, D), D > 30.
has(U, R) :- assigned(U, R).
has(U, R) :- has(U, S), inherits(S, R).
settled(O) :- bought(_, O, Sum), aggregate_all(sum(Amount), paid(O, Amount), T), T >= Sum.
odd(O) :- returned(O, D), D > 5, D < 3.
torn(O) :- receipt(O), \\+ receipt(O).
noisy(O) :- writeln(hello), assertz(flagged(ann)), receipt(O).
"""


@pytest.mark.parametrize(
    ("goal", "needs"),
    [
        ("refund(o7)", ["returned(o7, Days), Days =< 7", "returned(o7, Days), receipt(o7), Days =< 30"]),
        ("refund(o9)", []),
        ("released(o7)", ["approval(o7, Value), approval(o7, Value2), Value \\== Value2"]),
        ("travel(bo)", ["shown(bo, passport, Age), shown(bo, visa, Age2), Age =< 10, Age2 =< 1"]),
        ("slow(o7)", ["returned(o7, Days), Days > 20"]),
        ("timely(o7)", ["returned(o7, Days), Days =< 30"]),
        ("has(u, a)", ["assigned(u, a)", "assigned(u, R), inherits(R, a)", "assigned(u, R), inherits(R, R2), inherits(R2, a)"]),
        ("settled(o7)", ["paid(o7, Amount), Amount >= 40"]),
        ("odd(o7)", []),
        ("torn(o7)", []),
        ("noisy(o7)", ["receipt(o7)"]),
        ("flagged(bo)", [""]),
    ],
)  # fmt: skip
def test_needs(engine, goal, needs):
    engine.loads(POLICY, name="shop")
    before = engine.predicates
    assert [", ".join(each) for each in engine.why(goal, needs=True).needs] == needs
    assert (engine.predicates, len(engine.query("flagged(X)").solutions)) == (before, 1)


@pytest.mark.parametrize(
    ("rules", "needs"),
    [
        ("ok :- tier(T), \\+ tier(tin).", ["tier(T), T \\= tin"]),
        ("ok :- tier(T), top(T, N), !, N > 50. top(tin, 10). top(_, 99).", ["tier(T), T \\= tin"]),
        ("ok :- sum(S), once((top(T), S < T)), T > 10. top(10). top(20).", ["sum(S), S < 20, S >= 10"]),
        ("ok :- sum(S), findall(T, (top(T), T < S), []). top(3).", ["sum(S), findall(Value, (top(Value), Value < S), [])"]),
        ("ok :- doc(_), forall(doc(D), signed(D)).", ["doc(D), signed(D)"]),
        ("ok :- order(O), \\+ held(O). held(O) :- \\+ paid(O).", ["order(O), paid(O), \\+ held(O)"]),
        ("ok :- tier(_), \\+ (tier(T), \\+ good(T)). good(gold).", ["tier(T), good(T)"]),
        ("ok :- roles(L), memberchk(admin, L).", ["roles(L), memberchk(admin, L)"]),
        ("ok :- pay(P), P * 0.2 > 5000, P * 0.2 < 6000.", ["pay(P), P * 0.2 > 5000, P * 0.2 < 6000"]),
        ("ok :- maplist([D]>>shown(D), [a, b]).", ["shown(a), shown(b)"]),
        ("ok :- age(A), include(above(A), [5], []). above(A, N) :- age(A), A > N.", ["age(A), \\+ call(above(A), 5)"]),
        ("ok :- include(shown, [a, b], [b]).", ["shown(b)"]),
        ("ok :- phrase(s, [a]). s --> [W], {word(W)}.", ["word(a)"]),
    ],
)  # fmt: skip
def test_conditions_are_enough(write, rules, needs):
    found = kbengine.why(write("k.pl", rules), "ok", needs=True)
    assert [", ".join(each) for each in found.needs] == needs


def test_a_sum_counts_what_is_supposed_later(write):
    rules = write("k.pl", "ok :- aggregate_all(sum(S), spent(S), T), T < 99, spent(S), S > 9.")
    assert kbengine.why(rules, "ok", needs=True).needs[0] == ("spent(S)", "S < 99", "S > 9")


def test_a_count_may_start_from_the_facts_at_hand(write):
    rules = (
        ":- dynamic vote/2. vote(al, 1). ok :- up(W), aggregate_all(count, vote(W, _), N), N > 1."
    )
    assert kbengine.why(write("k.pl", rules), "ok", needs=True).needs[0] == (
        "up(al)",
        "vote(al, Value)",
    )


def test_records_are_closed_unless_they_are_chosen(write):
    rules, facts = (
        write("k.pl", "ok(O) :- sold(O, gold), paid(O)."),
        {"sold": [{"id": "a", "kind": "tin"}]},
    )
    assert kbengine.why(rules, "ok(a)", facts=facts, needs=True).needs == ()
    found = kbengine.why(
        rules, "ok(a)", facts=facts, assuming=["paid(a)"], needs=True, open=["sold/2"]
    )
    assert found.to_dict()["needs"] == [["sold(a, gold)"]]


def test_a_long_list_is_cut_with_a_note(engine):
    engine.loads("ok :- kind(K), seen(K)." + "".join(f" kind({n})." for n in range(50)), name="k")
    found = engine.why("ok", needs=True)
    assert (len(found.needs), found.notes) == (
        20,
        ("There may be other sets of facts, but none is smaller.",),
    )


def test_in_prolog_and_with_slips(engine):
    engine.loads(POLICY, name="shop", locked=True)
    assert (
        str(engine.query("needs(shop, refund(o7), [returned(o7, D), C], [open([returned/2])])"))
        == "C = (D =< 7)"
    )
    with pytest.raises(RulesError, match="Did you mean refund/1"):
        engine.why("refnd(o7)", needs=True)
    with pytest.raises(OptionError, match="needs"):
        engine.why("refund(o7)", open=["receipt/1"])
