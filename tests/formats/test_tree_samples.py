"""Samples of trees as `consensus` takes them, and what the commands do with its result."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from cladeconf import consensus, load_result
from cladeconf.cli.main import main
from cladeconf.errors import InputError

AB, AC = "((a,b),c,d)", "((a,c),b,d)"


def test_tied_trees_of_phylip_count_as_one_replicate():
    tied = consensus(f"{AB};\n" * 60 + f"{AB}[0.5000];\n{AC}[0.5000];\n" * 40)["a,b"]
    plain = consensus(f"{AB};\n" * 80 + f"{AC};\n" * 20)["a,b"]
    assert (tied.bp, tied.bp_se) == pytest.approx((0.8, plain.bp_se))
    assert consensus("((a,b)[0.5000],c,d);").input["weight"] == 1


def test_a_tree_after_the_end_of_its_block_is_read():
    text = f"#NEXUS\nbegin trees; tree x = {AB}; end;\ntree y = {AC};"
    assert consensus(text).input["n_units"] == 2


def test_a_burn_in_that_takes_a_whole_file(write):
    with pytest.raises(InputError, match=r"leaves no tree of the 1 in .*short"):
        consensus([write(f"{AB};" * 3, "long"), write(f"{AC};", "short")], burn_in=2)


@pytest.mark.parametrize("settings", [{"burn_in": 0.5}, {"measures": "tbe"}])
def test_a_pipe_is_not_read_twice(settings):
    reading, writing = os.pipe()
    os.write(writing, f"{AB};{AB};".encode())
    os.close(writing)
    with pytest.raises(InputError, match="this is a pipe"):
        consensus(f"/dev/fd/{reading}", **settings)
    os.close(reading)


@pytest.mark.parametrize("number", ["NaN", "1e999"])
def test_a_saved_result_holds_only_finite_numbers(write, number):
    saved = consensus(f"{AB};").to_json().replace('"weight": 1.0', f'"weight": {number}')
    with pytest.raises(InputError, match="not a finite number"):
        load_result(write(saved))


def test_output_is_utf_8_in_any_locale(write):
    run = CliRunner(charset="cp1252").invoke(main, ["consensus", str(write("((é,中),c,d,e);"))])
    assert "é, 中" in run.stdout_bytes.decode()


def test_a_closed_pipe_does_not_lose_the_saved_result(write, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "cladeconf", "consensus", write(f"{AB};"), "--out", tmp_path]
    run = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert b"Traceback" not in run.stderr
    assert load_result(tmp_path)["a,b"].count == 1
