"""The command as a user meets it."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cladeconf.cli.main import main

EXAMPLES = Path(__file__).parent.parent / "examples"
SITELH = EXAMPLES / "simulated.sitelh"
DEMO = ("test", SITELH, "--trees", EXAMPLES / "simulated.nwk", "--seed", 1)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("more", [(), ("--measures", "bp,au,au2,si,kh,wkh,sh,wsh,elw,pp")])
def test_the_table_fits_and_follows_the_answer(more):
    text = run(*DEMO, *more).stdout
    assert max(map(len, text.splitlines())) <= 100
    assert "Bird, Crocodile" in text
    answer, table, *_ = text.split("\n\n")
    assert answer.startswith("The best is Tree1, ")
    header, *rows = table.splitlines()
    assert len(rows) == 6
    assert more or header.split()[:7] == ["tree", "delta", "BP", "AU", "DAU", "ASH", "verdict"]


def test_tsv_and_json_agree():
    content = json.loads(run(*DEMO, "--format", "json").stdout)
    rows = list(csv.DictReader(io.StringIO(run(*DEMO, "--format", "tsv").stdout), delimiter="\t"))
    assert (content["format_version"], content["settings"]["seed"]) == (1, 1)
    assert (content["input"]["n_items"], content["input"]["n_units"]) == (7, 800)
    assert [float(row["au"]) for row in rows[:6]] == [row["au"] for row in content["trees"]]
    assert len(rows) == len(content["trees"]) + len(content["clades"])


def test_another_runs_files_are_replaced_only_by_force(tmp_path, monkeypatch):
    monkeypatch.setattr("cladeconf.present.report.bundle.report_files", lambda result: {})
    (tmp_path / "mine.txt").write_text("keep")
    assert run(*DEMO, "--out", tmp_path).exit_code == 0
    before = (tmp_path / "result.json").read_text()
    refused = run("test", SITELH, "--out", tmp_path)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "--force" in refused.stderr
    assert (tmp_path / "result.json").read_text() == before
    assert run("test", SITELH, "--out", tmp_path, "--force").exit_code == 0
    assert not (tmp_path / "clades.tsv").exists()
    assert (tmp_path / "mine.txt").read_text() == "keep"


@pytest.mark.parametrize(
    "content",
    [
        "",
        "2 3\nT1 -1 -2 -3\n",
        "2 3\nT1 -1 -2 -3\nT2 -1 -2\n",
        "2 2\nT1 -1 nan\nT2 -1 -2\n",
        "1 2\nT1 -1 -2\n",
    ],
)
def test_bad_input_gives_one_message_and_no_files(tmp_path, content):
    (tmp_path / "bad.sitelh").write_text(content)
    result = run("test", tmp_path / "bad.sitelh", "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "bad.sitelh" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_name_does_not_become_a_formula(tmp_path):
    (tmp_path / "x.sitelh").write_text(SITELH.read_text().replace("Tree1", "=1+1"))
    assert "\t'=1+1\t" in run("test", tmp_path / "x.sitelh", "--format", "tsv").stdout


def test_help_imports_no_numerical_library():
    code = "import sys, cladeconf.cli.main; print({'numpy', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
