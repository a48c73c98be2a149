"""Each ``% ?- Goal.`` in textbook/ has the answers, and prints the text, that it does in swipl."""

import re
import subprocess
from pathlib import Path

import pytest

from kbengine import RulesError

SHOW = (
    "forall(limit(12, ({goal})), ( copy_term([{names}], _Vs, _Gs), length(_Gs, _N), "
    "\\+ \\+ ( numbervars(_Vs, 0, _), print(_Vs-_N), nl ) )), writeln(done)"
)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("textbook").glob("*.pl")), ids=lambda path: path.stem
)
@pytest.mark.sampled(3)
def test_as_in_swipl(engine, path):
    engine.load(path)
    for goal in re.findall(r"^% \?- (.*)\.$", path.read_text(), re.MULTILINE):
        names = dict.fromkeys(re.findall(r"\b[A-Z]\w*", goal))
        shown = SHOW.format(goal=goal, names=", ".join(names))
        words = ["swipl", "-f", "none", "-g", shown, "-t", "halt", path]
        plain = subprocess.run(words, capture_output=True, text=True, check=True, timeout=30)
        assert engine.query(shown).output == plain.stdout, goal


@pytest.mark.parametrize("goal", ["pipe(a, _)", "main", "edit(a)", "G = kill(a, b), G"])
def test_a_common_word_is_undefined_though_some_library_has_it(engine, goal):
    engine.loads(f"go :- {goal}.", name="kb")
    with pytest.raises(RulesError, match="is not defined"):
        engine.query("go")


@pytest.mark.parametrize("goal", ["X #= 1 + 2", "[X] ins 1..3", "X in 1..3", "#\\ X"])
def test_a_constraint_without_its_library_gets_a_hint(engine, goal):
    for attempt in (lambda: engine.query(goal), lambda: engine.loads(f"p(X) :- {goal}.", name="k")):
        with pytest.raises(RulesError, match=r"use_module\(library\(clpfd\)\)"):
            attempt()


def test_a_constraint_that_is_no_operator_gets_the_hint_too(engine):
    with pytest.raises(RulesError, match=r"library\(clpfd\)"):
        engine.query("all_different([_, _])")


def test_a_broken_promise_of_determinism_is_put_in_words(engine):
    with pytest.raises(RulesError, match="left a choice point"):
        engine.query("$(member(_, [1, 2]))")


def test_a_proof_sees_that_a_dollar_cuts(engine):
    engine.loads("p(X) :- member(X, [1, 2]), $, X > 0.\np(3).", name="kb")
    assert not engine.why("p(X), X > 1")


def test_quotes_that_are_set_too_late_are_reported(engine):
    with pytest.warns(UserWarning, match="later quotes"):
        engine.loads('s :- set_prolog_flag(double_quotes, codes).\n:- s.\nt("a").', name="kb")


def test_answers_show_what_is_left_open(engine):
    engine.loads(":- use_module(library(clpfd)).\n:- table p/0.\np :- tnot(p).", name="open")
    assert [*map(str, engine.query("X #> 3"))] == ["X in 4..sup"]
    answers = engine.query("p")
    assert (bool(answers), answers.to_dict()["undefined"]) == (False, [True])


def test_an_error_names_the_file_that_it_is_in(engine, write):
    write("part.pl", "ok.\nhalf(X, Y) :- Y is X / 2, ok.")
    engine.load(write("main.pl", ":- include(part).\ngo(Y) :- half(_, Y)."))
    with pytest.raises(RulesError, match=r"part\.pl:2: A variable has no value"):
        engine.query("go(Y)")


@pytest.mark.parametrize("goal", ["assertz([a])", "assertz(3)", "assertz((a :- 1))"])
def test_what_is_no_clause_cannot_be_asserted(engine, goal):
    engine.loads("a.", name="kb")
    with pytest.raises(RulesError):
        engine.query(goal)
    assert len(engine.query("a").solutions) == 1
