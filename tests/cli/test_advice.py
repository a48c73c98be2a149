"""No message advises an option that the user cannot give."""

import ast
import re
from pathlib import Path

import pytest

import kbengine
from kbengine.cli.main import COMMANDS, command_parser

FILES = {
    "right.pl": "f(X, a) :- X > 1.\nf(X, b) :- X =< 1.",
    "swapped.pl": "f(a, X) :- X > 1.\nf(b, X) :- X =< 1.",
    "shell.pl": "f(_, a) :- shell(true).",
    "goals.pl": "f(2, X).",
    "tests.pl": ":- begin_tests(t).\ntest(a) :- shell(true).\n:- end_tests(t).",
    "rows.csv": "x,y\n1.5,a\n2.25,b\n3.5,a\n0.5,b\n",
}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("grade right.pl shell.pl --goals goals.pl", "forbids shell/1"),
        ("grade right.pl swapped.pl", "take 2 features"),
        ("why f(2,X) --kb rows.csv", "looks like data"),
        ("why f(2,X) --kb right.pl --needs", "--open"),
        ("query f(2,X) --kb shell.pl", "--trust"),
        ("test tests.pl", "--trust"),
    ],
)
def test_a_command_names_only_its_own_flags(cli, write, words, said):
    for name, text in FILES.items():
        write(name, text)
    command, *rest = words.split()
    run = cli(command, *rest)
    assert said in run.out + run.err
    assert flags_in(run.out + run.err) <= flags_in(command_parser(command).format_help())


def test_a_function_names_only_its_own_keywords(write):
    files = [write(name, FILES[name]) for name in ("right.pl", "shell.pl", "goals.pl")]
    [grade] = kbengine.grade(*files)
    said = str(grade.mistakes)
    assert ("forbids shell/1" in said, "trust" in said) == (True, False)
    with pytest.raises(kbengine.SandboxError, match="trust=True"):
        kbengine.check(files[1])


def test_each_option_that_a_message_names_is_some_commands():
    flags = flags_in(" ".join(command_parser(name).format_help() for name in COMMANDS))
    package, named = Path(kbengine.__file__).parent, set()
    for text in (file.read_text("utf-8") for file in package.rglob("*.py")):
        for node in ast.walk(ast.parse(text)) if "kbengine.faces" in text else ():
            match node:
                case ast.Call(ast.Name("option" | "offers"), [ast.Constant(name), *_]):
                    named.add(name)
                case ast.Call(ast.Name("advice"), [_, ast.Constant(name), *_]):
                    named.add(name)
    assert len(named) > 30
    assert {f"--{name}".replace("_", "-") for name in named} - flags == {"--minimums"}  # is --min
