import base64
import hashlib
import html
import os
import re
import shutil
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import kbengine

ROWS = {"X": [1, 2, 3, 4, 5, 6], "Y": [2, 1, 4, 3, 6, 5]}
MARKUP = "</script><script>alert(1)</script><img src=x>"


def stump(name, cut, low="low", high="high"):
    return kbengine.loads(
        f"f(X, Y, {low}) :- X =< {cut}.\nf(X, Y, {high}) :- X > {cut}.", name=name
    )


@contextmanager
def chromium():
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


def test_the_page_in_a_browser(tmp_path):
    low = f"'{MARKUP}'"
    theories = [
        kbengine.loads(f"f(X, Y, {low}) :- X > 9.", name="silent"),
        stump("rough", 1, low),
        stump("rough twin", 1, low),
        kbengine.loads(f"f(X, Y, {low}) :- X =< 3.", name="partial"),
        kbengine.loads(f"f(X, Y, {low}) :- X =< 2.\nf(X, Y, high) :- X > 4.", name="patchy"),
        stump(MARKUP, 3, low),
    ]
    data, path = ROWS | {"class": [MARKUP] * 3 + ["high"] * 3}, tmp_path / "report.html"
    with chromium() as browser, pytest.warns(kbengine.KBEngineWarning):  # noqa: PT031
        kbengine.write_report(theories, data, path, target="class")
        page, problems, requests = browser.new_page(viewport={"width": 375, "height": 700}), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())

        orders = set()
        for wind in [(1, 1, 1), (0, 0, 0), (10, 0.5, 0), (0, 3, 10), (0.3, 7.7, 0.1), (3, 0, 1)]:
            for factor, weight in zip(("Accuracy", "Size", "Coverage"), wind, strict=True):
                page.get_by_role("slider", name=factor).fill(str(weight))
            shown = tuple(page.locator("#ranking tbody th").all_text_contents())
            assert shown == kbengine.rank(theories, data, target="class", wind=wind).order["wind"]
            orders.add(shown)
        assert len(orders) > 2

        for section in ("summary", "disagreement", "rules"):
            assert MARKUP in page.locator(f"#{section}").inner_text()
        assert "silent has no scores" in page.locator("#warnings").inner_text()
        assert page.locator("script").count() == 1
        assert page.evaluate("[...document.images].every(i => i.naturalWidth && i.alt)")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert problems == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def grown(leaves, name, rows, labels):
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(rows, labels)
    return kbengine.loads(kbengine.dumps(kbengine.from_sklearn(tree)), name=name)


@pytest.mark.long
def test_a_large_page_on_a_phone_and_on_paper(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(600, 4)).round(1), columns=["年齢", "b", "c", "d"])
    labels = np.where(rows.sum(axis=1) + random.normal(size=600) > 0, "承認", "却下")
    theories = [
        grown(n, f"a_long_name_for_a_theory_with_{n}_leaves", rows, labels) for n in (40, 9, 3)
    ]
    data, path = rows.assign(y=labels, model=labels), tmp_path / "report.html"
    report = kbengine.write_report(
        theories, data, path, target="y", predictions="model", properties=["ignores(d)"]
    )
    wrong = pd.Series(theories[0].predict(rows) != labels).groupby(theories[0].fires(rows)).sum()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 700})
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for text in ("The model sides with", "This slice does not explain", "refuted", "Recall"):
            assert text in page.inner_text("main") + "".join(pictures(page)), text
        for svg, width in zip(
            pictures(page), page.evaluate("[...document.images].map(i => i.width)"), strict=True
        ):
            points = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
            assert (
                min(map(float, re.findall(r"font(?:-size)?:[^;]*?([\d.]+)px", svg)))
                * width
                / points
                > 11
            )
        assert "承認</text>" in pictures(page)[-1]

        scores = page.get_by_role("region", name="Scores")
        scores.evaluate("e => e.scrollLeft = 999")
        assert scores.locator("tbody th").first.bounding_box()["x"] >= 0

        rules = page.get_by_role("region", name=f"The rules of {theories[0].name}")
        shown = rules.locator("tbody tr:visible")
        assert (shown.count(), "Showing 12 of 40." in page.inner_text("#rules")) == (12, True)
        rules.get_by_role("button", name="Wrong", exact=True).click()
        assert shown.first.locator("td").nth(3).inner_text() == str(wrong.max())
        shown.first.get_by_text("Wrong rows").click()
        row = int(shown.first.locator("b").first.inner_text().split()[1]) - 1
        assert theories[0].predict(rows)[row] != labels[row]
        page.get_by_role("searchbox", name=f"The rules of {theories[0].name}").fill("承認")
        assert shown.count() == min(12, sum(rule.outcome == "承認" for rule in theories[0].rules))

        page.set_viewport_size({"width": 718, "height": 1000})  # A4, less its margins
        page.emulate_media(media="print")
        assert page.evaluate(
            "[...document.querySelectorAll('table')].every(t => t.offsetWidth <= 718)"
        )
    assert report.to_dict()["verifications"][0]["holds"] is False


