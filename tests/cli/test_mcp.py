import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters

import kbengine
from kbengine.mcp.bounds import bounded
from kbengine.mcp.paths import FileNames
from kbengine.mcp.tools import TOOLS
from kbengine.mcp.workspace import Workspace
from kbengine.resources import resource

LABELLED = {"data": "data.csv", "target": "class"}
SUITE = """small(X) :- n(X), X < 1.
:- begin_tests(n).
test(loops) :- repeat, fail.
test(small) :- small(_).
test(some) :- n(1).
:- end_tests(n).
"""
FLAGS = ("--data", "data.csv", "--target", "class")


def closed(schema):
    """The schema, with no room for a key that it does not declare."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    shut = {"additionalProperties": False} if "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | shut


class Caller:
    """The SDK's client, which checks each result against the tool's output schema."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def instructions(self):
        return self._client.instructions

    def __call__(self, tool, **arguments):
        reply = self._portal.call(self._client.call_tool, tool, arguments)
        assert not reply.is_error, reply.content[0].text
        assert json.loads(reply.content[0].text) == reply.structured_content
        return reply.structured_content

    def error(self, tool, **arguments):
        reply = self._portal.call(self._client.call_tool, tool, arguments)
        assert reply.is_error
        return reply.content[0].text


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    outer = tmp_path_factory.mktemp("mcp")
    root = shutil.copytree(resource("examples/wbc"), outer / "root")
    (outer / "outside.pl").write_text("p(X, a) :- X > 1.")
    (root / "suite.pl").write_text(SUITE)
    (root / "link.pl").symlink_to(outer / "outside.pl")
    (root / "up").symlink_to(outer)
    (root / "loop").symlink_to(root / "loop")
    os.mkfifo(root / "fifo")
    return root


@contextmanager
def served(*options):
    words = ["mcp", *options]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "kbengine", *map(str, words)], env=dict(os.environ)
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Caller(portal, client)


@pytest.fixture(scope="module")
def call(root):
    with served("--root", root, "--kb", root / "duch.pl", "--time-limit", 1) as caller:
        caller("load", path="gridex6.pl")
        yield caller


