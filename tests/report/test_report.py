import hashlib
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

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
        ([kbengine.loads("f(X, Y, low) :- X < Y.\nf(X, Y, high)."), stump("b", 3)], {}, "could not settle everything"),
        ([stump("a", 2, 1.5, 4.5)], {"target": "t", "loss": "mae", "factors": {"size": lambda *_: 0}}, 'data-size="-Infinity"'),
    ],
    ids=["no labels", "regression", "not boxes", "replaced factor"],
)  # fmt: skip
def test_other_kinds_of_study(tmp_path, theories, options, expected):
    data = ROWS | {"t": [1.1, 2.3, 3.2, 4.7, 5.1, 6.9]} if options else ROWS
    kbengine.write_report(theories, data, tmp_path / "report.html", **options)
    assert expected in (tmp_path / "report.html").read_text("utf-8")
