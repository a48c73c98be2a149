import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import kbengine
from kbengine.cli.main import main
from kbengine.errors import collected_warnings

POLICY = """\
refund(O) :- order(O, Days), Days =< 30, \\+ used(O).
refund(O) :- faulty(O).
exchange(O) :- order(O, _).
:- dynamic used/1, faulty/1.
"""
ORDERS = "order(a, 3).\norder(b, 40).\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def written(tests: str, program: str = "", name: str = "rules.pl") -> str:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"{program}:- begin_tests(u).\n{tests}\n:- end_tests(u).\n")
    return name


def verdicts(found: kbengine.SuiteResult) -> list[tuple[str, str]]:
    return [(each.test, each.status) for each in found.tests]


@pytest.mark.parametrize(
    ("test", "message", "why"),
    [
        ("test(t) :- refund(b).", "the goal fails.", "40 =< 30 fails"),
        ("test(t, fail) :- refund(a).", "the goal succeeds, and should fail.", "3 =< 30"),
        ("test(t, O == b) :- refund(O).", "expected O == b, but got O = a.", "order(a, 3)"),
        ("test(t, all(O == [a, b])) :- refund(O).", "[a, b], but got [a].", "40 =< 30 fails"),
        ("test(t, set(O == [])) :- refund(O).", "[], but got [a].", "3 =< 30"),
        ("test(t, throws(x)) :- refund(a).", "should throw x.", "3 =< 30"),
        ("test(t) :- assertion(refund(b)).", "assertion refund(b) fails.", "40 =< 30 fails"),
        ("test(t, forall(order(O, _))) :- refund(O).", "t (O = b): the goal", "40 =< 30 fails"),
        (
            "test(t, [setup(assertz(user:used(a))), cleanup(retract(user:used(a)))]) :- refund(a).",
            "the goal fails.",
            "\\+ used(a) fails",
        ),
        ("test(t) :- refnd(a).", "refnd/1 is not defined. Did you mean refund/1", None),
        ("test(t, throws(x)) :- throw(y).", "expected it to throw x, but got y.", None),
        ("test(t, timeout(0.1)) :- repeat, fail.", "past its timeout of 0.1 s.", None),
        ("test(t, occurs_check(true)) :- X = f(X).", "the goal fails.", "fails"),
    ],
)
def test_a_failure_says_what_and_why(test: str, message: str, why: str | None) -> None:
    found = kbengine.test(written(test, POLICY + ORDERS))
    [failure] = [each for each in found.tests if each.is_bad]
    assert (bool(found), found.failed, failure.line) == (False, 1, 8)
    assert message in str(failure)
    assert why in failure.why.text if why else failure.why is None


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("test(t) :- repeat, fail.", "time limit"),
        ("test(t, throws(_)) :- repeat, fail.", "time limit"),
        ("test(t) :- repeat, catch((repeat, fail), _, true), fail.", "time limit"),
        ("test(t, forall(repeat)) :- true.", "time limit"),
        ("test(t) :- halt.", "forbids halt/0"),
        ("test(t, throws(_)) :- open(x, write, _).", "forbids open/3"),
        ("test(t, fail) :- catch(open(x, write, _), _, fail).", "forbids open/3"),
        ("test(t, condition(exists_file(x))) :- true.", "forbids exists_file/1"),
    ],
)
def test_one_that_is_stopped_fails_alone(test: str, cause: str) -> None:
    file = written(f"test(a) :- assertz(seen(a)).\n{test}\ntest(z) :- seen(a).")
    found = kbengine.test(file, time_limit=1)
    first, *_, stopped, last = found.tests
    assert (first.status, stopped.status, last.status) == ("passed", "failed", "passed")
    assert cause in stopped.message
    assert not Path("x").exists()


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("test(t, X > 1) :- X = 2.", "X > 1 is not an option of a test. Write true(X > 1)."),
        ("test(t, [fail, throws(x)]) :- fail.", "cannot expect all of fail, throws(x)."),
        ("test(t, all(_)) :- fail.", "all/1 takes a comparison"),
        ("test(t).", "has no body"),
        ("test(t, setup(fail)) :- true.", "its setup fails."),
        ("test(t, forall(absent(_))) :- true.", "its forall stopped. absent/1 is not defined."),
    ],
)
def test_one_that_cannot_run_is_no_success(test: str, message: str) -> None:
    found = kbengine.test(written(f"{test}\ntest(z) :- true."))
    assert (bool(found), found.passed, found.failed, found.errors) == (False, 1, 0, 1)
    assert message in found.tests[0].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(1).", "rules.pl: there is no test to run"),
        ("p(1).\n:- begin_tests(u).\n:- end_tests(u).", "rules.pl: there is no test to run"),
        ("p(1).\n:- begin_tests(u).\ntest(a) :- p(1 2).\n:- end_tests(u).", "rules.pl:3:"),
        ("p(1).\n:- begin_tests(u).\n:- end_tests(v).", "rules.pl:3: end_tests.v. does not match"),
        ("p(1).\n:- begin_tests(u, [nondet]).", "rules.pl:2: nondet is not an option of a unit"),
        ("p(1).\n:- set_test_options([sto(true)]).\n:- begin_tests(u).", "rules.pl:2: set_test_"),
    ],
)
def test_a_suite_that_cannot_be_read_is_refused_but_its_program_loads(
    text: str, message: str
) -> None:
    Path("rules.pl").write_text(text)
    with pytest.raises(kbengine.RulesError, match=message):
        kbengine.test("rules.pl")
    with kbengine.Engine() as engine:
        engine.load("rules.pl")
        assert engine.query("p(1)")
        with pytest.raises(kbengine.RulesError, match=message):
            engine.query("run_tests")


