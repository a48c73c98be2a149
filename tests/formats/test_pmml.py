import math

import numpy as np
import pytest

from kbengine.errors import RulesError
from kbengine.formats.detection import read_rules

DOUBLE = 'dataType="double">'


def pmml(body, options="", *, model="TreeModel", x=DOUBLE, use="", function="classification"):
    return f"""<?xml version="1.0" encoding="UTF-16"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><DataDictionary>
<DataField name="x" {x}</DataField><DataField name="y" dataType="double"/></DataDictionary>
<{model} functionName="{function}" {options}>
<MiningSchema><MiningField name="x" {use}/><MiningField name="y"/></MiningSchema>
{body}</{model}></PMML>"""


def simple(field, operator, value=0):
    return f'<SimplePredicate field="{field}" operator="{operator}" value="{value}"/>'


def compound(operator, *parts):
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'


def node(score, predicate="<True/>", *children, extra=""):
    return f'<Node id="{score}" score="{score}" {extra}>{predicate}{"".join(children)}</Node>'


def truth(predicate, **options):
    """A tree that answers t, f or u for the predicate's value."""
    root = node("u", "<True/>", node("t", predicate), node("f"))
    return pmml(root, 'missingValueStrategy="lastPrediction"', **options)


X, Y = simple("x", "greaterThan"), simple("y", "greaterThan")
PAIRS = [f"{x},{y}" for x in ("1", "0", "") for y in ("1", "0", "")]


@pytest.fixture(params=["numpy", "prolog"])
def predict(request, cli, write):
    def run(text, rows):
        data = write("rows.csv", "id,x,y\n" + "".join(f"0,{row}\n" for row in rows))
        result = cli("predict", write("m.pmml", text), "--data", data, "--engine", request.param)
        assert result.status == 0, result.err
        return "".join(line.split(",")[1] or "-" for line in result.out.splitlines()[1:])

    return run


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        (simple("x", "equal"), "ffftttuuu"),
        (simple("x", "notEqual"), "tttfffuuu"),
        (simple("x", "lessThan", 1), "ffftttuuu"),
        (simple("x", "lessOrEqual"), "ffftttuuu"),
        (simple("x", "greaterOrEqual", 1), "tttfffuuu"),
        (simple("x", "isMissing"), "ffffffttt"),
        (simple("x", "isNotMissing"), "ttttttfff"),
        (compound("and", X, Y), "tfufffufu"),
        (compound("or", X, Y, "<False/>"), "ttttfutuu"),
        (compound("xor", X, Y), "ftutfuuuu"),
        (compound("xor", *[X, Y] * 9), "ftutfuuuu"),
        (compound("surrogate", X, Y), "tttffftfu"),
        (compound("surrogate", compound("and", X, Y), "<True/>"), "tftffftft"),
    ],
    ids=range(13),
)
def test_three_valued_logic(predict, predicate, expected):
    assert predict(truth(predicate), PAIRS) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "a--cccccc"),
        ('noTrueChildStrategy="returnLastPrediction"', "abbcccccc"),
        ('missingValueStrategy="nullPrediction"', "a--ccc---"),
        ('missingValueStrategy="lastPrediction"', "a-bcccrrr"),
        ('missingValueStrategy="defaultChild"', "a-accca-a"),
    ],
)
def test_strategies(predict, options, expected):
    inner = node("b", X, node("a", Y), extra='defaultChild="a"')
    root = node("r", "<True/>", inner, node("c"), extra='defaultChild="b"')
    assert predict(pmml(root, options), PAIRS) == expected


