import pytest

from kbengine import KBEngineWarning, RulesError, loads

ROWS = {"Sugar": [11, 12, 15, None], "Skin colour": ["red", "pale green", "red", "red"]}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("11 < Sugar <= 14.5", [0, 1, 0, 0]),
        ("sugar ≥ 12 ∧ skin colour = red", [0, 0, 1, 0]),
        ("(Sugar > 14) OR ‘Skin colour’ is “pale green”", [0, 1, 1, 0]),
        ("Skin colour = pale green", [0, 1, 0, 0]),
        ("Sugar != 12, Skin_colour is not 'pale green'", [1, 0, 1, 0]),
        ("not Sugar > 11", [1, 0, 0, 1]),
        ("Sugar in [11, 15]", [1, 1, 1, 0]),
        ("Sugar not in [11, 12]", [0, 0, 1, 0]),
        ("Sugar ∈ [11, 15]", [1, 1, 1, 0]),
        ("Sugar in [11, 15)", [1, 1, 0, 0]),
        ("Sugar not in {11, 15}", [0, 1, 0, 0]),
        ("Sugar is between 11 and 12 and Sugar > −1e3", [1, 1, 0, 0]),
        ("Sugar is greater than or equal to 12", [0, 1, 1, 0]),
        ("Sugar is below 12", [1, 0, 0, 0]),
        ("Sugar is missing", [0, 0, 0, 1]),
    ],
)
def test_conditions(condition, holds):
    assert loads(f"Ripe if {condition}").fires(ROWS).tolist() == holds


@pytest.mark.parametrize(
    "text",
    [
        "very ripe if Sugar > 11\nraw otherwise",
        "# Fruit\noutput is 'very ripe' if 'Sugar' > 11.\r\noutput is 'raw' otherwise.",
        "IF Sugar > 11 THEN very ripe ELSE raw",
        "R1: If Sugar > 11\n  and Sugar < 99,\n  then class = very ripe (95%)\nR2: Else class = raw",
        "1. Sugar > 11 → very ripe  # sweet\n2. Default: raw",
        "if Sugar > 11 then very ripe\nelse if true then raw",
    ],
)
def test_layouts(text):
    assert loads(text).predict(ROWS).tolist() == ["raw", "very ripe", "very ripe", "raw"]


def test_formulas_units_and_abstentions():
    text = "abstain if width (cm) > 5\ny = 1.5 + 2 * 'width (cm)' otherwise"
    assert loads(text).predict({"width (cm)": [9, 1]}).tolist() == [None, 3.5]


def test_a_rule_is_explained_in_its_own_words():
    found = loads("a if x > 5\n\nb if x > 1").explain({"x": 2})
    assert (found.rule, found.line, found.clause) == (2, 3, "b if x > 1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("My rules", "not a rule"),
        ("b if x >", "cut short"),
        ("b if x > 1,5", "Decimals take a point"),
        ("b if x is about 5", "put it in quotes"),
        ("if x > 1 then b and c", "put it in quotes"),
        ("if x > 1 then if y > 1 then b", "not a rule"),
    ],
)
def test_what_is_unclear_is_refused(line, message):
    with pytest.raises(RulesError, match=f"rules:2:.*{message}"):
        loads(f"a if x > 9\n{line}")


@pytest.mark.parametrize(
    "outcomes",
    [
        ("Class (1)", "Class (2)"),
        ("fan is on", "heater is on"),
        ("'fan' is on", "'air' is on"),
        ("18 - 25", "26 - 40"),
    ],
)
def test_outcomes_are_neither_merged_nor_computed(outcomes):
    text = "IF x > 1 THEN {}\nELSE {}\nEND IF".format(*outcomes)
    assert loads(text).predict({"x": [2, 0]}).tolist() == list(outcomes)


def test_what_was_hardly_meant_is_pointed_out():
    with pytest.raises(RulesError, match="is y a feature or a value"):
        loads("a if x = y", data={"x": [1], "y": [1]})
    assert loads("a if x = y", data={"x": ["y"], "y": [1]}).size == 1
    with pytest.warns(KBEngineWarning, match="rules:1: the rules after this default"):
        loads("c otherwise\na if age > 30")
    with pytest.warns(KBEngineWarning, match="'20-30', but it holds only numbers"):
        loads("a if age = 20-30").predict({"age": [25]})


def test_an_error_is_placed_on_the_line_that_has_it():
    with pytest.raises(RulesError, match="rules:4:11: cannot read '> 2'"):
        loads("a if x > 1  # first\n\n  # second\n  and y > > 2")