def test_choice_points_and_output_belong_to_their_test() -> None:
    tests = "test(a) :- two(_), write(hi).\ntest(b, nondet) :- two(_).\ntest(c) :- two(2), !."
    found = kbengine.test(written(tests, "two(1).\ntwo(2).\n"))
    said = [("choice point" in each.message, each.output) for each in found.tests]
    assert (found.passed, said) == (3, [(True, "hi"), (False, ""), (False, "")])


def test_slips_in_tests_are_warned_of_only_when_they_run() -> None:
    file = written("test(a, X == 1) :- X = 1.\nh.\ntest(b, 1 == 1) :- assertz(used(Y)).", POLICY)
    with collected_warnings() as said, kbengine.Engine() as engine:
        engine.load(file)
        assert said == []
        engine.query("run_tests")
    assert [each.split(": ")[0] for each in said] == ["rules.pl:8", "rules.pl:8"]
    assert "singleton variable Y" in said[0]
    assert "changes its own used/1" in said[1]


def test_units_share_names_and_the_files_style_without_a_warning() -> None:
    units = (
        f":- begin_tests({u}).\nh(X).\ng.\ntest(t) :- h(1), g.\n:- end_tests({u}).\n" for u in "uv"
    )
    Path("rules.pl").write_text(":- style_check(-singleton).\n" + "".join(units))
    with collected_warnings() as said:
        assert (kbengine.test("rules.pl").passed, said) == (2, [])


def test_the_clauses_that_no_test_reached() -> None:
    program = POLICY + ORDERS + "used(z).\nw --> [a].\nv --> [b].\ns(1) => true.\ns(_) => fail.\n"
    found = kbengine.test(written("test(t) :- refund(a), !, phrase(w, [a]), s(1).", program))
    assert [each.line for each in found.unreached] == [2, 3, 6, 9, 11]
    assert (found.passed, found.notes) == (1, ())


def test_counting_clauses_changes_no_verdict() -> None:
    found = kbengine.test(written("test(t) :- clause(p(1), true).", "p(1).\n"))
    assert (found.passed, len(found.notes)) == (1, 1)


def test_a_trusted_test_acts_once() -> None:
    log = Path("log").absolute()
    file = written(f"test(t) :- open('{log}', append, S), write(S, x), close(S), fail.")
    assert kbengine.test(file, trust=True).failed == 1
    assert log.read_text() == "x"


def test_records_are_facts() -> None:
    Path("order.csv").write_text("id,days\na,3\nb,40\n")
    file = written("test(t, forall(order(O, _))) :- refund(O).", POLICY)
    found = kbengine.test(file, facts="order.csv")
    assert verdicts(found) == [("t (O = a)", "passed"), ("t (O = b)", "failed")]


@pytest.mark.parametrize(
    ("start", "files"),
    [
        ("", ["src/rules.pl"]),
        ("", ["src/rules.plt"]),
        ("", ["src/rules.plt", "src/rules.pl"]),
        (":- [rules].\n", ["src/rules.pl"]),
        (":- [rules].\n", ["src/rules.plt"]),
    ],
)
def test_a_plt_file_goes_with_its_program(start: str, files: list[str]) -> None:
    written("test(t) :- exchange(a).", start, "src/rules.plt")
    Path("src/rules.pl").write_text(POLICY + ORDERS)
    [outcome] = kbengine.test(*files).tests
    assert (outcome.status, outcome.file) == ("passed", "src/rules.plt")


