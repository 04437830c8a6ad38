"""report.html as a reader uses it: a test of 15 trees, a large tree, clusters and a batch."""

import base64
import re
import shutil
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest

import cladeconf
from cladeconf.formats.trees import read_trees
from cladeconf.present.names import shorten, visible
from tests.present.browser import Browser
from tests.present.conftest import EXAMPLES
from tests.present.test_terminal import random_newick
from tests.truth.reading import nodes

GROUPS = {
    "birds": ["Bird"],
    "crocodiles": ["Crocodile"],
    "turtles": ["Turtle"],
    "lizards": ["Lizard"],
    "others": ["Fish", "Frog", "Mouse"],
}
KINDS = ("arranged", "large", "lung", "batch")
WARNING = "These sequences lie on saturated branches: Frog. Check them."
HELPERS = """
window.box = (e) => e.getBoundingClientRect();
window.inView = (e) => {
    const r = box(e), at = document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2);
    return !!at && (e.contains(at) || at.contains(e) && !!at.closest('svg'));
};
window.texts = (selector) => findAll(selector).map((e) => e.textContent);
window.under = (shade) => {
    const boxes = findAll(`#explorer rect.${shade}`).map(box);
    const covers = (r, t) => r.top < t.y + t.height / 2 && t.y + t.height / 2 < r.bottom;
    return findAll('#explorer [data-node] text:not([font-size])')
        .filter((t) => boxes.some((r) => covers(r, box(t))));
};
window.tip = (name) => findAll('#explorer [data-node]')
    .find((group) => find('text', group)?.textContent === name).dataset.node;
"""
SMALLEST_TEXT = """{
    const sizes = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const e = walker.currentNode.parentElement;
        if (!walker.currentNode.data.trim() || !box(e).width) continue;
        const m = e.getScreenCTM?.();
        sizes.push(parseFloat(getComputedStyle(e).fontSize) * (m ? Math.hypot(m.a, m.b) : 1));
    }
    sizes.reduce((a, b) => Math.min(a, b))
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def genes(tmp_path_factory):
    path = tmp_path_factory.mktemp("parts") / "genes.part"
    path.write_text("".join(f"DNA, gene{k} = {200 * k + 1}-{200 * k + 200}\n" for k in range(4)))
    return path


@pytest.fixture(scope="module")
def arranged(genes):
    options = {"groups": GROUPS, "partitions": genes, "model": "HKY{2.5}+G4", "outgroup": "Fish"}
    result = cladeconf.topology_test(
        EXAMPLES / "simulated.fasta", replicates=500, seed=1, **options
    )
    return replace(result, notes=["A lesser note.", WARNING])


@pytest.fixture(scope="module")
def large():
    names = [f"Seq{number}" for number in range(1288)]
    tree = random_newick(names, 1)
    return cladeconf.consensus([tree, tree, random_newick(names, 2)], onto=tree)


@pytest.fixture(scope="module")
def lung(request):
    return cladeconf.cluster_support(
        request.getfixturevalue("shared") / "data/tables/lung.csv", replicates=200, seed=1
    )


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    records = [r.split() for r in (EXAMPLES / "simulated.fasta").read_text().split(">")[1:]]
    for k in range(3):
        parts = (f">{name}\n{''.join(lines)[250 * k :][:250]}\n" for name, *lines in records)
        (folder / f"gene{k}.fasta").write_text("".join(parts))
    (folder / "broken.fasta").write_text(">Fish\nACGT\n>Frog\nAC\n")
    return cladeconf.batch("test", folder, groups=GROUPS, model="JC", replicates=200, seed=1)


@pytest.fixture(scope="module")
def page_of(request, tmp_path_factory):
    @cache
    def written(name):
        path = tmp_path_factory.mktemp(name) / "report.html"
        path.write_text(request.getfixturevalue(name).to_html(), encoding="utf-8")
        return path

    return written


@pytest.fixture
def show(browser, page_of):
    """Opens a fixture's report, and afterwards checks that it was silent and fetched nothing."""

    def opened(name, width=1400, height=900, **media):
        browser.resize(width, height)
        browser.emulate(**media)
        browser.open(page_of(name))
        browser.evaluate(HELPERS + "0")
        return browser

    yield opened
    noise = ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")
    assert browser.heard(*noise, "Page.javascriptDialogOpening") == []
    requested = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    assert len([url for url in requested if not url.startswith(("data:", "blob:"))]) <= 1