def pictures(page):
    sources = page.evaluate("[...document.images].map(i => i.currentSrc)")
    return [base64.b64decode(source.partition(",")[2]).decode() for source in sources]


def test_a_copy_is_tied_and_its_other_rows_are_accounted_for(wbc, tmp_path):
    theories = [kbengine.load(wbc / "duch.pl", name="copy"), wbc / "duch.pl"]
    text = str(
        kbengine.write_report(theories, wbc / "data.csv", tmp_path / "r.html", target="class")
    )
    assert "copy and duch are tied for first" in text
    assert (
        "differ on 0 of 699 rows. They give the same answer on 685, and neither answers 14" in text
    )


@pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")
@pytest.mark.parametrize("gap", [0.5, 190.5])
def test_quantities_are_compared_by_distance(tmp_path, gap):
    theories = [kbengine.loads(f"f(X, Y) :- Y is 2 * X + {n}.", name=f"plus {n}") for n in (gap, 0)]
    data = {"X": [1, 2, 3], "price": [2.25, 4.25, 6.25]}
    text = str(kbengine.write_report(theories, data, tmp_path / "r.html", target="price"))
    assert (
        f"in the units of price. The mean difference is {gap:.3f}, and the largest {gap:.3f}"
        in text
    )
    assert "and 0.250 for plus 0" in text
    assert "Agreement" not in (tmp_path / "r.html").read_text()


def test_the_command_records_what_it_was_given(cli, wbc, tmp_path):
    files, path = [wbc / "duch.pl", wbc / "data.csv"], tmp_path / "report.html"
    run = cli("report", files[0], "--data", files[1], "--wind", "high,1,0", "-o", path, "--json")
    hashes = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    assert [each["sha256"] for each in run.json["inputs"]] == hashes
    assert run.err.count("took the column class") == 1
    page = path.read_text("utf-8")
    for text in (*hashes, "wind=high,1,0", run.json["version"], "took the column class"):
        assert text in page


def test_the_command_needs_a_file_to_write(cli, wbc):
    run = cli("report", wbc / "duch.pl", "--data", wbc / "data.csv")
    assert run.status == 2
    assert "-o report.html" in run.err


