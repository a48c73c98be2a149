import pytest

from kbengine import Compound, DataError, Engine, LimitError, OptionError, RulesError, SandboxError
from kbengine.resources import resource

# From 9.2, run_tests/1 takes a mutex and captures output. Both happen in C, from where a query
# cannot call back to its host.
RUN_TESTS = """(
    current_predicate(plunit:run_tests_sync/2)
->  plunit:( set_test_options([output(always)]), runnable_tests(Unit, Tests), run_tests_sync([Tests], []) )
;   run_tests(Unit)
)"""


def wisconsin(**options):
    folder, engine = resource("examples/wbc"), Engine(**options)
    for name in ("duch", "hayashi", "gridex6"):
        engine.load(folder / f"{name}.pl")
    engine.attach(folder / "data.csv", target="class", missing="drop")
    return engine


@pytest.fixture(scope="module")
def engine():
    with wisconsin(time_limit=1) as engine:
        yield engine


@pytest.mark.parametrize("suite", sorted(resource("prolog/tests/engine").glob("*.plt")), ids=str)
def test_plunit_suite(suite):
    printed = []
    with wisconsin(trust=True) as engine:
        goal = f"load_files(user:'{suite}', []), Unit = {suite.stem}, {RUN_TESTS}"
        assert engine.query(goal, limit=1, on_print=printed.append), "".join(printed)
    assert "choicepoint" not in "".join(printed)


def values(engine, goal):
    return [solution["X"] for solution in engine.query(goal).solutions]


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("kb(X)", ["duch", "hayashi", "gridex6"]),
        ("ask(duch, wbc(9, 9, X))", ["malignant", "malignant"]),
        ("fires(hayashi, [bn=3, ct=5], X)", [2]),
        ("predict(X, [bn=3, ct=5], benign)", ["duch", "gridex6"]),
        ("predict(duch, [bn= ?, ct=5], X)", []),
        ("instance(2, _I, X), memberchk(bn=10, _I)", ["benign"]),
        ("explain(duch, [bn=9, ct=1], explanation(X, 1, _))", ["malignant"]),
        ("kb_rule(duch, 1, malignant, X)", [((Compound(">", ("bn", 5.5)),),)]),
        ("kb_rule(duch, 1, _, _R), volume(_R, X)", [0.5]),
        ("similarity(gridex6, duch, sensitive_fragmentation, X)", [pytest.approx(0.989505247)]),
        ("similarity(duch, gridex6, sensitive_fragmentation, X)", [pytest.approx(0.578132753)]),
        ("similarity(duch, duch, _, X, [subset(all), region(stated)])", [1] * 4),
        ("quality(_, size, X)", [3, 4, 6]),
        ("quality(duch, fire(6), X)", [pytest.approx(0.055684953)]),
        ("aggregate_all(max(W, K), quality(K, wind(1, 1, 1), W), max(_, X))", ["duch"]),
    ],
)
def test_the_predicates(engine, goal, expected):
    assert values(engine, goal) == expected


@pytest.mark.parametrize(
    ("goal", "error", "message"),
    [
        ("predict(duch, [bn=3", RulesError, "goal:1"),
        ("predict(duch, [bn=3, cx=1], _)", DataError, "has no CT"),
        ("predict(dutch, [bn=3], _)", OptionError, "Did you mean duch"),
        ("similarity(duch, duch, overlap, _)", OptionError, "must be one of"),
        ("repeat, fail", LimitError, "time limit"),
        ("open('out.txt', write, _)", SandboxError, "open/3"),
    ],
)
def test_the_next_call_works_after_an_error(engine, goal, error, message):
    with pytest.raises(error, match=message):
        engine.query(goal)
    assert values(engine, "fires(duch, [bn=9, ct=1], X)") == [1]


def test_a_limit_tells_that_there_may_be_more(engine):
    answers = engine.query("between(1, inf, X)", limit=2)
    assert answers.to_dict() == {"solutions": [{"X": 1}, {"X": 2}], "exhausted": False}
    assert not engine.query("fail")