def highlighted(page):
    return set(page.evaluate("under('highlight').map((t) => t.textContent)"))


def chosen(page, result):
    assert page.evaluate("inView(find('.chosen td'))")
    return result.hypothesis_rows[page.evaluate("+find('.chosen').dataset.place")]


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_the_first_screen_has_the_answer_the_warning_and_the_kept_trees(
    show, arranged, width, height
):
    page = show("arranged", width, height)
    assert page.evaluate("['.reading', '.warning', '.card svg'].every((s) => inView(find(s)))")
    assert page.evaluate("find('.warning').textContent") == f"Warning: {WARNING}"
    kept = [f"Tree {row.name}" for row in arranged.ranked_trees if not row.rejected]
    assert page.evaluate("texts('.card svg > text:first-of-type')") == kept
    assert sorted(page.evaluate("texts('.card:first-child [data-node] text')")) == sorted(GROUPS)


def test_every_tree_can_be_seen_with_what_the_best_lacks(show, arranged, tmp_path):
    page, best = show("arranged"), nodes(arranged.tree)
    everyone = frozenset(read_trees(arranged.tree)[0].taxa)

    def splits(clades):
        sides = (everyone - clade if "Fish" in clade else clade for clade in clades)
        return {side for side in sides if 1 < len(side) < len(everyone) - 1}

    for place, row in enumerate(arranged.trees):
        page.click(f"tr[data-place='{place}'] button")
        assert page.evaluate("find('#explorer svg > text').textContent").split()[1] == row.name
        marked = page.evaluate(
            "findAll('#explorer .disputed').map((branch) => explorer.tree"
            ".taxaBelow(+branch.parentNode.dataset.node).map((taxon) => data.taxa.names[taxon]))"
        )
        assert splits(map(frozenset, marked)) == splits(nodes(row.topology)) - splits(best)
    saved = page.download("#explorer [data-save=nwk]", tmp_path).read_text()
    assert splits(nodes(saved)) == splits(nodes(row.topology))


def test_a_heading_sorts_and_withheld_values_go_last(show, topology):
    page, table = show("topology"), "table[data-name=clades]"
    values = [row.au for row in topology.hypothesis_rows]
    known = sorted(row.au for row in topology.clades if row.au is not None)
    withheld = [None] * (len(topology.clades) - len(known))
    assert withheld
    page.click(f"{table} tbody tr")
    for expected in known, known[::-1]:
        page.click(f"{table} th[title^=approximately]")
        places = page.evaluate(f"findAll('{table} [data-place]').map(row => +row.dataset.place)")
        assert [values[place] for place in places] == expected + withheld
    assert page.evaluate("findAll('.chosen + .details .scaling').length") == 1
    page.click("table[data-name=genes] th")
    page.click("table[data-name=genes] th")
    assert page.evaluate("find('[data-name=genes] td').textContent") == "c"


@pytest.mark.parametrize("name", ["awkward", "support", "topology"])
def test_a_row_highlights_its_names_and_no_others(request, show, name):
    result, page = request.getfixturevalue(name), show(name)
    for row in result.clades:
        page.click(f"tr[data-place='{result.hypothesis_rows.index(row)}'] button")
        assert highlighted(page) == set(map(shorten, row.members))
        assert visible(row.members[0]) in page.evaluate("find('.details').textContent")
    page.click("tr.chosen button")
    assert page.evaluate("findAll('.highlight, .details').length") == 0


def test_a_tip_or_a_branch_selects_its_row(show, lung):
    page = show("lung")
    for name in lung.names[::12]:
        page.click(f"#explorer [data-node='{page.evaluate(f'tip({name!r})')}'] text")
        holders = [row for row in lung.clades if name in row.members]
        assert chosen(page, lung) is min(holders, key=lambda row: len(row.members))
    page.click("#explorer [data-node='1'] text")
    assert set(chosen(page, lung).members) == highlighted(page)


