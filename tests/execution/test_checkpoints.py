"""Runs that are stopped, and go on."""

import errno
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import cladeconf
from cladeconf.execution import checkpoint, records
from cladeconf.execution.checkpoint import FILE_NAME, Checkpoint, Folder
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from tests.genes import ALIGNMENT, SITELH, Stopped, run, stop_after, write_likelihoods

TABLE = np.random.default_rng(0).normal(size=(40, 6))
quick = partial(cladeconf.topology_test, measures="bp,au", replicates=5000, threads=1)


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("cladeconf.present.report.bundle.report_files", lambda result: {})


def stopped(analysis, folder, count=3):
    with pytest.raises(Stopped):
        analysis(checkpoint=folder, progress=stop_after(count))
    return folder / FILE_NAME


@pytest.mark.parametrize(
    "analysis",
    [
        partial(quick, SITELH, measures="bp,bayes,au,efron,dau,sh,elw"),
        partial(quick, ALIGNMENT, clade=["Bird,Crocodile", "Fish,Frog"], model="JC"),
        partial(
            cladeconf.clade_support, ALIGNMENT, method="nj", measures="au,tbe", save_replicates=True
        ),
        partial(cladeconf.clade_support, ALIGNMENT, method="parsimony"),
        partial(cladeconf.clade_support, ALIGNMENT, method="ml", model="JC"),
        partial(cladeconf.clade_support, ALIGNMENT, method="ml", model="JC", bootstrap="full"),
        partial(cladeconf.cluster_support, TABLE),
    ],
    ids=["test", "clades", "nj", "parsimony", "rell", "full", "cluster"],
)
def test_every_analysis_resumes_with_the_seed_that_it_drew(analysis, tmp_path):
    analysis = partial(analysis, replicates=200, threads=1)
    stopped(analysis, tmp_path)
    resumed = analysis(checkpoint=tmp_path, threads=2)
    assert resumed.files() == analysis(seed=resumed.settings["seed"]).files()
    # Progress is told only of blocks that are computed.
    assert analysis(checkpoint=tmp_path, progress=stop_after(0)).files() == resumed.files()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", ["blocks", "genes"])
def test_runs_killed_at_random_moments_give_the_same_files(kind, tmp_path):
    if kind == "genes":
        command = ("batch", "test", *write_likelihoods(tmp_path, 8), "--measures", "bp,kh")
        command += ("--replicates", 200)
    else:
        command = ("test", SITELH, "--measures", "bp,kh", "--replicates", 100_000)
    command += ("--seed", 1, "--threads", 2, "--out")

    def files(out):
        return {file.name: file.read_bytes() for file in out.iterdir()}

    def start(out):
        if (child := os.fork()) == 0:
            try:
                run(*command, out)
            finally:
                os._exit(0)
        return child

    run(*command, tmp_path / "whole")
    begun = time.perf_counter()
    os.waitpid(start(tmp_path / "timed"), 0)
    seconds, n_resumed = time.perf_counter() - begun, 0
    for number, share in enumerate(np.random.default_rng().random(20)):
        child = start(out := tmp_path / f"out{number}")
        time.sleep(share * seconds)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        n_resumed += (out / FILE_NAME).exists()
        if (out / FILE_NAME).exists() or not (out / "result.json").exists():
            assert run(*command, out).exit_code == 0
        assert files(out) == files(tmp_path / "whole")
    assert n_resumed


def test_a_checkpoint_cut_or_damaged_anywhere_still_gives_the_result(tmp_path):
    analysis = partial(quick, SITELH, seed=1, replicates=1500, measures="bp")
    whole = analysis(checkpoint=tmp_path).to_json()
    content = (tmp_path / FILE_NAME).read_bytes()
    body = content.index(b"}\n") + 2
    cuts = [content[:end] for end in (0, 9, 25, 60, *range(body, len(content), 97))]
    flips = [content[:at] + b"\xa5" + content[at + 1 :] for at in range(body, len(content), 61)]
    for spoiled in cuts + flips:
        (tmp_path / FILE_NAME).write_bytes(spoiled)
        assert analysis(checkpoint=tmp_path).to_json() == whole


