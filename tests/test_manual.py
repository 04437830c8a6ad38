"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import matplotlib as mpl
import pytest
from click.testing import CliRunner

from cladeconf.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A synopsis is marked as text, and these need what a test does not have.
NOT_RUN = re.compile(r"dask_jobqueue|seaborn")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, request):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    if page.name == "tutorial.md":
        data = request.getfixturevalue("shared").resolve() / "data"
        for path in (data / "alignments/turtle.fasta", data / "partitions/turtle.nex"):
            (tmp_path / path.name).symlink_to(path)
    blocks = [block for block in BLOCK.findall(page.read_text()) if not NOT_RUN.search(block[1])]
    monkeypatch.chdir(tmp_path)
    mpl.use("agg")
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for program, *arguments in filter(None, (shlex.split(x, True) for x in code.splitlines())):
            if program == "cladeconf":
                run = CliRunner().invoke(main, arguments)
                assert run.exit_code == 0, run.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