def test_a_large_tree_opens_on_the_side_that_a_row_names(show, large):
    page = show("large")
    assert page.evaluate("findAll('#explorer [data-node] text:not([font-size])').length") == 100
    for size in 2, 30, max(len(row.members) for row in large.clades):
        place, row = next((k, r) for k, r in enumerate(large.clades) if len(r.members) >= size)
        page.click(f"tr[data-place='{place}'] button")
        shown = [
            re.match(r"(\S+)(?: and (\d+) more)?", text).groups("0") for text in highlighted(page)
        ]
        assert {name for name, _ in shown} <= set(row.members)
        assert sum(1 + int(more) for _, more in shown) == len(row.members)
        assert page.evaluate("inView(under('highlight')[0])")
    page.click("#expand")
    assert page.evaluate("findAll('#explorer [data-node] text:not([font-size])').length") == 1288
    page.click("#collapse")
    page.click("#explorer path.handle")
    assert 40 < page.evaluate("findAll('#explorer [data-node] text:not([font-size])').length") < 90


def test_the_search_finds_a_taxon_inside_a_wedge_and_the_rows_that_hold_it(show, large):
    page = show("large")
    page.type("#search", "seq1287")
    assert page.evaluate("under('found').map((t) => [t.textContent, inView(t)])") == [
        ["Seq1287", True]
    ]
    left = page.evaluate(
        "findAll('[data-place]').filter(r => box(r).height).map(r => +r.dataset.place)"
    )
    assert set(left) == {k for k, row in enumerate(large.clades) if "Seq1287" in row.members}
    page.type("#search", "yeti")
    assert page.evaluate("find('#found').textContent") == "Nothing found"


@pytest.mark.parametrize(
    ("name", "words", "label"),
    [
        ("batch", "GENE2", "gene2"),
        ("arranged", "gene3", "gene3"),
        ("arranged", "birds + croc", None),
    ],
)
def test_the_search_finds_a_gene_or_a_clade(show, name, words, label):
    page = show(name)
    page.type("#search", words)
    seen = page.evaluate("findAll('td:first-child').filter(inView).map((e) => e.textContent)")
    assert label in seen if label else any(words in text for text in seen)


@pytest.mark.parametrize("name", KINDS)
def test_each_figure_can_be_taken_away(show, name, tmp_path):
    page = show(name)
    assert page.evaluate("findAll('figure').every((f) => findAll('[data-save]', f).length > 1)")
    for figure in "#explorer", "section:has(.paper)":
        if not page.evaluate(f"!!find('{figure}')"):
            continue
        svg = ElementTree.parse(page.download(f"{figure} [data-save=svg]", tmp_path))
        words = " ".join(svg.getroot().itertext())
        assert all(
            text in words for text in page.evaluate(f"texts('{figure} svg text').slice(0, 3)")
        )
        assert "table" not in words
        assert page.download(f"{figure} [data-save=png]", tmp_path).read_bytes()[:4] == b"\x89PNG"


def test_the_methods_are_copied_with_their_papers_and_without_parameters(show):
    page = show("arranged")
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copiedText = text }; 0")
    page.click("#copy")
    paragraph, papers = page.evaluate("copiedText").split("\n\n")
    assert "+G4 model (Hasegawa et al. 1985; Yang 1994)" in paragraph
    assert "{" not in paragraph
    assert "Hasegawa M, Kishino H, Yano T (1985)" in papers


