import random
import subprocess
import warnings
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

import kbengine
from kbengine.errors import KBEngineWarning, SandboxError
from kbengine.knowledge.knowledge_base import inside
from kbengine.knowledge.search_tree import search_tree

RULES = """\
n(a).
n(b).
n(c).
bad(b).
ok(X) :- n(X), \\+ bad(X).
first(X) :- n(X), X \\== a, !.
first(none).
app([], L, L).
app([H|T], L, [H|R]) :- app(T, L, R).
path(X, Y) :- path(X, Z), n(Z), n(Y).
path(a, b).
"""


@pytest.fixture(scope="module")
def engine():
    with kbengine.Engine() as engine:
        yield engine


@pytest.fixture(scope="module")
def rules(engine):
    return engine.loads(RULES, name="rules")


def tree(knowledge_base, goal, steps=None):
    return search_tree(inside(knowledge_base), goal, steps)


def outline(node, depth=0):
    edge = "; ".join(filter(None, [node.label, *node.bindings]))
    line = "  " * depth + f"[{edge}] " * bool(edge) + " / ".join(node.lines)
    return "\n".join([line, *(outline(child, depth + 1) for child in node.children)])


def texts(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


TREES = {
    "first(X)": """\
first(X)
  [line 6] n(X) / X \\== a / !
    [line 1; X = a] a \\== a / !
      fail
    [line 2; X = b] b \\== a / !
      !
        X = b
    [line 3] n(c) / pruned by the cut
  [line 7] first(none) / pruned by the cut""",
    "\\+ n(_) ; ok(c)": """\
\\+ n(_1) ; ok(c)
  [either] \\+ n(_1)
    [negated goal] n(_1)
      [line 1; _1 = a] true
      [line 2] n(b) / pruned by \\+
      [line 3] n(c) / pruned by \\+
    fail
  [or] ok(c)
    [line 5] n(c) / \\+ bad(c)
      [line 3] \\+ bad(c)
        [negated goal] bad(c)
          fail
        true""",
    "member(X, [1, 2]) -> Y = X ; Y = 0": """\
member(X, [1, 2]) -> Y = X ; Y = 0
  [if] member(X, [1, 2]) / -> Y = X
    [then; X = 1] Y = 1
      [Y = 1] X = 1, Y = 1
    any other solutions / pruned by ->
  [else] Y = 0 / pruned by ->""",
    "call(!), fail ; true": """\
call(!), fail ; true
  [either] call(!) / fail
    ! / fail
      fail
        fail
  [or] true""",
    "app(X, [], [1, 2])": """\
app(X, [], [1, 2])
  [line 9; X = [1|T]] app(T, [], [2])
    [line 9; T = [2|T_2]] app(T_2, [], [])
      [line 8; T_2 = []] X = [1, 2]""",
}


@pytest.mark.parametrize("goal", TREES)
def test_a_tree(rules, goal):
    assert outline(tree(rules, goal).root) == TREES[goal]


def test_a_search_that_goes_on_says_where_it_stopped(rules):
    assert outline(tree(rules, "path(a, Y)", 2).root).splitlines() == [
        "path(a, Y)",
        "  [line 10] path(a, Z) / n(Z) / n(Y)",
        "    [line 10] stopped here",
        "    [line 11] path(a, b) / not reached",
        "  [line 11] path(a, b) / not reached",
    ]
    endless = tree(rules, "between(1, inf, X)")
    assert endless.answers == [f"X = {n}" for n in range(1, 30)]
    assert "after 30 steps" in endless.stop


@pytest.mark.parametrize(
    ("goal", "answers", "words"),
    [
        ("member(X, [1, a, 2]), X > 0", ["X = 1"], "needs a number"),
        ("catch((X = 1 ; throw(up)), other, true)", ["X = 1"], "exception up"),
        ("call((fail, 1))", [], "callable"),
        ("X = f(X)", [], "cyclic"),
        ("X = 1 ; findall(a, (repeat, fail), X)", ["X = 1"], "time limit"),
    ],
)
def test_an_error_is_the_last_leaf(engine, goal, answers, words):
    with pytest.warns(KBEngineWarning, match=words):
        found = tree(engine.loads("", name="empty", time_limit=0.5), goal)
    last = [node for node in found.root.walk() if node.kind != "untried"][-1]
    assert (found.answers, last.kind, words in last.lines[0]) == (answers, "error", True)


@pytest.mark.parametrize("goal", ["shell(ls)", "G = shell, call(G, ls)", "catch(halt, _, true)"])
def test_it_is_sandboxed(rules, goal):
    with pytest.raises(SandboxError):
        tree(rules, goal)


@pytest.mark.parametrize("ending", ["", ", repeat"])
def test_it_changes_nothing(rules, ending):
    assert tree(rules, f"retract(n(a)), assertz(n(d)), n(d){ending}", 9).answers[0] == "true"
    assert tree(rules, "n(X)").answers == ["X = a", "X = b", "X = c"]


def test_huge_and_cyclic_terms_are_abridged(rules):
    found = tree(rules, "numlist(1, 100000, _L), _C = f(_C, _C), app([a], _C, _), length(_L, N)")
    assert (found.answers, len(outline(found.root)) < 5000) == (["N = 100000"], True)


def test_a_rule_that_is_retracted_meanwhile_still_runs(engine):
    text = ":- dynamic p/1.\np(1) :- retract((p(_) :- _ = 2)).\np(X) :- X = 2."
    assert tree(engine.loads(text, name="self"), "p(X)").answers == ["X = 1", "X = 2"]


def random_goal(rng, level, depth):
    def term():
        return rng.choice(["X", "Y", "Z", "X", "Y", "1", "2", "3"])

    if depth and rng.random() < 0.6:
        form = rng.choice(
            ["({}, {})"] * 4
            + ["({} ; {})", "({} -> {} ; {})", "({} *-> {} ; {})", "({} -> {})", "({} *-> {})"]
            + ["\\+ {}", "not({})", "once({})", "ignore({})", "call({})", "forall({}, {})"]
            + ["(G{3} = {0}, G{3})", "catch({}, error(_, _), fail)"]
        )
        parts = [f"({random_goal(rng, level, depth - 1)})" for _ in range(3)]
        return form.format(*parts, rng.randrange(10**6))
    calls = [f"p{rng.randrange(level)}({term()}, {term()})"] * 6 if level else []
    tests = [f"{term()} = {term()}", f"{term()} \\== {term()}", f"dif({term()}, 2)"]
    changes = [f"assertz(seen({term()}))", f"retract(seen({term()}))", f"seen({term()})"]
    others = ["!", "!", "true", f"member({term()}, [1, 2, 3])", f"down(2, {term()})"]
    rare = ["fail", f"{term()} is {term()} - 1", *changes]
    return rng.choice([*calls, *tests, *others, rng.choice(rare)])


def random_program(rng):
    lines = [":- dynamic seen/1.", "down(N, N).", "down(N, M) :- N > 0, K is N - 1, down(K, M)."]
    for level in range(4):
        for _ in range(rng.randint(2, 3)):
            head = f"p{level}({rng.choice('XX12')}, {rng.choice('YYX3')})"
            lines.append(f"{head} :- {random_goal(rng, level, 2)}.")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(40))
