"""An argument of the wrong type is refused by name, before any work."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import kbengine

RULES = kbengine.loads("f(X, a) :- X > 1.\nf(_, b).")
ROWS = {"x": [0, 1, 2, 3], "y": ["b", "b", "a", "a"]}
RIGHT = {
    **dict.fromkeys(["knowledge_base", "first", "second"], RULES),
    "knowledge_bases": [RULES, RULES],
    "data": ROWS,
    "instance": {"x": 1},
    "goal": "f(1, X)",
    "outcome": "a",
    "properties": ["answers(true)"],
    "method": "cart",
    "submissions": ["r.pl"],
    **dict.fromkeys(["path", "reference"], "r.pl"),
    **dict.fromkeys(["text", "clauses", "clause"], "f(_, a)."),
    "name": "rules",
    "facts": {"r": ROWS},
    "model": DecisionTreeClassifier().fit([[0], [1]], ["a", "b"]),
    "ranking": kbengine.rank([RULES], ROWS, target="y"),
    "scored": kbengine.score("column:p", {"p": [0.2, 0.7], "y": [0, 1]}, target="y", positive=1),
    "comparisons": kbengine.compare_all(
        [RULES, kbengine.loads("f(_, a).", name="other")], ROWS, target="y"
    ),
}
WRONG = [object(), 1.5j, [object()]]


def public_functions():
    for name in kbengine.__all__:
        if inspect.isfunction(each := getattr(kbengine, name)):
            yield pytest.param(each, id=name)
    for name, each in inspect.getmembers(RULES, inspect.ismethod):
        if name in ("predict", "fires", "explain"):
            yield pytest.param(each, id=f"kb.{name}")
    for name, each in inspect.getmembers(kbengine.Engine, inspect.isfunction):
        if name[0] != "_" and name != "close" and not hasattr(kbengine.Engine, name[1:]):
            yield pytest.param(each, id=f"engine.{name}")


@pytest.mark.parametrize("function", [*public_functions()])
def test_any_argument_of_a_wrong_type_is_our_own_error(function, write):
    write("r.pl", "f(_, a).")
    parameters = inspect.signature(function).parameters.values()
    with kbengine.Engine() as engine:
        known = RIGHT | {"self": engine}
        needed = {
            p.name: known.get(p.name)
            for p in parameters
            if p.default is p.empty and p.kind is not p.VAR_POSITIONAL
        }
        for name in (
            p.name for p in parameters if p.name != "self" and p.kind is not p.VAR_POSITIONAL
        ):
            for value in WRONG:
                if name == "data" and isinstance(value, list):
                    continue  # it could be a list of rows
                with pytest.raises(kbengine.OptionError, match=f"^(`{name}`|a model) must be"):
                    function(**needed | {name: value})


def test_the_message_names_the_argument_and_what_it_takes():
    with pytest.raises(
        kbengine.OptionError, match=r"^`first` must be a KnowledgeBase, a text or a path, not 3\.$"
    ):
        kbengine.diff_answers(3, RULES, "true")
    with pytest.raises(kbengine.OptionError, match=r"`trust` must be True or False, not 'no'"):
        kbengine.loads("f(_, a).", trust="no")
    with pytest.raises(kbengine.OptionError, match="`features` must be a list"):
        kbengine.loads("f(_, a).", features="x")


def test_what_numpy_and_pandas_give_will_do():
    frame = pd.DataFrame(ROWS)
    rules = kbengine.loads(
        "f(_A, a).", features=frame.columns[:1], memory_limit=np.int64(512), trust=np.False_
    )
    assert rules.explain(frame.iloc[0]).outcome == "a"
    assert (
        kbengine.score(
            RULES, frame, target=frame.columns[1], wind=np.ones(3), psi=np.float32(2)
        ).accuracy
        == 1
    )
    numbered = frame.set_axis([0, 1], axis=1)
    assert (
        kbengine.loads("f(_A, a).", features=["0"]).predict(
            numbered.to_numpy(), columns=numbered.columns
        )[0]
        == "a"
    )


def test_a_mapping_is_no_list():
    with pytest.raises(kbengine.OptionError, match="`classes` must be a list"):
        kbengine.loads("a if x > 1", classes={0: "slow", 1: "fast"})