@pytest.mark.parametrize(
    ("theories", "options", "expected"),
    [
        ([stump("a", 2), stump("b", 3)], {}, "With no labels, nothing is scored."),
        ([stump("a", 2, 1.5, 4.5), kbengine.loads("f(X, Y, Z) :- Z is X + 0.5.")], {"target": "t", "loss": "mae", "folds": 2, "tolerance": 1}, "MAE"),
        ([kbengine.loads("f(X, Y, low) :- sin(X) < Y.\nf(X, Y, high)."), stump("b", 3)], {}, "check is incomplete"),
        ([kbengine.loads("a if X < 3\nb if X >= 3\nc otherwise")], {}, "The check found rules that fire only on a missing value"),
        ([stump("a", 2, 1.5, 4.5)], {"target": "t", "loss": "mae", "factors": {"size": lambda *_: 0}}, 'data-size="-Infinity"'),
    ],
    ids=["no labels", "regression", "not boxes", "only missing", "replaced factor"],
)  # fmt: skip
@pytest.mark.sampled(3)
def test_other_kinds_of_study(tmp_path, theories, options, expected, budget):
    budget(points_in_prolog=4000)
    data = ROWS | {"t": [1.1, 2.3, 3.2, 4.7, 5.1, 6.9]} if options else ROWS
    kbengine.write_report(theories, data, tmp_path / "report.html", **options)
    assert expected in (tmp_path / "report.html").read_text("utf-8")


def text_of(path):
    """The page's words, with single spaces."""
    body = re.sub(r"<(script|style)>.*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


@pytest.fixture
def no_pictures(monkeypatch):
    """They take most of a report's time."""
    monkeypatch.setattr("kbengine.report.page.pictures._svg", lambda *_: "data:,")


@pytest.mark.usefixtures("no_pictures")
def test_scores_helpers_and_properties_are_spelt_out(tmp_path, budget):
    budget(points_in_prolog=200)
    score = "let Score = (2 if x > 3) + (1 if y > 3)\nhigh if Score >= 2\nlow otherwise"
    odd = "f(X, _, high) :- odd(X).\nf(_, Y, low) :- Y =< 9.\nodd(X) :- sin(X) < 0."
    theories = [kbengine.loads(score, name="score"), kbengine.loads(odd, name="odd")]
    (stated := tmp_path / "wanted.pl").write_text("falls(x, [low, high]).\n")
    report = kbengine.write_report(theories, ROWS, path := tmp_path / "r.html", properties=stated)
    text, [one, other] = text_of(path), report.verifications[0].properties[0].witnesses
    for expected in (
        "Score = (2 if X > 3) + (1 if Y > 3)",
        "low if Y <= 9",
        "call these clauses. odd(X) :-",
        "Refuted for score, odd: Raising only X must never raise the answer",
        f"X {one['X']} {other['X']} Y {one['Y']} {one['Y']} Answer low high",
        "the decision predicate is f/3, and the outcome is its last argument.",
        f"the properties. SHA-256: {hashlib.sha256(stated.read_bytes()).hexdigest()}",
    ):
        assert expected in text
    assert re.findall("<mark>(.*?)<", path.read_text())[:2] == [str(one["X"]), str(other["X"])]


@pytest.mark.usefixtures("no_pictures")
def test_the_summary_names_the_most_accurate_and_the_nearest(tmp_path):
    data = {"X": [*range(100)], "Y": [0] * 100, "class": ["low"] * 50 + ["high"] * 50}
    data |= {"twin": ["low"] * 10 + ["high"] * 90, "exact": data["class"]}
    models = [stump("a", 9), "column:twin", stump("b", 45), "column:exact", stump("c", 47)]
    text = str(kbengine.write_report(models, data, tmp_path / "r.html", target="class"))
    for expected in (
        "c answers 100% of the rows with 2 rules, and is right on 98% of those.",
        "exact answers 100% of the rows, and is right on 100% of those.",
        "exact is the most accurate.",
        "c ranks first by WInd, a score that weighs mistakes, size and unanswered rows.",
        "Nearest to the reference, c: b, differing on 2 of 100 rows (tied with exact).",
        "Farthest from the reference, c: a, differing on 38 of 100 rows (tied with twin).",
        "The nearest of all 10 pairs: a and twin, differing on 0 of 100 rows.",
    ):
        assert expected in text


@pytest.mark.usefixtures("no_pictures")
def test_risk_costs_and_groups_are_those_of_score(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"X": random.integers(0, 10, 200), "Y": random.integers(0, 2, 200)})
    labels = np.where(rows["X"] + random.normal(0, 3, 200) > 7, "high", "low")
    bands = kbengine.loads("red if X > 7\namber if X > 3\ngreen otherwise", name="bands")
    models = [bands, stump("cut", 5), LogisticRegression().fit(rows, labels)]
    data = rows.assign(died=labels, sex=np.where(rows["Y"], "F", "M"))
    options = {"target": "died", "positive": "high", "by": "sex", "cost": {"high": 4}}
    report = kbengine.write_report(
        models, data, path := tmp_path / "r.html", threshold=0.3, **options
    )
    assert report.ranking == kbengine.rank(models, data, threshold=0.3, **options)
    text, red, women = text_of(path), data[data["X"] > 7], data[data["sex"] == "F"]
    said = np.where(data["X"] > 5, "high", "low")
    spent = np.where(labels == "high", 4, 1)[said != labels].sum()
    for expected in (
        f"red {len(red)} {(red['died'] == 'high').sum()} {(red['died'] == 'high').mean():.3f}",
        f"F {len(women)} {(said == labels)[women.index].mean():.3f}",
        f"{spent} for cut",
        "One costs 4 if the label is high, and otherwise 1.",
        "The ROC curve.",
        "Calibration. On the diagonal",
        "LogisticRegression is not compared row by row with bands",
        "threshold=0.3",
    ):
        assert expected in text
    assert [each.first for each in report.diffs] == ["cut"]