def test_a_file_reaches_the_folders_of_those_named() -> None:
    file = written("test(t) :- p.", ":- use_module('../src/m').\n", "tests/t.pl")
    Path("src").mkdir()
    Path("src/m.pl").write_text(":- module(m, [p/0]).\np.\n")
    assert kbengine.test(file, "src/m.pl").passed == kbengine.test("src/m.pl", file).passed == 1
    with pytest.raises(kbengine.SandboxError, match="outside"):
        kbengine.test(file)


@pytest.mark.parametrize("trust", [False, True])
def test_the_goal_sees_the_knowledge_base_as_it_is_and_leaves_it_so(trust: bool) -> None:
    tests = "test(a) :- refund(a), !.\ntest(c) :- refund(c), assertz(user:used(a))."
    with kbengine.Engine(trust=trust) as engine:
        engine.load(written(tests, POLICY + ORDERS + "all :- run_tests(u).\n"))
        failing = engine.query("run_tests")
        assert not failing
        assert "1 passed, 1 failed." in failing.output
        assert engine.query("run_tests(u:a)")
        assert not engine.query("run_tests([u:[a, c]])")
        assert engine.query("run_tests", assuming=["faulty(c)"])
        engine.add("rules", "faulty(c).")
        assert engine.query("ask(rules, all), run_tests, \\+ used(a)")
        with pytest.raises(kbengine.RulesError, match="cannot be asked inside"):
            engine.why("run_tests")
        for goal, message in [("run_tests(w)", "no unit"), ("run_tests(u:z)", "names no test")]:
            with pytest.raises(kbengine.OptionError, match=message):
                engine.query(goal)


def test_a_layer_of_tests_lies_on_a_policy(capsys: pytest.CaptureFixture[str]) -> None:
    Path("policy.pl").write_text(POLICY + ORDERS)
    assert (
        main(["query", "run_tests", "--on", "policy.pl", "--kb", written("test(t) :- refund(b).")])
        == 1
    )
    assert "rules.pl:2: failed: u:t" in capsys.readouterr().err


def test_untrusted_tests_stay_in_the_sandbox_of_a_trusted_engine() -> None:
    with kbengine.Engine(trust=True) as engine:
        engine.load(written("test(t) :- exists_directory('.')."), trust=False)
        assert "forbids exists_directory/1" in engine.query("run_tests").output


def test_a_store_keeps_the_tests() -> None:
    with kbengine.Engine(store="kept.db") as engine:
        engine.load(written("test(t) :- exchange(a).", POLICY + ORDERS, "src/rules.pl"))
    shutil.rmtree("src")
    with kbengine.Engine(store="kept.db") as engine:
        assert engine.query("run_tests").output.endswith("1 passed, 0 failed.\n")


def test_directives_for_plunit_and_a_programs_own_run_tests() -> None:
    Path("rules.pl").write_text(
        "p.\n:- load_test_files([]).\n:- initialization((run_tests, halt)).\n"
    )
    written("test(t) :- p.", name="rules.plt")
    with collected_warnings() as said, kbengine.Engine() as engine:
        engine.load("rules.pl")
        assert (engine.query("run_tests").output, said) == ("1 passed, 0 failed.\n", [])
        engine.loads("run_tests :- assertz(ran).\n:- initialization(run_tests).", name="own")
        assert engine.query("ran, run_tests", name="own")


def test_the_command_writes_json_and_junit(capsys: pytest.CaptureFixture[str]) -> None:
    tests = (
        "test('<a&\\e>') :- write('\\x1\\]]>'), fail.\ntest(b) :- true.\ntest(c, blocked(x)) :- 1."
    )
    assert main(["test", written(tests), "--json", "--junit", "out.xml"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert [found[key] for key in ("passed", "failed", "errors", "blocked")] == [1, 1, 0, 1]
    [suite] = ElementTree.parse("out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert (suite[0].get("name"), suite[0].findtext("system-out")) == ("<a&\ufffd>", "\ufffd]]>")


@pytest.mark.parametrize("target", ["rules.pl", "rules.plt", "cases.pl", "order.csv"])
def test_junit_never_replaces_an_input(target: str) -> None:
    Path("rules.pl").write_text(POLICY)
    Path("cases.pl").write_text("case(a).")
    Path("order.csv").write_text("id,days\na,3\n")
    written(":- include(cases).\ntest(t) :- case(O), exchange(O).", name="rules.plt")
    before = Path(target).read_text()
    words = ["test", "rules.pl", "--facts", "order=order.csv", "--junit"]
    assert (main([*words, target]), main([*words, "out.xml"])) == (2, 0)
    assert Path(target).read_text() == before