def test_tools_are_typed_and_annotated(call):
    tools = {tool.name: tool for tool in call.tools()}
    assert set(tools) == set(CALLS)
    for name, tool in tools.items():
        assert tool.description
        assert "warnings" in tool.output_schema["properties"]
        assert "trust" not in tool.input_schema["properties"]
        assert tool.annotations.read_only_hint == (
            name not in ("load", "unload", "add", "retract", "query")
        )


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("explain", {"knowledge_base": "duch", "instance": {"BN": 3, "CT": 5}}, ["duch.pl", "BN=3", "CT=5"]),
        ("explain", {"knowledge_base": "duch", "data": "data.csv", "row": 1, "why_not": "malignant"}, ["duch.pl", *FLAGS[:2], "--row", 1, "--why-not", "malignant"]),
        ("explain", {"knowledge_base": "duch", "instance": {"BN": 3, "CT": 5}, "why_not": "malignant", "only_up": ["BN"], "only_down": ["CT"], "alternatives": 2, "data": "data.csv"}, ["duch.pl", "BN=3", "CT=5", *FLAGS[:2], "--why-not", "malignant", "--only-up", "BN", "--only-down", "CT", "--alternatives", 2]),
        ("explain", {"knowledge_base": "duch", "instance": {"BN": 3, "CT": 7}, "minimal": True}, ["duch.pl", "BN=3", "CT=7", "--minimal"]),
        ("explain", {"knowledge_base": "duch", "instance": {"BN": 3}, "partial": True}, ["duch.pl", "BN=3", "--partial"]),
        ("verify", {"knowledge_base": "duch", "properties": ["ignores(ct)"], **LABELLED}, ["duch.pl", "--property", "ignores(ct)", *FLAGS]),
        ("score", {"knowledge_bases": ["duch"], "positive": "malignant", "by": "MA", "cost": {"malignant": 5}, "min": {"auc": 0.99}, **LABELLED}, ["duch.pl", "--positive", "malignant", "--by", "MA", "--cost", "malignant=5", "--min", "auc=0.99", *FLAGS]),
        ("diff", {"first": "gridex6", "second": "duch", "by": "MA", "cost": {"malignant": 5}, **LABELLED}, ["gridex6.pl", "duch.pl", "--by", "MA", "--cost", "malignant=5", *FLAGS]),
        ("compare", {"knowledge_bases": ["gridex6", "duch"], "min": {"retained": 1}, **LABELLED}, ["gridex6.pl", "duch.pl", "--min", "retained=1", *FLAGS]),
        ("score", {"knowledge_bases": ["duch"], "wind": ["high", 1, 1], "folds": 3, **LABELLED}, ["duch.pl", "--wind", "high,1,1", "--folds", 3, *FLAGS]),
        ("check", {"knowledge_base": "gridex6", **LABELLED}, ["gridex6.pl", *FLAGS]),
        ("diff", {"first": "gridex6", "second": "duch", **LABELLED}, ["gridex6.pl", "duch.pl", *FLAGS]),
    ],
)  # fmt: skip
def test_results_are_the_command_lines(call, cli, root, monkeypatch, tool, arguments, words):
    monkeypatch.chdir(root)
    expected = cli(tool, *words, "--json").json
    result, printed = (
        call(tool, **arguments),
        " ".join(cli(tool, *words).out.replace("% ", " ").split()),
    )
    assert all(
        sentence in printed for sentence in result.pop("summary").replace("% ", " ").split(". ")
    )
    assert result == expected | {"warnings": [], "truncated": []}


PAIR = {"knowledge_bases": ["gridex6", "duch"], "folds": 2, **LABELLED}
CALLS = {
    "load": [{"path": "gridex6.pl"}],
    "loaded": [{}],
    "add": [{"knowledge_base": "scrap", "clauses": "n(2)."}],
    "retract": [{"knowledge_base": "scrap", "clause": "n(_)"}],
    "unload": [{"knowledge_base": "scrap"}],
    "diff_answers": [{"first": "duch", "second": "gridex6", "goal": "wbc(3, 5, Class)"}],
    "grade": [{"reference": "duch.pl", "submissions": ["duch.pl", "hayashi.pl"]}],
    "test": [{"files": ["suite.pl"], "facts": {"n": [{"value": 1}]}}],
    "why": [{"knowledge_base": "scrap", "goal": "n(3)"}],
    "query": [{"goal": "member(X, [1, f(a)]), dif(X, Y)"}],
    "explain": [
        {"knowledge_base": "duch", "instance": {"BN": 3, "CT": None}},
        {"knowledge_base": "duch", "data": "data.csv", "row": 1, "why_not": "malignant"},
        {"knowledge_base": "duch", "data": "data.csv", "row": 1, "minimal": True},
        {"knowledge_base": "duch", "partial": True},
    ],
    "compare": [PAIR],
    "score": [PAIR],
    "check": [{"knowledge_base": "gridex6", **LABELLED}],
    "diff": [{"first": "gridex6", "second": s, **LABELLED} for s in ("duch", "column:class")],
    "revise": [
        {"knowledge_base": "gridex6", "model": "duch", "edits": 1, "time_limit": 1, **LABELLED}
        | {"cost": {"malignant": 2}, "min": {"recall(benign)": 0.5}}
    ],
    "verify": [{"knowledge_base": "duch", "properties": ["ignores(ct)", "answers(true)"]}],
}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_call_fits_its_schemas(call, root, tool):
    assert '"_' not in json.dumps(TOOLS[tool].result)
    call("load", name="scrap", text="n(1).")
    [listed] = (each for each in call.tools() if each.name == tool)
    for arguments in CALLS[tool]:
        jsonschema.validate(arguments, listed.input_schema)
        result = call(tool, **arguments)
        jsonschema.validate(result, closed(listed.output_schema))
        assert tool == "loaded" or str(root) not in json.dumps(result)


