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


def test_the_tutorial_finds_what_it_says(shared, tmp_path, monkeypatch):
    for path in ("data/alignments/turtle.fasta", "data/partitions/turtle.nex"):
        (tmp_path / Path(path).name).symlink_to(shared.resolve() / path)
    (_, by_sites, by_genes), names = run_page(TUTORIAL, tmp_path, monkeypatch)

    def is_near(row, measure, said):
        """The tutorial rounds to the nearest 0.05."""
        return abs(row[measure] - said) < 0.025 + 4 * row[f"{measure}_se"]

    tree = cladeconf.load_result("turtle-tree")
    sisters = tree[f"{TURTLES},alligator,caiman"]
    assert sisters.in_tree
    assert is_near(sisters, "bp", 0.8)
    assert is_near(sisters, "si", 0.65)
    assert tree[f"{TURTLES},alligator,caiman,Gallus,Taeniopygia"].si > 0.95
    assert "emys_orbicularis:" in Path("turtle-tree/tree.nwk").read_text()

    with_crocodilians = "((((turtles, crocodilians), birds), squamates), others)"
    with_archosaurs = "(((turtles, (crocodilians, birds)), squamates), others)"
    first, second, *rest = sorted(
        cladeconf.load_result("sites").trees, key=lambda row: (row.rejected, row.delta)
    )
    assert (first.arrangement, second.arrangement) == (with_crocodilians, with_archosaurs)
    assert [row.rejected for row in (first, second, *rest)] == [False] * 2 + [True] * 13
    assert round(second.delta) == 27
    assert is_near(second, "au", 0.2)
    assert is_near(second, "ash", 0.2)
    assert f"The best is tree {first.name}, {with_crocodilians}," in by_sites
    assert "13 of 15 trees are rejected" in by_sites

    first, second, *_ = sorted(cladeconf.load_result("genes").trees, key=lambda row: row.delta)
    assert (first.arrangement, second.arrangement) == (with_archosaurs, with_crocodilians)
    assert is_near(first, "au", 0.5)
    assert is_near(second, "au", 0.5)
    assert re.search(
        rf"2 of 29 \(\S+ -86\.\d, \S+ -50\.\d\) strongly prefer tree {second.name}", by_genes
    )

    assert names["result"].verdict(names["archosaurs"]) == "kept"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