def test_keywords_and_signs_in_quotes_and_comments_are_only_text():
    text = "let 'a = b' := x + 1  # if so\n'if a # b' if 'a = b' > 2 // else\nlet go otherwise"
    assert loads(text).predict({"x": [2, 0]}).tolist() == ["if a # b", "let go"]
    with pytest.raises(RulesError, match="rules:2:1: this is not a rule"):
        loads("a if x > 1\nlet y # = 2")


def test_a_quoted_value_is_never_taken_for_a_feature():
    assert loads("y if x = 'y' and y > 1").features == ("x", "y")


def test_only_a_default_is_said_to_hide_later_rules(recwarn):
    assert loads("elsewhere if true\na if age > 30").size == 2
    assert loads("2 * x otherwise\n0 if age > 30").size == 2
    assert not recwarn


@pytest.mark.parametrize(
    ("outcome", "answer"),
    [
        ("1 + (1.5 / y)", 1.5),
        ("z = y − (1.5 / y)", 2.5),
        ("(y+1.5) / (y-1.5)", 3),
        ("A+ (95%)", "A+"),
        ("class = + (0.9)", "+"),
        ("'B -' (0.9)", "B -"),
        ("max (0.95)", "max"),
        ("2 (n = 12/3)", 2),
        ("$5 - $10", "$5 - $10"),
        ("10 - 20%", "10 - 20%"),
    ],
)
def test_a_last_bracket_is_an_operand_or_a_note(outcome, answer):
    assert loads(f"{outcome} if y > 1").predict({"y": [3]}).tolist() == [answer]


@pytest.mark.parametrize(
    "outcome", ["y - (0.5)", "1 + (1/2)", "1+ (1.5 / y)", "2 (1.5 + y)", "max (1.5, y)"]
)
def test_a_last_bracket_that_could_be_either_is_refused(outcome):
    with pytest.raises(RulesError, match=r"rules:1:15: is .* a label, or is .* a formula"):
        loads(f"if y > 1 then {outcome}")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("a if p > 5%", "10: 5% could mean 5 or 0.05"),
        ("a if p > 5 % and q > 1", "10: 5 % could mean"),
        ("a if 2.5% < p", "6: 2.5% could mean 2.5 or 0.025"),
        ("a if p+5% > 3", "6: 5% could mean"),
        ("a if p over 5%", "13: 5% could mean"),
        ("a if p is 5% or more", "8: 5% could mean"),
        ("a if p between 1 and 5%", "22: 5% could mean"),
        ("a if p in [5%, 10%]", "12: 5% could mean"),
        ("let s = 5% * p\ns otherwise", "9: 5% could mean"),
        ("2 * p + 5% if p > 1", "1: 5% could mean"),
        ("a if p > $5", r"10: expected a number alone, not \$5"),
        ("a if p under 5k", "14: expected a number alone, not 5k"),
        ("a if p > 1/2", "10: expected a number alone"),
        ("a if p > 1'000", "10: expected a number alone"),
        ("a if p > 1,000", "12: expected a feature, not 000"),
        ("a if p > 1,500 kg", "12: a comma separates 500 kg"),
        ("a if p in [1,000, 2,500]", "13: is this comma part of a number"),
        ("2 * p + 1,000 if p > 1", "1: write a formula's numbers without"),
    ],
)
def test_a_number_with_a_unit_is_not_taken_for_a_column(rule, message):
    with pytest.raises(RulesError, match=f"rules:1:{message}"):
        loads(rule)


@pytest.mark.parametrize(
    ("condition", "columns", "features"),
    [
        ("5HT > 2 and p > 2nd", [], ("5HT", "p", "2nd")),
        ("p > '5k'", [], ("p", "5k")),
        ("p > 5k", ["p", "5k"], ("p", "5k")),
        ("income over 50k", ["income_over_50k"], ("income over 50k",)),
        ("p = 5% or p in {5k, 10%}", [], ("p",)),
        ("p in [100,200] and p > 5 % a note", [], ("p",)),
    ],
)
def test_names_and_categories_may_start_with_a_digit(condition, columns, features):
    data = {name: [1] for name in columns} or None
    assert loads(f"a if {condition}", data=data).features == features


def test_words_that_only_mean_the_outcome_are_one_subject():
    rules = loads("if x > 1 then class = Fair\noutput is Green otherwise")
    assert rules.predict({"x": [2, 0]}).tolist() == ["Fair", "Green"]