def test_sets(predict):
    predicate = """<SimpleSetPredicate field="x" booleanOperator="isNotIn">
        <Array type="string" n="2">red "dark blue"</Array></SimpleSetPredicate>"""
    text = truth(predicate, x='dataType="string">')
    assert predict(text, ["red,0", "dark blue,0", "dark,0", ",0"]) == "fftu"


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("", "t-uu"),
        ('invalidValueTreatment="asIs"', "ttuu"),
        ('invalidValueTreatment="asMissing"', "tuuu"),
        ('invalidValueTreatment="asMissing" missingValueReplacement="0"', "tfff"),
        ('missingValueReplacement="2"', "t-tt"),
    ],
)
def test_invalid_and_missing_values(predict, use, expected):
    x = f"""{DOUBLE}<Interval closure="closedOpen" leftMargin="0" rightMargin="5"/>
        <Value value="99" property="missing"/>"""
    assert predict(truth(X, x=x, use=use), ["1,0", "5,0", "99,0", ",0"]) == expected


@pytest.mark.parametrize("bound", [0.1, -2.5, 0.0])
@pytest.mark.parametrize(
    ("operator", "compare"),
    [("lessOrEqual", np.less_equal), ("lessThan", np.less), ("equal", np.equal)],
)
def test_float_fields_compare_in_single_precision(predict, bound, operator, compare):
    single = np.float32(bound)
    ties = [(float(single) + float(np.nextafter(single, np.float32(to)))) / 2 for to in (-9, 9)]
    values = [math.nextafter(tie, to) for tie in ties for to in (-9, tie, 9)]
    expected = "".join("ft"[int(compare(np.float32(value), single))] for value in values)
    text = truth(simple("x", operator, bound), x='dataType="float">')
    assert predict(text, [f"{value!r},0" for value in values]) == expected


def test_a_distribution_gives_the_score(predict):
    shares = "".join(
        f'<ScoreDistribution value="{value}" recordCount="{count}"/>'
        for value, count in (("a", 0.2), ("b", 0.4), ("c", 0.4))
    )
    assert predict(pmml(f"<Node>{X}{shares}</Node>"), ["1,0", "0,0"]) == "b-"


def test_regression(predict):
    assert predict(pmml(node("2.50", X), function="regression"), ["1,0"]) == "2.5"


def rule_set(criterion):
    body = f"""<RuleSet defaultScore="d"><RuleSelectionMethod criterion="{criterion}"/>
        <CompoundRule>{X}<SimpleRule score="a">{Y}</SimpleRule></CompoundRule>
        <SimpleRule score="b" weight="2">{Y}</SimpleRule></RuleSet>"""
    return pmml(body, model="RuleSetModel")


def test_rule_sets(predict):
    assert predict(rule_set("firstHit"), PAIRS) == "addbddbdd"
    assert predict(rule_set("weightedMax"), PAIRS) == "bddbddbdd"


def test_depth_needs_no_recursion():
    opened = "".join(f'<Node score="a">{simple("x", "greaterThan", n)}' for n in range(2000))
    assert read_rules(pmml(opened + "</Node>" * 2000), "deep.pmml")


DERIVED = '<LocalTransformations><DerivedField name="z"/></LocalTransformations>'
REFUSALS = {
    "MiningModel": (pmml("", model="MiningModel"), 4),
    "weightedSum": (rule_set("weightedSum"), 6),
    "aggregateNodes": (pmml(node("a"), 'missingValueStrategy="aggregateNodes"'), 4),
    "DerivedField": (pmml(DERIVED + node("a", simple("z", "equal"))), 6),
    "rescaleFactor": (pmml('<Targets><Target rescaleFactor="2"/></Targets>' + node("a")), 6),
    "Regression": (pmml(node("a", X, "<Regression/>")), 6),
    "date": (truth(X, x='dataType="date">'), 3),
    "ordering": (truth(X, x='dataType="string">'), 6),
    "outliers": (truth(X, use='outliers="asExtremeValues"'), 5),
    "DOCTYPE": ('<!DOCTYPE PMML [<!ENTITY a "b">]><PMML>&a;</PMML>', 1),
    "damaged": ("<PMML>\n<Header></PMML>", 2),
    "PMML and DMN": ("<!-- <definitions> -->\n<html/>", 2),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_give_the_name_and_the_line(name):
    text, line = REFUSALS[name]
    with pytest.raises(RulesError, match=name) as refusal:
        read_rules(text, "m.pmml")
    assert refusal.value.location.line == line
