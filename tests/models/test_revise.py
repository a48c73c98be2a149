"""Revision mends faults that were planted, and nothing else."""

import codecs
from functools import cache

import numpy as np
import pandas as pd
import pytest

import kbengine

RIGHT = """\
% A synthetic guideline.
risk(Age, _Pay, Debt, _Town, high) :-
    Age >= 60,   % old
    Debt > 4, !.
% The poor, but not everywhere.
risk(_, Pay, _, Town, mid) :- Pay < 30, Town \\== 'St Ives', !.
risk(_, _, _, _, low).
"""
PLAIN = """\
# Café rules
R1: IF Age >= 60 AND Debt > 4 THEN risk = high  # old
R2: IF Pay < 30 AND Town != 'St Ives' THEN risk = mid
R3: ELSE risk = low"""
LOOKED_UP = """\
risk(P, high) :- old(P), debt(P, D), D > 4.
risk(P, mid) :- pay(P, X), X < 30, town(P, Town), Town \\== 'St Ives'.
risk(_, low).
old(P) :- age(P, A), limit(L), A >= L.
limit(60).
"""
NESTED = "risk(Age, Pay, Debt, Town, R) :- ( between(60, 120, Age), Debt > 4 -> R = high ; Pay < 30, Town \\== 'St Ives' -> R = mid ; R = low ).\n"


@cache
def people(seed=0, noise=0.1, rows=2000):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "pay": random.integers(0, 80, rows),
            "debt": random.integers(0, 12, rows),
            "town": random.choice(["Ely", "Bath", "St Ives"], rows),
        }
    )
    truth = kbengine.loads(RIGHT).predict(table)
    return table.assign(
        y=np.where(random.random(rows) < noise, random.choice(["high", "mid", "low"], rows), truth)
    )


def revised(text, rows=None, **options):
    rows = people() if rows is None else rows
    return kbengine.revise(kbengine.loads(text, data=rows), rows, target="y", **options)


@pytest.mark.parametrize(
    ("right", "old", "new", "kind"),
    [
        (RIGHT, "Age >= 60", "Age >= 45", "move a threshold"),
        (RIGHT, "Pay < 30", "Pay < 12", "move a threshold"),
        (RIGHT, "Town, mid) :- Pay < 30, Town \\== 'St Ives'", "_, mid) :- Pay < 30", "add a condition"),
        (RIGHT, "_Pay, Debt, _Town, high) :-\n    Age >= 60,   % old\n    Debt > 4", "Pay, Debt, _Town, high) :-\n    Age >= 60,   % old\n    Debt > 4, Pay > 40", "drop a condition"),
        (RIGHT, "risk(_, _, _, _, low)", "risk(Age, _, _, _, mid) :- Age < 30, !.\nrisk(_, _, _, _, low)", "drop a rule"),
        (RIGHT, "_Town, high", "_Town, mid", "change an outcome"),
        (PLAIN, "Debt > 4", "Debt > 8", "move a threshold"),
        (PLAIN, " AND Town != 'St Ives'", " AND Town != 'St Ives' AND Debt between 2 and 6", "drop a condition"),
        (PLAIN, "Age >= 60 AND Debt > 4", "Age >= 60", "add a condition"),
        (PLAIN.replace(" AND Debt", "  # aged\n    AND Debt"), "Debt > 4", "Debt > 8", "move a threshold"),
        (RIGHT.replace("Pay < 30", "(Pay=<29.5)"), "Pay=<29.5", "Pay=<12", "move a threshold"),
        (LOOKED_UP, "limit(60)", "limit(75)", "move a threshold"),
        (LOOKED_UP, "X < 30, town(P, Town), Town \\== 'St Ives'.", "X < 30.\nrisk(P, low) :- town(P, 'Ely'), pay(P, X), X < 0.", "add a condition"),
        (NESTED, "between(60", "between(40", "move a threshold"),
    ],
)  # fmt: skip
@pytest.mark.sampled(3)
def test_one_planted_fault_takes_one_edit(right, old, new, kind):
    found = revised(right.replace(old, new))
    assert [edit.kind for edit in found.edits] == [kind]
    assert (found.knowledge_base.predict(people()) == kbengine.loads(RIGHT).predict(people())).all()
    if kind != "add a condition" or right is RIGHT:
        assert found.text == right


