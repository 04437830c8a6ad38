"""The saved folder, the report command, the methods paragraph and the notebook's view."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner

import cladeconf
from cladeconf.cli.main import main
from cladeconf.measures import Use, offered
from cladeconf.present.report.methods import methods_paragraph, papers_cited
from tests.support import nj_support, normal_sites, read_tsv

QUICK = {"replicates": 100, "seed": 1}


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_report_gives_the_same_files_from_the_json_alone(support, tmp_path):
    support.save(tmp_path / "first")
    with matplotlib.rc_context({"text.usetex": True, "axes.grid": True, "savefig.bbox": "tight"}):
        outcome = report(tmp_path / "first/result.json", "--out", tmp_path / "second")
    assert outcome.stdout == support.to_text() + "\n"
    files = contents(tmp_path / "first")
    assert files == contents(tmp_path / "second")
    assert files["figures/tree.pdf"].startswith(b"%PDF")
    assert files["figures/tree.png"].startswith(b"\x89PNG")
    assert ElementTree.fromstring(files["figures/tree.svg"]).tag.endswith("svg")


def test_redrawing_in_place_keeps_what_the_json_cannot_give(support, awkward, tmp_path):
    replace(support, replicate_trees=[support.tree]).save(tmp_path, figures=False)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/mine.png").write_text("mine")
    assert report(tmp_path, "--out", tmp_path).exit_code == 2
    assert report(tmp_path, "--out", tmp_path, "--force").exit_code == 0
    assert {"replicates.nwk", "figures/scaling.svg"} <= contents(tmp_path).keys()
    awkward.save(tmp_path, force=True, figures=False)
    assert contents(tmp_path).keys() == {"figures/mine.png", *awkward.files()}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "Upgrade cladeconf"), ({"settings": {}}, "not a whole result.json")],
)
def test_a_newer_or_damaged_result_is_refused(support, tmp_path, change, message):
    (tmp_path / "result.json").write_text(json.dumps(support.to_dict() | change))
    outcome = report(tmp_path, "--out", tmp_path / "out")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_no_cell_is_a_formula(topology, awkward, tmp_path):
    cells = []
    for result in topology, awkward:
        result.save(tmp_path, force=True, figures=False)
        rows = [row for path in tmp_path.glob("*.tsv") for row in read_tsv(path)]
        cells += [cell for row in rows for cell in (*row, *row.values())]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (
            lambda: cladeconf.topology_test(np.full((2, 50), -1.0), **QUICK),
            "cannot tell them apart",
        ),
        (
            lambda: cladeconf.topology_test(
                normal_sites(-np.arange(40) / 9), measures="elw", **QUICK
            ),
            "the best 30 of 40 trees",
        ),
        (
            lambda: nj_support(dict.fromkeys("abcd", "ACGT" * 5), **QUICK),
            "no clade to support",
        ),
        (
            lambda: cladeconf.region_test(
                np.eye(3).repeat(9, 0),
                estimator=lambda x: int(x.sum(0).argmax()),
                measures="bp",
                **QUICK,
            ),
            "by resampling rows",
        ),
    ],
)
def test_unusual_results_have_a_report(make, words):
    assert words in make().to_html()


def test_the_notebook_view_is_inert_and_keeps_bounds(awkward):
    view = awkward._repr_html_()
    assert "<script" not in view
    shown = list(ElementTree.fromstring(view).itertext())
    assert "<script>alert(1)</script>, $x^$" in shown
    assert ">0.970" in shown
    assert awkward.plot()._repr_png_().startswith(b"\x89PNG")


def test_matplotlib_is_loaded_only_to_draw_and_pyplot_never(awkward, tmp_path):
    awkward.save(tmp_path, figures=False)
    script = (
        "import sys, cladeconf; result = cladeconf.load_result(sys.argv[1]); result._repr_html_();"
        "print('matplotlib' in sys.modules); result.save(sys.argv[1], force=True);"
        "print('matplotlib.pyplot' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert (run.stdout.split(), run.stderr) == (["False", "False"], "")


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        (
            "support",
            {},
            "neighbour joining .* 500 replicates .* 13 scales.* rooted on Fish.* seed 1",
        ),
        ("support", {"method": "ml", "bootstrap": "rell"}, "likelihood .* approximated by"),
        ("support", {"method": "ml", "bootstrap": "full"}, "likelihood .* anew from each"),
        ("support", {"method": "parsimony"}, r"parsimony \(Fitch 1971\)\."),
        (
            "topology",
            {"measures": offered(Use.TEST)},
            "6 trees on 800 sites in 3 genes.* by AU at the 5%",
        ),
        ("topology", {"model": "JC", "refit": True}, "JC model.* model parameters"),
        ("awkward", {}, "100 trees of 7 taxa"),
        ("clusters", {}, "12 columns .* average linkage.* resampling rows"),
        ("cone", {"measures": offered(Use.REGION)}, "2 dimensions"),
    ],
)
def test_methods_say_what_was_done_and_list_each_paper(request, name, settings, words):
    result = request.getfixturevalue(name)
    paragraph = methods_paragraph(replace(result, settings=result.settings | settings))
    assert re.search(words, paragraph)
    assert f"cladeconf {cladeconf.__version__}" in paragraph
    cited = set(re.findall(r"[(;] ?([A-Z][^();]+ \d{4})", paragraph))
    assert len(papers_cited(paragraph)) == len(cited) > 0
