"""report.html as a reader uses it."""

import shutil

import pytest

import cladeconf
from cladeconf.present.names import shorten, visible
from tests.present.browser import Browser

HIGHLIGHTED = """{
    const boxes = [...document.querySelectorAll('.highlight rect')]
        .map(r => r.getBoundingClientRect());
    const covers = (r, t) => r.top < t.y + t.height / 2 && t.y + t.height / 2 < r.bottom
        && r.left < t.x + t.width / 2 && t.x + t.width / 2 < r.right;
    [...document.querySelectorAll('figure.trees text')]
        .filter(t => boxes.some(r => covers(r, t.getBoundingClientRect()))).map(t => t.textContent)
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report, and afterwards checks that it was silent."""
    page = tmp_path / "report.html"

    def opened(result):
        page.write_text(result.to_html(), encoding="utf-8")
        browser.open(page)
        return browser

    yield opened
    assert browser.evaluate("document.scripts.length") == 2
    noise = ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")
    assert browser.heard(*noise, "Page.javascriptDialogOpening") == []
    requested = {event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")}
    assert requested - {"data:,"} == {page.as_uri()}


def test_a_heading_sorts_and_withheld_values_go_last(show, topology):
    page, table = show(topology), "table[data-name=clades]"
    values = [row.au for row in topology.hypothesis_rows]
    known = sorted(row.au for row in topology.clades if row.au is not None)
    withheld = [None] * (len(topology.clades) - len(known))
    assert withheld
    page.click(f"{table} tbody tr")
    for expected in known, known[::-1]:
        page.click(f"{table} th[title^=approximately]")
        rows = f"[...document.querySelectorAll('{table} [data-place]')]"
        places = page.evaluate(f"{rows}.map(row => +row.dataset.place)")
        assert [values[place] for place in places] == expected + withheld
    assert page.evaluate("document.querySelectorAll('.chosen + .details .scaling').length") == 1
    page.click("table[data-name=genes] th")
    page.click("table[data-name=genes] th")
    assert page.evaluate("document.querySelector('[data-name=genes] td').textContent") == "c"


@pytest.mark.parametrize("name", ["awkward", "support"])
def test_choosing_a_clade_highlights_its_names_and_no_others(request, show, name):
    result = request.getfixturevalue(name)
    page, names = show(result), set(map(shorten, result.plot().trees[0].diagram.tree.taxa))
    for place, row in enumerate(result.clades):
        page.click(f"tr[data-place='{place}']")
        assert names.intersection(page.evaluate(HIGHLIGHTED)) == set(map(shorten, row.members))
        details = page.evaluate("document.querySelector('.details').textContent")
        assert visible(row.members[0]) in details
    page.click("tr.chosen")
    assert page.evaluate("document.querySelectorAll('.highlight, .details').length") == 0


def test_a_tall_tree_scrolls_to_the_chosen_clade(show):
    tree = "(" + ",".join(f"(a{i},b{i})" for i in range(60)) + ");"
    result = cladeconf.consensus([tree] * 2)
    page = show(result)
    page.click(f"tr[data-place='{result.clades.index(result['a59,b59'])}']")
    frame, box = page.evaluate(
        "['figure.trees', '.highlight'].map(s => document.querySelector(s)"
        ".getBoundingClientRect().toJSON())"
    )
    assert frame["top"] <= box["top"] < box["bottom"] <= frame["bottom"]