def test_a_suite_goes_on_after_a_test_that_loops(call):
    call("load", name="suite", text=SUITE + "n(1).")
    found = call("test", knowledge_base="suite", time_limit=1)
    assert found["summary"] == "1 passed, 2 failed."
    assert "1 < 1 fails" in found["tests"][1]["why"]
    assert "not a file under" in call.error("test", files=["link.pl"])
    assert "give the files" in call.error("test")
    call("unload", knowledge_base="suite")


def test_the_listing_is_short(call):
    tools = call.tools()
    inputs = [
        {"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools
    ]
    assert len(json.dumps(inputs)) <= 14_000
    assert len(json.dumps([tool.output_schema for tool in tools])) <= 8000


def test_help_lists_every_argument_that_the_schema_does_not(call):
    for tool in call.tools():
        listed = tool.input_schema["properties"]
        more = call(tool.name, **CALLS[tool.name][0], help=True)["more_arguments"]
        assert {*listed, *more, "help"} == set(TOOLS[tool.name].model_fields)
        assert ("help" in listed) == bool(more)
        for name, schema in (listed | more).items():
            if TOOLS[tool.name].model_fields[name].default is None:
                jsonschema.validate(None, schema)
    assert call("load", name="never", text="p.", help=True)["more_arguments"]["ends"]["description"]
    assert "never" not in str(call("loaded"))
    assert "predict(KB" in call("query", help=True)["more"]


def test_a_tool_that_is_left_out_is_neither_served_nor_named(write):
    rules = write("can.pl", "can(ann, read). can(ann, write).")
    with served("--tools", "check, explain", "--kb", rules) as call:
        assert [tool.name for tool in call.tools()] == ["check", "explain"]
        with pytest.raises(MCPError, match=r"Unknown tool: load\.$"):
            call("load", name="p", text="p.")
        said = [
            call.instructions(),
            call.error("check", knowledge_base="other"),
            call.error("check", knowledge_base="can", data=[{"a": 1, "b": 2, "c": 3}]),
            *call("check", knowledge_base="can")["notes"],
        ]
    assert "only the first answer" in str(said)
    assert not set(re.findall(r"\w+", str(said))) & set(TOOLS) - {"check", "explain"}


def test_an_unknown_tool_cannot_be_chosen(cli):
    run = cli("mcp", "--tools", "why,qery")
    assert (run.status, "Did you mean query" in run.err) == (2, True)


CHAIN = "a :- b, c. b :- d. d. c :- \\+ e. e :- f. f."


def test_a_proof_comes_in_one_form(call, cli, write):
    call("load", name="chain", text=CHAIN)
    words = "why", "a", "--kb", write("chain.pl", CHAIN)
    rest = {"holds": False, "warnings": [], "truncated": []}
    for form in ("text", "english", "term"):
        printed = cli(*words, "--proof", form).out.rstrip()
        assert call("why", knowledge_base="chain", goal="a", proof=form) == rest | {form: printed}
    tree = cli(*words, "--json").json["proof"]
    assert call("why", knowledge_base="chain", goal="a", proof="json") == rest | {"proof": tree}


def test_a_proof_is_cut_at_a_depth_and_says_where(call):
    call("load", name="chain", text=CHAIN)
    asked = {"knowledge_base": "chain", "goal": "a", "depth": 1}
    found = call("why", **asked)
    assert (
        found["text"]
        == "a fails   [line 1]\n  b   [line 1]\n    ...\n  c fails   [line 1]\n    ..."
    )
    assert found["truncated"] == ["text: complete down to `depth` 1; steps are left out under b, c"]
    assert call("why", **asked, proof="english")["english"].splitlines()[1:] == [
        "The steps under b are left out.",
        "The steps under c are left out.",
    ]
    assert call("why", **asked, proof="term")["term"].count("[omitted]") == 2
    assert call("why", **asked, proof="json")["proof"]["steps"][1]["steps"] == [{"omitted": True}]
    assert call("why", **asked | {"depth": 4})["truncated"] == []


def test_explain_and_grade_take_a_form_and_a_depth(call):
    asked = {"knowledge_base": "duch", "instance": {"BN": 3, "CT": 5}}
    found = call("explain", **asked, proof="english")
    assert ("because" in found["english"], "proof" in found) == (True, False)
    assert "cannot be combined" in call.error("explain", **asked, depth=1, partial=True)
    found = call("grade", reference="duch.pl", submissions=["hayashi.pl"], proof="json", depth=1)
    assert found["submissions"][0]["mistakes"][0]["why"][0]["steps"][0]["steps"] == [
        {"omitted": True}
    ]
    assert found["truncated"][0].startswith(
        "submissions[0].mistakes[0].why: complete down to `depth` 1"
    )


def test_a_long_why_not_keeps_what_decides_it(call):
    text = f"""ok :- {", ".join(f"fine({n})" for n in range(20))}, down(20).
        fine(N) :- {", ".join(f"N < {n}" for n in range(100_000_000, 100_000_020))}.
        down(N) :- N > 0, M is N - 1, down(M).
        down(0) :- signed(form).
        signed(other)."""
    call("load", name="long", text=text)
    found = call("why", knowledge_base="long", goal="ok")
    assert "signed(form) fails   [no clause matches]" in found["text"]
    assert len(found["text"]) <= 4000
    assert "under fine(0), fine(1), fine(2) and more" in found["truncated"][0]
    whole = call("why", knowledge_base="long", goal="ok", depth=30)
    assert (len(whole["text"]) > 4000, whole["truncated"]) == (True, [])


def test_a_wide_why_not_lists_the_leaves_that_it_cuts(call):
    ways = " ".join(f"ok :- way({n})." for n in range(20))
    rules = " ".join(f"way(N) :- N > {n}." for n in range(100, 110))
    call("load", name="wide", text=f"{ways} {rules}".replace("N > ", "0 > "))
    found = call("why", knowledge_base="wide", goal="ok")
    assert "0 > 100" not in found["text"]
    assert found["decided_by"] == [f"0 > {n} fails" for n in range(100, 110)]


def test_files_go_by_their_names_and_values_stay(tmp_path):
    (inner := tmp_path / "root" / "my rules").mkdir(parents=True)
    (base := tmp_path / "base.pl").write_text(f"may(F) :- listed(F).\nsecret('{inner}/case.pl').")
    (inner / "case.pl").write_text(":- include(more).\nok :- may(a).")
    (inner / "more.pl").write_text("listed(a).")
    (inner / "bad.pl").write_text("p :- .")
    with served("--root", inner.parent, "--kb", base) as call:
        call("load", path="my rules/case.pl", on=["base"])
        said = [
            call("why", goal="ok", knowledge_base="case", proof=form)
            for form in ("text", "english", "term", "json")
        ]
        said += [call("query", goal="why(case, ok, P)")]
        said += [call.error("load", path=name) for name in ("my rules/bad.pl", "absent.pl")]
        assert str(tmp_path) not in str(said)
        assert "[line 1 of base.pl]" in said[0]["text"]
        assert "[line 1 of my rules/more.pl]" in said[0]["text"]
        assert said[-2].startswith("RulesError: my rules/bad.pl:1")
        assert call("query", goal="secret(F)")["solutions"] == [{"F": f"{inner}/case.pl"}]
        assert f"secret('{inner}/case.pl')" in call("why", goal="secret(_)")["text"]


def test_the_operators_policy_is_locked_and_takes_records(tmp_path):
    (tmp_path / "policy.pl").write_text("big(Id) :- order(Id, Sum), Sum > 9.")
    (tmp_path / "order.csv").write_text("id,sum\na,10\n")
    with served("--root", tmp_path, "--kb", tmp_path / "policy.pl") as call:
        assert "locked" in call.error("add", knowledge_base="policy", clauses="big(_).")
        assert "locked" in call.error("load", facts=["order.csv"])
        assert "not a file under" in call.error("load", name="n", facts=["order=../order.csv"])
        loaded = call("load", name="case", on=["policy"], facts=["order.csv"])
        assert loaded["warnings"] == ["goals still run in policy, unless they name case."]
        call("load", name="case", facts={"rush": [{"id": "a"}]})
        asked = {"goal": "big(Id)", "knowledge_base": "case", "assuming": ["order(b, 11)"]}
        assert call("query", **asked)["solutions"] == [{"Id": "a"}, {"Id": "b"}]
        assert [
            (each["locked"], each["predicates"]) for each in call("loaded")["knowledge_bases"]
        ] == [
            (True, ["big/1"]),
            (False, ["big/1", "order/2", "rush/1"]),
        ]
    with served("--kb", tmp_path / "policy.pl", "--writable", "policy") as call:
        call("add", knowledge_base="policy", clauses="big(_).")


def test_a_feature_may_be_called_as_a_message_is(tmp_path):
    names, path = FileNames(tmp_path, []), f"{tmp_path}/a.pl"
    assert names.shortened(path, "source") == "a.pl"
    assert names.shortened(path, "gaps[0].witness.source") == path


def test_an_unknown_tool_is_a_protocol_error(call):
    with pytest.raises(MCPError, match=r"Unknown tool: chek\. Did you mean check") as raised:
        call("chek")
    assert raised.value.code == -32602
    assert call("loaded")["knowledge_bases"]


def test_text_rules_and_inline_rows(call):
    assert call("load", name="risk", text="IF age > 60 THEN high\nELSE low")["size"] == 2
    rows = [{"age": 70, "y": "high"}, {"age": 20, "y": "high"}, {"age": 30, "y": "low"}]
    scored = call("score", knowledge_bases=["risk"], data=rows, target="y")
    assert scored["knowledge_bases"][0]["accuracy"] == pytest.approx(2 / 3)
    assert "risk" in [each["name"] for each in call("loaded")["knowledge_bases"]]


def test_a_query_takes_parameters_and_returns_what_it_prints(call):
    call("load", name="family", text="parent(ann, bob). parent(bob, cy).")
    found = call("query", goal="ask(family, parent(P, C)), write(C)", parameters={"P": "bob"})
    assert (found["solutions"][0]["C"], found["exhausted"], found["output"]) == ("cy", True, "cy")


def test_a_fact_outlives_the_server(tmp_path):
    with served("--store", tmp_path / "s.db") as call:
        call(
            "load", name="policy", text="refund(Who) :- bought(Who), \\+ flagged(Who). bought(ann)."
        )
        call("load", name="case", text="", on=["policy"])
        call("add", knowledge_base="case", clauses="flagged(W).", parameters={"W": "ann"})
        found = call("why", goal="refund(ann)", proof="english")
        assert (found["holds"], "flagged(ann) holds" in found["english"]) == (False, True)
    with served("--store", tmp_path / "s.db") as call:
        assert call("query", goal="flagged(Who)")["solutions"] == [{"Who": "ann"}]
        assert call("retract", knowledge_base="case", clause="flagged(_)")["removed"] == 1
        assert call("why", goal="refund(ann)")["holds"]


def test_a_call_does_not_wait_for_another():
    with served() as call, ThreadPoolExecutor(1) as pool:
        runaway = pool.submit(call.error, "query", goal="repeat, sleep(0.01), fail", time_limit=4)
        assert all(call("query", goal="X = 1")["solutions"] for _ in range(5))
        assert not runaway.done()
        assert "time limit of 4 s" in runaway.result()


def test_no_message_names_an_option_that_the_server_lacks(call):
    assert call.error("query", goal="halt") == "SandboxError: The sandbox forbids halt/0."
    assert call.error("query", goal="repeat, fail").endswith("raise `time_limit`.")
    assert "1 s at most" in call.error("query", goal="true", time_limit=2)
    assert "or name the features in order with `features` of load." in call.error(
        "check", knowledge_base="duch", data=[{"a": 1}]
    )


def test_warnings_are_in_the_result(call):
    [warning] = call("score", knowledge_bases=["duch"], data="data.csv")["warnings"]
    assert "took the column class as the labels" in warning


def test_long_results_are_cut_and_say_so(call):
    found = call("query", goal="numlist(1, 5000, L), N is 10 ** 9000")
    assert len(found["solutions"][0]["L"]) == 100
    assert found["truncated"] == [
        "solutions[0].L: the first 100 of 5,000 items",
        "solutions[0].N: the first 4,000 of 9,001 characters",
    ]
    assert len(json.dumps(bounded({"grid": [["x" * 5000] * 100] * 100}))) < 41_000


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("check", {"knowledge_base": "dutch"}, "Did you mean duch?"),
        ("check", {"knowledge_base": "duch", "taget": "class"}, "Did you mean target?"),
        ("check", {"knowledge_base": "duch", "zzz": 1}, "`help: true` lists"),
        ("check", {}, "knowledge_base: Field required"),
        ("load", {"name": "bad", "text": "p(X, a) :- X > ."}, "RulesError: bad:1"),
        ("load", {"name": "bad", "text": "U,x,y\n1,<3,a\n2,>2,b\n"}, "RulesError: bad:3"),
        ("load", {"text": "p(a)."}, "either text and a name, or a path"),
        ("load", {"path": "duch.pl", "trust": True}, "there is no argument trust"),
        ("query", {"goal": "open('duch.pl', read, _)"}, "SandboxError"),
        ("query", {"goal": "repeat, fail"}, "LimitError"),
    ],
)
def test_errors_say_what_to_do_and_the_server_goes_on(call, tool, arguments, expected):
    assert expected in call.error(tool, **arguments)
    assert call("query", goal="predict(duch, [bn=9, ct=1], X)")["solutions"] == [{"X": "malignant"}]


