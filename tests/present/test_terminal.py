"""What the terminal shows: names, trees, warnings and progress."""

import io
import logging
import random
import re
import time
from dataclasses import replace

import numpy as np
import pytest

import cladeconf
from cladeconf.cli import progress
from cladeconf.measures import Value
from cladeconf.present.names import shortened
from cladeconf.present.trees.clade_labels import percent
from cladeconf.present.trees.labels import CladeNames, fitted_arrangements
from cladeconf.present.values import format_p
from tests.genes import run
from tests.present.conftest import EXAMPLES


def random_newick(names, seed, *, ladder=False):
    rng, nodes = random.Random(seed), [f"{name}:1" for name in names]
    while len(nodes) > 3:
        pair = [nodes.pop(-1 if ladder else rng.randrange(len(nodes))) for _ in range(2)]
        nodes.append(f"({','.join(pair)}):{rng.random():.2f}")
    return f"({','.join(nodes)});"


def drawn_clades(text):
    """Follow the lines of the drawing, and return each fork's label by the tips below it."""
    [drawing] = (part for part in text.split("\n\n") if "└" in part)
    lines, found = drawing.splitlines(), {}

    def below(row, column):
        end = re.compile("─*").match(lines[row], column + 1).end()
        if lines[row][end] != "┤":
            return {lines[row][end:].strip()}
        tips = fork(row, end)
        found[frozenset(tips)] = lines[row][end + 1 :].strip()
        return tips

    def fork(row, column):
        while lines[row][column] != "┌":
            row -= 1
        tips = set()
        for line in range(row, len(lines)):
            if lines[line][column] in "┌├└":
                tips |= below(line, column)
            if lines[line][column] == "└":
                break
        return tips

    fork(next(row for row, line in enumerate(lines) if line[0] == "┌"), 0)
    return found


@pytest.mark.parametrize(("n_taxa", "ladder"), [(4, False), (17, False), (60, False), (60, True)])
def test_the_drawn_tree_has_each_clade_with_its_own_support(n_taxa, ladder):
    names = [f"Genus_species_subspecies_{number}" for number in range(n_taxa)]
    trees = [random_newick(names, 0, ladder=ladder)] * 7 + [random_newick(names, 1)] * 3
    result = cladeconf.consensus(trees, onto=trees[0], measures="bp")
    text = result.to_text()
    assert max(map(len, text.splitlines())) <= 100
    drawn = drawn_clades(text)
    assert len(drawn) == n_taxa - 3
    for tips, label in drawn.items():
        assert label == percent(result[tips].value("bp"), 0.95)


@pytest.mark.parametrize("seed", range(5))
def test_a_clade_is_the_smallest_on_its_side_that_holds_the_two_taxa_that_name_it(seed):
    tree = random_newick([f"taxon_number_{number}" for number in range(40)], seed)
    result = cladeconf.consensus([tree] * 2)
    called = CladeNames(result)
    assert len({called(row) for row in result.clades}) == len(result.clades)
    for row in (row for row in result.clades if len(row.members) > 2):
        *ends, size = re.fullmatch(r"(\S+) to (\S+) \((\d+)\)", called(row)).groups()
        holders = [len(other.members) for other in result.clades if {*ends} <= {*other.members}]
        assert int(size) == len(row.members) == min(holders)


def test_named_clades_are_called_by_their_names_or_by_what_tells_them_apart(tmp_path):
    names = [f"taxon_number_{number}" for number in range(12)]
    (tmp_path / "clades.txt").write_text(f"mine: {', '.join(names[:5])}\n")
    asked = [tmp_path / "clades.txt", [*names[:4], names[6]], [*names[:4], names[7]]]
    result = cladeconf.consensus([random_newick(names, 1)] * 2, clade=asked)
    labels = [CladeNames(result)(row) for row in result.clades if row.requested]
    assert labels[0] == "mine"
    assert len(set(labels)) == 3
    assert "The named clade mine is not in the tree" in " ".join(result.to_text().split())


@pytest.mark.parametrize("seed", range(20))
def test_shortening_keeps_names_apart_and_keeps_where_they_differ(seed):
    rng = random.Random(seed)
    stem = "".join(rng.choices("abc_", k=90))
    places = rng.sample(range(90), 4)
    names = [stem[:at] + mark + stem[at + 1 :] for at, mark in zip(places, "WXYZ", strict=True)]
    short = shortened([*names, stem], 30)
    assert len(set(short)) == 5
    assert max(map(len, short)) <= 30
    assert all(mark in name for mark, name in zip("WXYZ", short, strict=False))