@pytest.mark.parametrize("where", ["checkpoint", "result"])
def test_the_same_command_goes_on_after_a_full_disk(where, tmp_path, monkeypatch):
    def full_after(function, count):
        calls = iter(range(count))

        def limited(*arguments):
            if next(calls, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return function(*arguments)

        return limited

    command = ("test", SITELH, "--measures", "au", "--seed", 1, "--out", tmp_path)
    with monkeypatch.context() as patch:
        if where == "checkpoint":
            patch.setattr(Checkpoint, "_append", full_after(Checkpoint._append, 4))
        else:
            patch.setattr(type(tmp_path), "replace", full_after(type(tmp_path).replace, 1))
        failed = run(*command)
    assert (failed.exit_code, "No space left" in failed.stderr) == (2, True)
    resumed = run(*command)
    assert (resumed.stdout, "Going on" in resumed.stderr) == (run(*command[:-2]).stdout, True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["result.json", "trees.tsv"]


def test_changed_input_settings_or_version_are_refused(tmp_path, monkeypatch):
    data = shutil.copyfile(SITELH, tmp_path / "data")
    saved = stopped(partial(quick, data, seed=1), tmp_path)
    before = saved.read_bytes()

    def refusal(**changed):
        with pytest.raises(cladeconf.InputError) as caught:
            quick(data, checkpoint=tmp_path, **changed)
        return str(caught.value)

    assert "differs in: seed." in refusal(seed=2)
    assert "differs in: replicates." in refusal(replicates=6000)
    with monkeypatch.context() as patch:
        patch.setattr("cladeconf.analyses.resuming.__version__", "99")
        assert f"written by cladeconf {cladeconf.__version__}, and this is 99" in refusal()
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT", 2)
        assert "has format 1" in refusal()
    stamp = data.stat()
    data.write_text(data.read_text().replace("-2.", "-3.", 1))
    os.utime(data, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert "differs in: data." in refusal()
    assert saved.read_bytes() == before
    assert quick(data, seed=1, checkpoint=Folder(tmp_path, force=True)) == quick(data, seed=1)


def test_a_changed_gene_is_done_again(tmp_path):
    files = write_likelihoods(tmp_path / "genes", 4)
    analysis = partial(cladeconf.batch, "test", files, seed=1, replicates=200, threads=1)
    stopped(analysis, tmp_path, 2)
    write_likelihoods(tmp_path / "genes", 1, seed=1)
    assert analysis(out=tmp_path) == analysis() == cladeconf.load_result(tmp_path)


def test_blocks_of_other_work_are_not_taken(tmp_path):
    def outcomes(*offsets):
        saved = Checkpoint(Folder(tmp_path), {}, 1, drawn=False)
        runner = Runner(1, checkpoint=saved)
        works = (partial(lambda offset, _, item: offset + item, offset) for offset in offsets)
        found = [list(runner.map(Stage.RESAMPLING, work, [1, 2])) for work in works]
        saved.close()
        return found

    assert outcomes(0.5, 1.5, 10) == [[1.5, 2.5], [2.5, 3.5], [11, 12]]
    assert outcomes(0.5, 1.5, 20)[2] == [21, 22]


def test_a_folder_serves_one_run_at_a_time(tmp_path):
    def second_run(*_):
        quick(SITELH, checkpoint=tmp_path)

    with pytest.raises(cladeconf.InputError, match="another run is using it"):
        quick(SITELH, checkpoint=tmp_path, progress=second_run)


def test_a_function_could_change_unseen_and_so_is_not_resumed(tmp_path, caplog):
    def distance(a, b):
        return np.abs(a - b).sum()

    cladeconf.cluster_support(
        TABLE, distance=distance, measures="bp", replicates=100, checkpoint=tmp_path
    )
    assert ("cannot be resumed" in caplog.text, list(tmp_path.iterdir())) == (True, [])


def test_large_cheap_blocks_do_not_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "FIRST_BYTES", 10**5)
    saved = Checkpoint(Folder(tmp_path), {}, 1, drawn=False)
    for number in range(100):
        saved.save(b"%16d" % number, np.zeros(5000), seconds=0.01)
    saved.close()
    assert 80_000 < saved.path.stat().st_size < 110_000


def test_loading_runs_no_code(tmp_path, monkeypatch):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with monkeypatch.context() as patch:
        patch.setattr(records, "encode", lambda _: pickle.dumps(Maker()))
        stopped(partial(quick, SITELH), tmp_path)
    with pytest.raises(cladeconf.InputError, match="not plain data"):
        quick(SITELH, checkpoint=tmp_path)
    assert not (tmp_path / "made").exists()
    with pytest.raises(ValueError, match="OBJECT"):
        records.decode(records.encode(np.array([None])))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_a_command_that_is_deaf_to_it():
    # Like a kernel, this call does not return to Python, nor hold the GIL.
    code = """if True:
        import hashlib
        from cladeconf.cli.main import main
        @main.command()
        def deaf():
            print(flush=True)
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
        main(["deaf"])"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], stdout=pipe, stderr=pipe) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGINT)
    assert message.strip().startswith(b"Interrupted")
