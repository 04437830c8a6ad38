"""What users stored with a released version opens whole."""

import json
import shutil
from pathlib import Path

import pytest

import cladeconf
from tests.genes import run

STORED = sorted((Path(__file__).parent / "released").glob("*/*.json"))
GROUPS = Path(__file__).parent / "released/0.1.0/test-groups.json"


@pytest.mark.parametrize("file", STORED, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_every_field_is_kept(file, tmp_path):
    stored, result = json.loads(file.read_text()), cladeconf.load_result(file)
    opened = json.loads(result.to_json())
    if file == GROUPS:
        for row in stored["trees"]:
            del row["arrangement"]
        assert "labels of the arrangements are not shown" in opened["notes"].pop()
    assert opened == stored
    result.save(tmp_path, figures=False)
    assert cladeconf.load_result(tmp_path).to_json() == result.to_json()
    assert result.to_text()
    assert "<table" in result.to_html()


def test_a_stored_test_keeps_its_own_verdicts_and_its_short_table():
    text = cladeconf.load_result(GROUPS.with_name("test.json")).to_text()
    assert "rejected by AU" in " ".join(text.split())
    assert "WKH" not in text


def test_unreliable_labels_are_shown_nowhere(tmp_path):
    shutil.copyfile(GROUPS, tmp_path / "result.json")
    (tmp_path / "sites.sitelh").write_text("what only the first run could write")
    printed = run("report", tmp_path, "--out", tmp_path, "--force").output
    assert "put them on the wrong trees" in " ".join(printed.split())
    files = [*tmp_path.glob("*.*"), *tmp_path.glob("figures/*.svg")]
    for content in [printed, *(file.read_text() for file in files)]:
        assert "(ants, " not in content
    assert (tmp_path / "sites.sitelh").exists()
