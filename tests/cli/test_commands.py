import os
import shlex
import subprocess
import sys

import pytest

from kbengine.cli.main import COMMANDS, command_parser
from kbengine.knowledge.parsing import distinct_names

RULES = "car(Mass, _, slow) :- Mass =< 5.\ncar(_, Speed, fast) :- Speed > 5.\n"
DATA = "mass,speed,class\n1,2,slow\n7,9,fast\n8,,fast\n"


def test_the_demo_stays_near_the_published_figures(cli):
    pairs = cli("demo", "--json").json["pairs"]
    gaps = [abs(pair[name] - value) for pair in pairs for name, value in pair["published"].items()]
    assert len(gaps) == 24
    assert max(gaps) < 0.08
    shown = cli("demo").out
    for pair in pairs:
        for name, value in pair["published"].items():
            assert f"{pair[name]:.2f} ({value:.2f})" in shown


def test_predict(cli, write):
    run = cli("predict", write("rules.pl", RULES), "--data", write("data.csv", DATA))
    assert run.out == "row,prediction,rule\n1,slow,1\n2,fast,2\n3,,\n"
    assert "1 with a missing value" in run.err
    dropped = cli("predict", "rules.pl", "--data", "data.csv", "--missing", "drop", "--json")
    assert [row["row"] for row in dropped.json["predictions"]] == [1, 2]


def test_explain(cli, write):
    run = cli("explain", write("rules.pl", RULES), "--data", write("data.csv", DATA), "--row", 2)
    assert "fast, by rule 2 (rules.pl:2)" in run.out
    assert "Speed > 5   Speed = 9" in run.out
    found = cli("explain", "rules.pl", "mass=?", "speed=6", "--json").json
    assert (found["outcome"], found["rule"], found["line"]) == ("fast", 2, 2)
    assert found["region"][0]["mass"]["missing"]


def test_compare_as_a_gate(cli, wbc):
    words = "compare", wbc / "gridex6.pl", wbc / "duch.pl", "--data", wbc / "data.csv"
    assert cli(*words, "--min", "sensitive_fragmentation=0.9").status == 0
    failed = cli(*words, "--min", "sensitive_overlapping=0.9", "--folds", 5)
    assert failed.status == 1
    assert "sensitive_overlapping is 0.5" in failed.err
    assert "lower the similarity" in failed.out
    assert "±" in failed.out


def test_score(cli, wbc):
    words = "score", wbc / "gridex6.pl", wbc / "duch.pl", "--data", wbc / "data.csv"
    assert cli(*words, "--wind", "high,slight,3", "--json").json["best"]["wind"] == "duch"
    assert "by WInd: duch, gridex6" in cli(*words, "--folds", 10, "--repeats", 10).out


def test_query(cli, wbc):
    found = cli("query", "write(hello), fires(duch, [bn=9, ct=1], R)", "--kb", wbc / "duch.pl")
    assert (found.status, found.out, found.err) == (0, "R = 1\n", "hello")
    assert cli("query", "fail").status == 1


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (RULES + "car(Mass, _, odd :- Mass > 9.", "bad.pl:3"),
        ("car(Sped, fast) :- Sped > 5.", "Did you mean speed"),
        ("spin(X) :- spin(X).\ncar(Mass, slow) :- spin(Mass).", "time limit"),
        ("car(Mass, slow) :- open('out.txt', write, S), close(S), Mass > 0.", "open/3"),
        ("car(Mass, _) :- Mass > 0.\ncar(_, a).", "bad.pl:1: this rule succeeds without"),
        ("", "no rules"),
    ],
)
def test_bad_rules_give_one_error_and_the_next_call_works(cli, write, tmp_path, rules, message):
    data = "--data", write("data.csv", DATA)
    run = cli("predict", write("bad.pl", rules), *data, "--time-limit", 0.5)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert not (tmp_path / "out.txt").exists()
    assert cli("predict", write("rules.pl", RULES), *data, "--engine", "prolog").status == 0


def test_colliding_names_are_lengthened_by_their_folders():
    paths = ["a/x/r.pl", "b/x/r.pl", "b/y/r.pl", "s.pl", "s.txt", "t.pl", "t.pl"]
    assert distinct_names(paths) == ["a/x/r", "b/x/r", "y/r", "s.pl", "s.txt", "t", "t_2"]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_nothing_heavy(command):
    words = [sys.executable, "-X", "importtime", "-m", "kbengine", *command.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "usage: kbengine" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_describes_every_argument_and_gives_an_example_that_parses(command):
    parser = command_parser(command)
    assert all(action.help for action in parser._actions)
    program, name, *words = shlex.split(parser.description.partition("Example:")[2])
    assert (program, name) == ("kbengine", command)
    parser.parse_intermixed_args(words)


def test_without_prolog_the_regions_answer_and_the_rest_says_how_to_install(write, tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "kbengine", *words]
        hidden = {"PATH": str(tmp_path), "HOME": os.environ.get("HOME", "")}
        return subprocess.run(command, capture_output=True, text=True, env=hidden, check=False)

    predicted = run("predict", write("rules.pl", RULES), "--data", write("data.csv", DATA))
    assert "1,slow,1" in predicted.stdout
    assert predicted.stderr.count("SWI-Prolog is not installed") == 1
    explained = run("explain", "rules.pl", "mass=1", "speed=1")
    assert explained.returncode == 2
    assert "install" in explained.stderr


@pytest.mark.parametrize(
    ("rules", "step"),
    [
        ("t(Job, ok) :- \\+ sub_atom(Job, _, _, _, ing).", "sub_atom(?, _, _, _, ing) fails"),
        (
            "t(Job, ok) :- \\+ is_so(atom_length(Job, _)).\nis_so(G) :- G.",
            "atom_length(?, _) fails",
        ),
        ("t(Job, risk(Job)).\nt(_, ok).", "ok)   [line 2"),
        (":- dynamic s/1.\nt(Job, ok) :- \\+ s(_), assertz(s(Job)), \\+ s(Job).", "s(?) fails"),
    ],
)
def test_a_proof_treats_a_missing_value_as_the_decision_does(cli, write, rules, step):
    assert step in cli("explain", write("rules.pl", rules), "job=?", "--proof", "text").out