def test_a_rule_and_an_exception_are_added_in_the_files_own_style():
    lacking = revised(PLAIN.replace("R1: IF Age >= 60 AND Debt > 4 THEN risk = high  # old\n", ""))
    assert lacking.text.splitlines()[1] == "IF age >= 60 AND debt > 4 THEN risk = high"
    sweeping = revised(
        "risk(Age, Pay, Debt, _, high) :- Age >= 60, Debt > 4, Pay >= 0.\nrisk(_, Pay, _, Town, low) :- Pay >= 30.\nrisk(_, Pay, _, _, mid) :- Pay < 30.\n"
    )
    assert [edit.kind for edit in sweeping.edits] == ["add an exception"]
    assert (
        sweeping.text.splitlines()[2]
        == "risk(_, Pay, _, Town, low) :- Pay < 30, Town == 'St Ives'."
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("noise", [0.1, 0.4])
def test_a_theory_that_is_right_is_left_alone_under_noise(noise, seed):
    assert not revised(RIGHT, people(seed, noise, 500)).edits


def test_the_counts_are_of_held_out_rows_and_add_up_to_the_loss():
    found = revised(RIGHT.replace("60", "45").replace("30", "50"))
    assert len(found.edits) == 2
    assert sum(e.mended - e.broken for e in found.edits) == round(
        (found.loss_before - found.loss_after) * found.held_out_rows
    )
    assert len(revised(RIGHT.replace("60", "45").replace("30", "50"), edits=1).edits) == 1


@pytest.mark.parametrize(
    ("encoding", "mark", "ending"),
    [
        ("utf-8", codecs.BOM_UTF8, "\r\n"),
        ("cp1252", b"", "\r"),
        ("utf-16-le", codecs.BOM_UTF16_LE, "\r\n"),
        ("utf-8", b"", "\n"),
    ],
)
@pytest.mark.parametrize("right", [RIGHT.replace("synthetic", "synthétic"), PLAIN + "\n"])
@pytest.mark.sampled(3)
def test_every_other_byte_stays(encoding, mark, ending, right, write, cli):
    def raw(text):
        return mark + text.replace("\n", ending).encode(encoding)

    write("rows.csv", people().to_csv(index=False))
    spurious = (
        "risk(Age, _, _, _, mid) :- Age < 30.\n"
        if ":-" in right
        else "IF Age < 30 THEN risk = mid\n"
    )
    run = cli(
        "revise",
        write("old", raw(spurious + right.replace("60", "45"))),
        "--data",
        "rows.csv",
        "--target",
        "y",
        "-o",
        "new",
        "--json",
    )
    assert (run.status, len(run.json["edits"])) == (0, 2)
    assert open("new", "rb").read() == raw(right)  # noqa: PTH123, SIM115


def test_a_locked_rule_and_its_helpers_stay_and_nothing_overrules_it():
    assert revised(RIGHT.replace("60", "45").replace("30", "50"), lock=[1]).text.startswith(
        RIGHT.replace("60", "45").partition("% The")[0]
    )
    assert "limit(45)" in revised(LOOKED_UP.replace("60", "45"), lock=[1]).text
    with pytest.raises(kbengine.OptionError, match="from 1 to 3"):
        revised(RIGHT, lock=[4])


def test_it_fits_a_model_in_place_of_the_labels():
    found = revised(
        RIGHT, model=lambda rows: kbengine.loads(RIGHT.replace("60", "70")).predict(rows)
    )
    assert (found.text, found.loss_after) == (RIGHT.replace("60", "70"), 0)


def test_the_cut_off_of_a_ratio_moves():
    x, z = np.random.default_rng(0).uniform(1, 9, (2, 1500))
    found = revised(
        "f(X, Z, a) :- X / Z > 2.5.\nf(_, _, b).",
        {"x": x, "z": z, "y": np.where(x / z > 1.3, "a", "b")},
    )
    assert found.text == "f(X, Z, a) :- X / Z > 1.3.\nf(_, _, b)."


def test_quantities_are_brought_nearer():
    x = np.arange(1000) % 100
    found = revised(
        "f(X, 9.5) :- X > 20.\nf(_, 1.5).",
        {"x": x, "y": np.where(x > 60, 9.5, 1.5) + np.random.default_rng(0).normal(size=1000)},
    )
    assert (found.text, found.loss) == ("f(X, 9.5) :- X > 60.\nf(_, 1.5).", "MAE")


def test_a_rare_class_is_not_given_up():
    x = np.arange(4000) % 100
    rows = {
        "x": x,
        "y": np.where((x > 89) & (np.random.default_rng(0).random(4000) < 0.25), "sick", "well"),
    }
    assert "sick" in revised("sick if x > 89\nwell otherwise", rows).knowledge_base.predict(rows)


def test_what_cannot_be_revised_is_refused(write, cli):
    write("rows.csv", people().to_csv(index=False))
    write("a.pl", RIGHT)
    kbengine.save("a.pl", "a.json")
    for words, said in [
        (["a.json", "--target", "y"], "convert"),
        (["a.pl", "--target", "y", "-o", "a.pl"], "also an input"),
        (["a.pl", "--target", "y", "--use", "y"], "holds the answers"),
    ]:
        run = cli("revise", *words, "--data", "rows.csv")
        assert (run.status, said in run.err) == (2, True), run.err
    with pytest.raises(kbengine.LimitError, match="1,000 rules and conditions"):
        revised("".join(f"high if age > {n} and pay > 3\n" for n in range(400)))


def test_properties_stay_proved():
    lax = RIGHT.replace("Age >= 60", "Age >= 75")
    assert not kbengine.verify(revised(lax).knowledge_base, ["never(high, age < 70)"]).holds
    kept = revised(lax, properties=["never(high, age < 70)"])
    assert kbengine.verify(kept.knowledge_base, ["never(high, age < 70)"]).holds
    assert revised(lax, properties=["never(high, age < 70)"], domain="data").text == kept.text
    with pytest.raises(kbengine.OptionError, match="not proved for the original"):
        revised(lax, properties=["ignores(age)"])


def test_a_points_score_has_its_cut_off_and_its_items_moved():
    right = "let points = (2 if age >= 60) + (1 if debt > 4)\n  + (1 if pay < 30)\nhigh if points >= 3\nlow otherwise\n"
    rows = people().assign(y=kbengine.loads(right).predict(people()))
    for old, new in [("points >= 3", "points >= 2"), ("pay < 30", "pay < 60")]:
        assert revised(right.replace(old, new), rows).text == right


def test_a_yes_or_no_column_is_asked_as_the_rules_ask_it():
    random = np.random.default_rng(0)
    fever, cough = random.choice(["yes", "no"], (2, 400))
    rows = {
        "fever": fever,
        "cough": cough,
        "y": np.where((fever == "yes") & (cough == "no"), "see", "wait"),
    }
    text = "advice(P, see) :- fever(P).\nadvice(P, wait) :- cough(P).\nadvice(_, wait).\n"
    assert revised(text, rows).text.startswith("advice(P, see) :- fever(P), \\+ cough(P).")
