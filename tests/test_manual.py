"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import matplotlib as mpl
import pytest
from click.testing import CliRunner

import cladeconf
from cladeconf.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
TURTLES = "caretta,chelonoidis_nigra,emys_orbicularis,phrynops"
ARCHOSAURS = "Gallus,Taeniopygia,alligator,caiman"
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A synopsis is marked as text, and these need what a test does not have.
NOT_RUN = re.compile(r"dask_jobqueue|seaborn")


def run_page(page, tmp_path, monkeypatch):
    """Run a page's examples. Return what each command prints, and the Python names."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = [block for block in BLOCK.findall(page.read_text()) if not NOT_RUN.search(block[1])]
    monkeypatch.chdir(tmp_path)
    mpl.use("agg")
    printed, names = [], {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for program, *arguments in filter(None, (shlex.split(x, True) for x in code.splitlines())):
            if program == "cladeconf":
                run = CliRunner().invoke(main, arguments)
                assert run.exit_code == 0, run.output
                printed.append(" ".join(run.output.split()))
    return printed, names


@pytest.mark.parametrize("page", sorted({*PAGES} - {TUTORIAL}), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)


@pytest.mark.long
def test_the_tutorial_finds_what_it_says(shared, tmp_path, monkeypatch):
    for path in ("data/alignments/turtle.fasta", "data/partitions/turtle.nex"):
        (tmp_path / Path(path).name).symlink_to(shared.resolve() / path)
    (of_models, of_tree, of_all, _), names = run_page(TUTORIAL, tmp_path, monkeypatch)

    def is_near(row, measure, said):
        """The tutorial rounds to the nearest 0.05."""
        return abs(row[measure] - said) < 0.025 + 4 * row[f"{measure}_se"]

    parts = cladeconf.load_result("models").parts
    assert "Joined 29 genes by name. The coverage is 72%" in of_models
    assert sum(bool(re.search(r"\+[GRI]", part.model)) for part in parts) > 29 / 2

    tree = cladeconf.load_result("tree")
    archosaurs, with_turtles = tree[ARCHOSAURS], tree[f"{TURTLES},{ARCHOSAURS}"]
    assert archosaurs.in_tree
    assert is_near(archosaurs, "bp", 0.8)
    assert is_near(archosaurs, "si", 0.55)
    assert with_turtles.bp > 0.95
    assert with_turtles.gcf == pytest.approx(1 / 3, abs=1 / 29)  # One gene.
    assert "Despite full support from the sites, gCF is low" in of_tree

    with_crocodilians = "((((turtles, crocodilians), birds), squamates), others)"
    with_archosaurs = "(((turtles, (crocodilians, birds)), squamates), others)"
    first, second, *rest = cladeconf.load_result("all").ranked_trees
    assert (first.arrangement, second.arrangement) == (with_archosaurs, with_crocodilians)
    assert [row.rejected for row in (first, second, *rest)] == [False] * 2 + [True] * 13
    assert round(second.delta) == 21
    assert abs(second.ash - 0.2) < 0.05 + 4 * second.ash_se
    assert f"under JC the best tree is tree {second.name} {with_crocodilians}" in of_all
    assert re.search(r"Warning: Some genes .* 2 of 29 \(\S+ -(79|80)\.\d, \S+ -4[78]\.\d\)", of_all)
    assert re.search(r"--exclude-genes \S+", of_all)[0] in TUTORIAL.read_text()

    result = names["result"]
    assert (names["best"].arrangement, len(result.confidence_set)) == (with_archosaurs, 1)
    [other] = (row for row in result.trees if row.arrangement == with_crocodilians)
    assert round(other.delta) == 128


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