@pytest.mark.usefixtures("no_pictures")
def test_a_printed_cut_off_flags_the_rows_that_are_printed(tmp_path):
    random = np.random.default_rng(0)
    chance = 0.3 + random.random(400) / 1000
    rows = pd.DataFrame({"X": chance, "Y": 0, "p": chance, "ill": random.random(400) < 0.4})
    options = {"target": "ill", "positive": "true", "cost": {"true": 2}}
    theory = stump("flag", 0.3005, "false", "true")
    report = kbengine.write_report([theory, "column:p"], rows, tmp_path / "r.html", **options)
    cut_offs = report.ranking.knowledge_bases[1].cut_offs
    assert [(chance >= float(c.start())).sum() for c in cut_offs] == [c.flagged for c in cut_offs]
    assert all(each.start() in text_of(tmp_path / "r.html") for each in cut_offs)
    assert len(cut_offs) >= 10


@pytest.mark.usefixtures("no_pictures")
def test_the_summary_counts_every_test_between_groups(tmp_path):
    x = np.tile([1, 2, 3, 6, 1, 2, 5, 6], 50)
    site = np.tile([*"aaaabbbb"], 50)
    rows = pd.DataFrame({"X": x, "Y": 0, "site": site, "c": np.where(x > 2, "high", "low")})
    theories = [stump("one", 2), stump("two", 4)]
    report = kbengine.write_report(theories, rows, tmp_path / "r.html", target="c", by="site")
    results = *report.ranking.knowledge_bases, *report.diffs
    tests = [test for each in results for test in each.group_tests if test.p_value is not None]
    [said] = [each for each in report.summary() if "tested" in each]
    assert f"of the {len(tests)} figures tested" in said
    assert "the share of rows that differ between one and two" in said


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")
def test_prices_are_written_out(tmp_path):
    theories = [stump("a", 2, 595984.0, 1059760.5), stump("b", 3, 600000, 21000000)]
    data = ROWS | {"price": [5e5 * x + 0.25 for x in ROWS["X"]]}
    kbengine.write_report(theories, data, path := tmp_path / "r.html", target="price")
    text = text_of(path)
    assert all(f": {price} " in text for price in ("595,984", "1,059,760.50", "21,000,000"))
    assert not re.search(r"\de\+\d", text)