def test_arrangements_are_abbreviated_and_lose_no_group():
    labels = [
        "1 (((crocodilians, crocuses), 'birds (all)'), squamates)",
        "2 (((crocodilians, 'birds (all)'), crocuses), squamates)",
    ]
    fitted, meanings = fitted_arrangements(labels, 28)
    assert max(map(len, fitted)) <= 28
    spelled = (re.sub(r"[a-z]\w+", lambda word: meanings[word[0]], label) for label in fitted)
    assert [label.replace(",", ", ") for label in spelled] == labels


def test_a_bound_that_says_nothing_is_not_printed_as_support():
    assert format_p(Value(1.0, 0.5, "upper")) == "<1.000"
    assert format_p(Value(0.0, 0.5, "lower")) == ">0.000"


def test_no_estimate_is_rounded_to_one():
    assert format_p(Value(9995 / 10_000, 0.0002, "estimate")) == ">0.999"


def test_a_clade_that_every_replicate_has_is_listed_as_the_strongest(support):
    unanimous, nearly = (
        type(row)(**{**row, "bp": bp, "bp_status": status})
        for row, bp, status in zip(
            support.clades, (0.985, 0.993), ("lower", "estimate"), strict=False
        )
    )
    table = replace(support, clades=[unanimous, nearly]).to_text().partition("weakest first")[2]
    assert table.index(" 0.993") < table.index(">0.985")


def test_a_clade_of_a_lesser_tree_says_which_tree_that_is():
    a, b, c, d, e, f, g = names = [f"Genus_species_subspecies_{n}" for n in range(7)]
    trees = [f"((({a},{b}),{c}),{d},(({e},{f}),{g}));", f"((({a},{b}),{d}),{c},(({e},{f}),{g}));"]
    values = np.random.default_rng(1).normal(size=(2, 200)) - [[5], [6]]
    result = cladeconf.topology_test(values, trees=trees, measures="bp", replicates=100, seed=1)
    [row] = (row for row in result.clades if {*row.members} == {*names[:2], d})
    assert CladeNames(result)(row).endswith("(3) in tree 2")
    asked = type(row)(**row, requested=True)
    assert CladeNames(replace(result, clades=[asked]))(asked).endswith(" and 1 more")


def test_the_gravest_warning_comes_with_the_answer(support):
    notes = [
        "Joined 3 genes.",
        "With only 9 sites.",
        "These sequences lie on saturated branches: A.",
    ]
    result = replace(support, notes=notes)
    assert result.to_text().split("\n\n")[1] == f"Warning: {notes[2]}"
    assert replace(support, notes=notes[:1]).warning() == ""
    assert all(repr(result).count(note) == 1 for note in notes)


@pytest.mark.parametrize("resample", ["sites", "genes"])
def test_the_warning_never_advises_what_was_done(resample, tmp_path):
    values = np.random.default_rng(1).normal(-5, 0.01, (2, 1200))
    values[0] -= 0.01
    values[0, :100] += 0.3
    genes = tmp_path / "genes.part"
    genes.write_text("".join(f"DNA, g{k} = {100 * k + 1}-{100 * k + 100}\n" for k in range(12)))
    options = {"partitions": genes, "resample": resample, "replicates": 100, "measures": "bp,kh"}
    warning = cladeconf.topology_test(values, seed=1, **options).warning()
    assert warning.startswith("Few genes decide the winner: 1 of 12 (g0 ")
    assert ("--resample genes" in warning) == (resample == "sites")


def test_the_command_says_where_the_report_is(tmp_path):
    said = run("consensus", EXAMPLES / "simulated.nwk", "--out", tmp_path / "o").stderr
    assert f"The report is {tmp_path / 'o' / 'report.html'}" in said
    assert (tmp_path / "o/report.html").exists()


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_stage_that_reports_nothing_is_still_shown(monkeypatch, is_terminal):
    for name in "TICK_SECONDS", "QUIET_SECONDS", "STAGE_SECONDS":
        monkeypatch.setattr(progress, name, 0.01)
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal

    def wait_for(words):
        for _ in range(3000):
            if words in stream.getvalue():
                return True
            time.sleep(0.01)
        return False

    with progress.progress_display(stream, "reading") as report:
        assert wait_for("reading: 0:0")
        logging.getLogger("cladeconf.execution").debug("", extra={"stage": "search"})
        assert wait_for("search: 0:0")
        report("resampling", 1, 4)
        report("resampling", 2, 4)
        assert wait_for("resampling: 50%")


def test_the_choice_of_a_model_is_not_shown_as_reading(caplog):
    with caplog.at_level(logging.DEBUG, "cladeconf"):
        cladeconf.select_model(EXAMPLES / "simulated.fasta", progress=lambda *_: None)
    stages = [record.stage for record in caplog.records if hasattr(record, "stage")]
    assert stages[0] == "choosing the model"