def test_the_answers_are_those_of_swipl(engine, seed, write):
    rng = random.Random(seed)
    text = random_program(rng)
    shown = "copy_term_nat(X-Y-Z, _T), numbervars(_T, 0, _), format(atom(Found), '~p', [_T])"
    goals = [f"({random_goal(rng, 4, 2)}), {shown}" for _ in range(12)]
    run = (
        "catch(forall(({}), writeln(Found)), _, writeln(error)), retractall(seen(_)), writeln(end)"
    )
    main = "".join(f"\nmain :- term_string(G, {run.format(g)!r}), G, fail." for g in goals)
    words = ["swipl", "-q", "-g", "ignore(main)", "-t", "halt", write("p.pl", text + main)]
    printed = subprocess.run(words, capture_output=True, text=True, check=True, timeout=60).stdout
    with warnings.catch_warnings(action="ignore"):
        program = engine.loads(text, name="random")
        for goal, real in zip(goals, printed.split("end\n")[:-1], strict=True):
            found = tree(program, goal, 1000)
            kinds = [node.kind for node in found.root.walk()]
            ours = [answer.split("Found = '")[1].split("'")[0] for answer in found.answers]
            ours += ["error"] * ("error" in kinds)
            assert ours == real.split()[: len(ours) if "stopped" in kinds else None], (text, goal)


def test_an_svg_keeps_any_text_as_text(cli, write, tmp_path):
    path, picture = write("kb.pl", "t('<b>&amp;'). t('$x^$'). t('a\\x01\\')."), tmp_path / "t.svg"
    assert cli("plot", "search", path, "--goal", "t(X), X \\== '$y$'", "-o", picture).status == 0
    found = texts(picture)
    assert {"X = '<b>&amp;'", "X = '$x^$'", "?- t(X), X \\== '$y$'.", "3 answers."} <= {*found}


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_other_formats(rules, tmp_path, ending, start):
    kbengine.plot_search(rules, "ok(X)").figure.savefig(tmp_path / f"t.{ending}")
    assert (tmp_path / f"t.{ending}").read_bytes().startswith(start)


def test_on_given_axes_it_fits_and_no_texts_overlap(rules):
    ax = Figure((4, 3)).add_subplot()
    assert kbengine.plot_search(rules, "ok(X), first(Y)", ax=ax) is ax
    boxes = [text.get_window_extent().shrunk(0.9, 0.5) for text in ax.texts[:-1]]
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "KB --goal GOAL"), (["--goal", "n(X"], "goal:1"), (["--goal", "n(X)", "--steps", "0"], "--steps must be")],
)  # fmt: skip
def test_mistakes_are_refused(cli, write, tmp_path, words, message):
    run = cli("plot", "search", write("kb.pl", RULES), *words, "-o", tmp_path / "t.svg")
    assert (message in run.err, (tmp_path / "t.svg").exists()) == (True, False)