def test_picked_clusters_have_one_number_everywhere(show, lung):
    page, labels = show("lung"), lung.labels()
    members = {
        n: {name for name in labels if labels[name] == n} for n in set(labels.values()) - {0}
    }
    listed = [
        re.match(r"Cluster (\d+) .*?: (.*)", text) for text in page.evaluate("texts('.listing li')")
    ]
    assert {int(item[1]): set(item[2].split(", ")) for item in listed} == members
    rows = page.evaluate(
        "findAll('[data-place]').map((r) => [r.cells[0].textContent, +r.dataset.place])"
    )
    numbered = ((re.match(r"cluster (\d+):", label), place) for label, place in rows)
    assert {int(n[1]): set(lung.clades[place].members) for n, place in numbered if n} == members
    drawn = page.evaluate(
        "findAll('rect.picked').map((r) => [+r.nextSibling.textContent, under('picked')"
        ".filter((t) => box(r).top < box(t).y + 6 && box(t).y + 6 < box(r).bottom)"
        ".map((t) => t.textContent)])"
    )
    assert {number: set(names) for number, names in drawn} == members


def test_a_batch_has_its_hypotheses_its_genes_and_its_errors(show, batch):
    page = show("batch")
    assert page.evaluate("find('#which').length") == 15
    assert "1 of 4 genes failed" in page.evaluate("find('.warning').textContent")
    assert page.evaluate("texts('[data-name=errors] td')") == ["broken", batch.failed[0].error]
    numbers = {row.hypothesis: str(n) for n, row in enumerate(batch.summary, start=1)}
    preferred = {row.gene: numbers[row.hypothesis] for row in batch.genes if row.preferred}
    rows = page.evaluate("findAll('[data-name=genes] tbody tr').map((r) => r.innerText)")
    assert {gene: own for gene, own, *_ in map(str.split, rows) if own != "none"} == preferred
    page.click("[data-name=genes] tbody button")
    assert page.evaluate("findAll('.details tr').length") == 16
    assert "Arcila" in page.evaluate("find('#methods').textContent")


@pytest.mark.parametrize("name", KINDS)
def test_on_a_phone_all_text_is_legible_and_the_verdict_is_in_view(show, name):
    page = show(name, 390, 844)
    page.click("tbody button")
    assert page.evaluate(SMALLEST_TEXT) >= 10
    assert page.evaluate("[document.documentElement.scrollWidth, visualViewport.scale]") == [390, 1]
    assert page.evaluate("box(find('.chosen').cells[1]).right") <= 390


@pytest.mark.parametrize("name", KINDS)
def test_in_print_nothing_is_cut_off(show, name):
    page = show(name, 688, 1000, media="print", scheme="dark")  # A4, less its margins.
    assert page.evaluate("findAll('th, td, svg, li, h2').every((e) => box(e).right <= 688.5)")
    assert page.evaluate(
        "findAll('.table, .drawing').every((e) => e.scrollHeight <= e.clientHeight + 1)"
    )
    assert page.evaluate("findAll('h2, th, .footnotes li').every((e) => box(e).height > 0)")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    if name != "large":
        assert base64.b64decode(page.call("Page.printToPDF")["data"]).startswith(b"%PDF")


@pytest.mark.parametrize("name", KINDS)
def test_the_contents_lead_somewhere_and_the_page_follows_the_dark_setting(show, name):
    page = show(name, scheme="dark")
    assert page.evaluate("findAll('nav a').map((a) => !!find(a.hash))") == [True] * page.evaluate(
        "findAll('h2').length + 1"
    )
    colours = page.evaluate(
        "['color', 'backgroundColor'].map((c) => getComputedStyle(document.body)[c])"
    )
    ink, paper = (np.mean(list(map(int, re.findall(r"\d+", colour)))) for colour in colours)
    assert paper < 64 < 192 < ink


def test_the_keyboard_reaches_the_tree_and_the_rows(show, support):
    page = show("support")
    for _ in range(40):
        page.press("Tab")
        if page.evaluate("document.activeElement.matches('#explorer .drawing')"):
            break
    for key in *["ArrowDown"] * 4, "Enter":
        page.press(key)
    assert set(chosen(page, support).members) == highlighted(page)
    page.press("ArrowLeft")
    assert page.evaluate("findAll('#explorer path.handle').length") == 1
    page.press("ArrowRight")
    assert page.evaluate("findAll('#explorer path.handle').length") == 0
    page.evaluate("find('[data-place]:not(.chosen) button').focus()")
    page.press("Enter")
    assert page.evaluate("find('.chosen').contains(document.activeElement)")
