import doctest
import re

import pytest
from manual import PAGES, ROOT, scratch_clone, with_real_outputs


def pages_with(text):
    chosen = [page for page in PAGES if text in page.read_text("utf-8")]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


@pages_with("```console")
def test_commands_print_what_the_page_shows(page):
    text = page.read_text("utf-8")
    assert with_real_outputs(text) == text


@pages_with("```pycon")
def test_python_gives_what_the_page_shows(page):
    blocks = re.findall(r"^```pycon\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page.name, None, 0)
    with scratch_clone():
        assert not doctest.DocTestRunner().run(examples).failed


@pages_with("](")
def test_links_lead_somewhere(page):
    def prose(path):
        return re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8"))

    def leads(name, anchor):
        if not (target := page.parent / name if name else page).exists() or not anchor:
            return target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", prose(target))
        return anchor in (re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    assert [link for link in links if not leads(*link)] == []