@pytest.mark.long
@pytest.mark.usefixtures("no_pictures")
def test_many_rules_are_searched_and_printed(tmp_path):
    lines = [f"{'ab'[n % 2]} if x3 > {200 - n}" for n in range(200)]
    theories = [
        kbengine.loads("\n".join(lines), name="guideline_v2"),
        kbengine.loads("b if x3 > 0"),
    ]
    data = {"x3": [*range(2, 202), *[201] * 26], "y": ["b", "a"] * 100 + ["b"] * 26}
    kbengine.write_report(theories, data, path := tmp_path / "r.html", target="y", limit=30)
    with chromium() as browser:
        page = browser.new_page()
        page.goto(path.as_uri())

        def search(table, text):
            page.get_by_role("searchbox", name=table).fill(text)
            return page.get_by_role("region", name=table).locator("tbody tr:visible")

        assert search("The rules on which", "rule 11").first.inner_text().startswith("rule\xa011")
        worst = search("The rules of guideline_v2", "x3>200")
        assert (worst.count(), worst.locator("details b").count()) == (1, 26)
        assert search("The rules of guideline_v2", "Rule 57").inner_text().startswith("57")
        shown = search("The rules of guideline_v2", "nowhere")
        assert shown.count() == 0
        page.emulate_media(media="print")
        assert shown.count() == 200


TEXTS = """() => [...document.querySelectorAll("text")].map(text => {
    const {left, right, top, bottom} = text.getBoundingClientRect();
    return {words: text.textContent, left, right, top, bottom};
})"""
SPLIT_WORDS = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
    while (texts.nextNode()) {
        if (texts.currentNode.parentElement.closest(".hash, script")) continue;
        for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) split.push(word[0]);
        }
    }
    return split;
}"""


@pytest.mark.long
def test_no_text_is_clipped_or_overprinted(tmp_path):
    ills = [f"Chronic obstructive pulmonary disease, stage {n}" for n in range(4)]
    wards = ["Emergency department resuscitation bay", "General practitioner referral letter"]
    plans = ["Refer urgently to the specialist team", "Manage in the community with follow-up"]
    cases = [(i, w, age) for i in ills for w in wards for age in (40, 80)]
    data = pd.DataFrame(cases, columns=["diagnosis", "referral_source_of_the_patient", "age"])
    data["plan"] = [plans[n % 3 > 0] for n in range(len(data))]
    tests = [
        f"diagnosis = '{ills[0]}'",
        f"referral_source_of_the_patient = '{wards[0]}' and age > 50",
    ]
    theories = [
        kbengine.loads(f"'{plans[0]}' if {test}\n'{plans[1]}' otherwise", name=name)
        for test, name in zip(tests, ["regional_guideline_second_edition", "national"], strict=True)
    ]
    options = {"target": "plan", "positive": plans[0], "properties": ["ignores(diagnosis)"]}
    kbengine.write_report(theories, data, path := tmp_path / "r.html", **options)
    with chromium() as browser:
        page, canvas = browser.new_page(), browser.new_page()
        for width, media in ((390, "screen"), (1200, "screen"), (718, "print")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(media=media)
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(SPLIT_WORDS) == []
            for svg in pictures(page) if media == "screen" else ():
                canvas.set_content(svg[svg.index("<svg") :])
                frame, texts = canvas.locator("svg").bounding_box(), canvas.evaluate(TEXTS)
                assert frame["width"] < 1.1 * width
                for text in texts:
                    assert (
                        frame["x"] <= text["left"] <= text["right"] <= frame["x"] + frame["width"]
                    )
                    assert (
                        frame["y"] <= text["top"] <= text["bottom"] <= frame["y"] + frame["height"]
                    )
                for a, b in combinations(texts, 2):
                    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
                    down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
                    assert min(across, down) < 4, (a["words"], b["words"])  # a line's own padding