@pytest.mark.parametrize(
    "path",
    ["../outside.pl", "{outer}/outside.pl", "link.pl", "up/outside.pl", "loop/../link.pl", "-", "fifo", "", "a\0b"],
)  # fmt: skip
def test_only_files_under_the_root_are_read(call, root, path):
    path = path.format(outer=root.parent)
    assert "SandboxError" in call.error("load", path=path)
    assert "SandboxError" in call.error("check", knowledge_base="duch", data=path)
    assert "SandboxError" in call.error("check", knowledge_base="duch", domain=path)


def test_with_no_root_no_file_is_read(write):
    with kbengine.Engine() as engine, pytest.raises(kbengine.SandboxError, match="no --root"):
        Workspace(engine, None).file(write("rules.pl", "p(a)."))


def test_the_sandbox_cannot_be_lifted(cli):
    assert "unrecognized arguments: --trust" in cli("mcp", "--trust").err


def test_without_the_sdk_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "kbengine.mcp.server")
    monkeypatch.setitem(sys.modules, "mcp", None)
    run = cli("mcp")
    assert (run.status, run.out) == (2, "")
    assert 'pip install ".[mcp]"' in run.err


@pytest.mark.parametrize("command", ["mcp", "repl"])
def test_help_imports_nothing_heavy(command):
    words = [sys.executable, "-X", "importtime", "-m", "kbengine", command, "--help"]
    log = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert not imported & {"numpy", "mcp", "prompt_toolkit"}
