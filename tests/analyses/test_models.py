"""The choice of models, on sequences whose model is known."""

import json
import math

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import simulate
from benchmarks.evolution import evolve_under
from cladeconf import InputError, batch, clade_support, load_result, select_model, topology_test
from cladeconf.cli.main import main
from cladeconf.execution import memory
from cladeconf.formats.model_names import DNA_MATRICES
from cladeconf.formats.substitution import data_type_of, parse_model
from cladeconf.present.report.methods import methods_paragraph, papers_cited

TREE = simulate.random_tree(np.random.default_rng(1), 8, 0.15)
TREES = [
    f"{simulate.newick(tree)};"
    for tree in (TREE, simulate.interchange(np.random.default_rng(1), TREE))
]
QUICK = {"measures": "bp", "replicates": 200, "seed": 1}
HKY, SLOW = "HKY{6}+F{0.4,0.1,0.15,0.35}+G4{0.5}", "K80{2}"


def evolved(model, n_sites, speed=1.0, seed=0):
    rng, parsed = np.random.default_rng([seed, n_sites]), parse_model(model, data_type_of(model), 3)
    return evolve_under(rng, TREE, n_sites, parsed, speed)


def joined(*genes):
    return {taxon: "".join(gene[taxon] for gene in genes) for taxon in genes[0]}


def run(*arguments):
    outcome = CliRunner().invoke(main, [*map(str, arguments), "--seed", "1"])
    assert outcome.exit_code == 0, outcome.output
    return outcome


@pytest.fixture(scope="module")
def genes(tmp_path_factory):
    """Four genes, of which the first and third have one model, and the others another."""
    folder = tmp_path_factory.mktemp("genes")
    own = [evolved(*each, seed) for seed, each in enumerate([(HKY, 900, 1), (SLOW, 900, 0.3)] * 2)]
    lines = (f"DNA, g{n + 1} = {900 * n + 1}-{900 * n + 900}\n" for n in range(4))
    (folder / "genes.txt").write_text("".join(lines))
    return simulate.write_fasta(folder / "genes.fa", joined(*own)), folder / "genes.txt"


@pytest.mark.parametrize(
    ("true", "n_sites", "name"),
    [
        ("JC", 3000, "JC"),
        (HKY, 3000, "HKY+F+G4"),
        ("TIM2e{3,6,12}+I{0.4}", 6000, "TIM2e+I"),
        ("K80{4}+R2{0.85,0.4,0.15,4.4}", 20_000, "K80+R2"),
        ("K80{4}+ASC", 2000, "K80+ASC"),
        ("mtMAM+G4{0.7}", 600, "mtMAM+G4"),
        ("MK+ASC", 500, "MK+ASC"),
    ],
)
def test_the_true_model_is_chosen_in_any_order_of_the_taxa(true, n_sites, name):
    sequences = evolved(true, n_sites)
    first, second = (
        select_model(dict(sorted(sequences.items(), reverse=back)), seed=1)
        for back in (False, True)
    )
    assert first.model == second.model == name
    assert first.models[0].bic == pytest.approx(second.models[0].bic, abs=0.1)


@pytest.mark.parametrize("criterion", ["bic", "aic", "aicc"])
def test_pruning_loses_nothing_that_fitting_every_candidate_finds(criterion):
    sequences = evolved("TVM{2,7,1.4,0.8}+F{0.3,0.2,0.2,0.3}+I{0.2}+G4{1}", 500)
    every = [m + rates for m in DNA_MATRICES for rates in ("", "+I", "+G4", "+I+G4", "+R2", "+R3")]
    pruned, whole = (
        select_model(sequences, candidates=candidates, criterion=criterion, tree=TREES[0], seed=1)
        for candidates in (None, every)
    )
    assert len(pruned.models) < len(whole.models) == len(every)
    scores = {row.model: row[criterion] for row in pruned.models}
    for row in whole.models:
        if row[criterion] < whole.models[0][criterion] + 6:
            assert scores[row.model] == pytest.approx(row[criterion], abs=0.3)


def test_the_command_gives_the_criteria_of_its_likelihoods(tmp_path):
    fasta = simulate.write_fasta(tmp_path / "x.fa", evolved(HKY, 1000))
    options = (
        "--candidates",
        "JC,HKY+G4",
        "--candidates",
        "GTR+FO+I+R2",
        "--out",
        tmp_path / "out",
    )
    saved = json.loads(run("models", fasta, *options, "--format", "json").stdout)
    counts = {row["model"]: row["n_parameters"] for row in saved["models"]}
    assert counts == {"HKY+F+G4": 13 + 5, "GTR+FO+I+R2": 13 + 11, "JC": 13}
    assert sum(row["weight"] for row in saved["models"]) == pytest.approx(1)
    for row in saved["models"]:
        assert row["bic"] == pytest.approx(row["n_parameters"] * math.log(1000) - 2 * row["lnl"])
        trees = [saved["tree"], *TREES]
        fitted = topology_test(fasta, trees=trees, model=row["model"], refit=True, **QUICK)
        assert fitted.trees[0].lnl == pytest.approx(row["lnl"], abs=0.1)
    result = load_result(tmp_path / "out")
    assert "The best model is HKY+F+G4" in result.to_text()
    assert "Hasegawa M, Kishino H" in (tmp_path / "out/report.html").read_text()


def test_mixtures_are_added_and_matrices_narrow():
    sequences = evolved("LG+C10+G4{1}", 500)
    assert select_model(sequences, candidates="LG+C10", seed=1).model == "LG+C10+G4"
    narrowed = select_model(sequences, candidates="wag, JTT", seed=1)
    assert {row.model.partition("+")[0] for row in narrowed.models} <= {"WAG", "JTT"}


def test_each_gene_gets_its_model_and_alike_ones_merge(genes, tmp_path):
    fasta, partitions = genes
    apart = select_model(fasta, partitions=partitions, seed=1)
    assert [row.model for row in apart.parts] == ["HKY+F+G4", "K80"] * 2
    run("models", fasta, "--partitions", partitions, "--merge", "--out", tmp_path)
    merged = load_result(tmp_path)
    assert [(row.genes, row.model) for row in merged.parts] == [
        (["g1", "g3"], "HKY+F+G4"),
        (["g2", "g4"], "K80"),
    ]
    assert merged.models[0].bic < apart.models[0].bic
    assert merged.models[0].n_parameters == 13 + 5 + 1 + 1

    reread = topology_test(fasta, trees=TREES, partitions=tmp_path / "best_scheme.nex", **QUICK)
    at_once = topology_test(fasta, trees=TREES, partitions=partitions, merge=True, **QUICK)
    assert reread.score == pytest.approx(merged.models[0].lnl, abs=0.05)
    assert at_once.score == pytest.approx(reread.score, abs=0.05)
    assert [row.name for row in at_once.genes] == ["g1", "g2", "g3", "g4"]
    assert [part["name"] for part in at_once.details["parts"]] == ["g1+g3", "g2+g4"]
    assert "model_selection" not in reread.settings


SETS = "#nexus\nbegin sets; charset a = 1-900 1801-2700; charset b = 901-1800 2701-3600;\n"


@pytest.mark.parametrize(
    ("text", "models"),
    [
        (SETS + "charpartition p = GTR+G: a, JC: b; end;", ["GTR{", "JC"]),
        (
            SETS + "charpartition p = TN{5,6}+FQ+G4{0.5}: a{2.1}, K2P{2}: b{0.6}; end;",
            ["TN93{5,6}+FQ+G4{0.5}", "K80{2}"],
        ),
        (SETS + "charpartition genes = rev: a, gag: b; end;", ["HKY{", "K80{"]),
        (
            SETS + "charpartition gag = rev: 1-900 1801-2700, tim: 901-1800 2701-3600; end;",
            ["HKY{", "K80{"],
        ),
        (
            "HKY{1/6}+FE+G4m{0.5}, a = 1-900, 1801-2700\nDNA, b = 901-1800, 2701-3600",
            ["HKY{6}+FQ+G4{0.5}", "K80{"],
        ),
    ],
)
def test_the_models_of_a_partition_file_are_used_unless_one_is_given(genes, tmp_path, text, models):
    (tmp_path / "parts").write_text(text)
    own, given = (
        topology_test(genes[0], trees=TREES, partitions=tmp_path / "parts", model=model, **QUICK)
        for model in (None, "JC")
    )
    for part, start in zip(own.details["parts"], models, strict=True):
        assert part["model"].startswith(start)
    assert [part["model"] for part in given.details["parts"]] == ["JC", "JC"]
    assert any("were not used" in note for note in given.notes) == ("gag" not in text)


def test_every_command_selects_by_default_and_says_so(tmp_path):
    files = [
        simulate.write_fasta(tmp_path / f"{name}.fa", evolved(model, 1500))
        for name, model in (("a", HKY), ("b", SLOW))
    ]
    tested = topology_test(files[0], trees=TREES, **QUICK)
    supported = clade_support(files[0], method="ml", model="mfp", **QUICK)
    for result in (tested, supported):
        assert "HKY+F+G4, chosen by BIC" in result.to_text()
        paragraph = methods_paragraph(result)
        assert "the HKY+F+G4 model (Hasegawa et al. 1985; Yang 1994)" in paragraph
        assert (
            sum(p.startswith(("Hasegawa", "Yang", "Schwarz")) for p in papers_cited(paragraph)) == 3
        )
    assert supported.score == pytest.approx(tested.score, abs=0.05)
    genes = batch("test", files, trees=TREES, **QUICK)
    assert {(row.gene, row.model) for row in genes.genes} == {("a", "HKY+F+G4"), ("b", "K80")}
    assert "chosen by the Bayesian" in methods_paragraph(genes)


@pytest.mark.parametrize(
    "model", ["LG4X", "LG4M", "WAG+C10+F+R2", "LG+C10+G4+PMSF", "MK+G4+ASC", "010020+I+R2"]
)
def test_tests_and_supports_find_the_true_tree_under_each_family(model):
    true = {"protein": "LG+G4{1}", "discrete": "MK+ASC", "dna": HKY}[data_type_of(model)]
    sequences = evolved(true, 150 if "LG" in true else 1500)
    far = f"{simulate.newick(simulate.random_tree(np.random.default_rng(2), 8))};"
    tested = topology_test(sequences, trees=[far, TREES[0]], model=model, measures="sh", seed=1)
    assert [row.rejected for row in tested.trees] == [True, False]
    supported = clade_support(sequences, method="ml", model=model, **QUICK)
    assert supported.score > tested.score - 0.05


def test_site_frequencies_recover_most_of_what_a_mixture_gains():
    sequences = evolved("LG+C10+G4{1}", 300)
    plain, mixture, by_site = (
        topology_test(sequences, trees=TREES, model=model, **QUICK).score
        for model in ("LG+G4", "LG+C10+G4", "LG+C10+G4+PMSF")
    )
    assert plain < mixture < by_site


def test_a_mixed_matrix_is_a_partitioned_analysis(tmp_path):
    pieces = evolved("MK+ASC", 200), evolved(HKY, 1000)
    rows = "".join(f"{taxon} {row}\n" for taxon, row in joined(*pieces).items())
    (path := tmp_path / "x.nex").write_text(
        "#nexus\nbegin data; dimensions ntax=8 nchar=1200;\n"
        f"format datatype=mixed(standard:1-200,dna:201-1200);\nmatrix\n{rows};\nend;"
    )
    chosen = select_model(path, seed=1)
    assert {row.name: row.model for row in chosen.parts} == {
        "discrete": "MK+ASC",
        "dna": "HKY+F+G4",
    }
    assert "charset dna = 201-1200;" in chosen.scheme
    given = clade_support(path, method="ml", model="JC", **QUICK)
    assert {part["model"] for part in given.details["parts"]} == {"MK+ASC", "JC"}
    (tmp_path / "parts").write_text("DNA, a = 1-300\nDNA, b = 301-1200")
    with pytest.raises(InputError, match="gene a has sites of different types"):
        select_model(path, partitions=tmp_path / "parts")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": "HYK"}, "Did you mean HKY"),
        ({"candidates": "LG"}, "is for protein"),
        ({"candidates": "JC+ASC"}, r"without constant sites, and the alignment has \d"),
        ({"merge": True}, "--partitions"),
        ({"criterion": "dic"}, "aicc"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        select_model(evolved(HKY, 100), **options)


@pytest.mark.parametrize(
    "text", ["DNA, a = 1-50\nLG, b = 51-250", "charset a = DNA, 1-50; charset b = AA, 51-250;"]
)
def test_dna_among_proteins_is_not_taken_for_protein(tmp_path, text):
    (tmp_path / "parts").write_text(text)
    with pytest.raises(InputError, match=r"several types \(dna, protein\).*mixed"):
        select_model(joined(evolved("JC", 50), evolved("LG", 200)), partitions=tmp_path / "parts")


def test_one_ambiguous_site_that_rules_out_asc_is_named():
    sequences = evolved("JC+ASC", 300)
    assert not select_model(sequences, candidates="JC", seed=1).notes
    stray = dict(zip(sequences, "RAAAAAAA", strict=True))
    [note] = select_model(joined(sequences, stray), candidates="JC", seed=1).notes
    assert "(1 in all)" in note


def test_a_mixture_that_will_not_fit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: 1e8)
    monkeypatch.setattr(memory, "resident_bytes", lambda: 0)
    with pytest.raises(InputError, match=r"GB of memory.*\+PMSF"):
        clade_support(evolved("LG", 1000), method="ml", model="LG+C60+G4")


@pytest.mark.parametrize(
    ("name", "model", "bic"),
    [("primates.nex", "TPM2u+F+G4", 11626.85), ("example.phy", "TIM2+F+I+G4", 42601.46)],
)
def test_the_choice_is_modelfinders(shared, name, model, bic):
    best = select_model(shared / "data/alignments" / name, seed=1).models[0]
    assert (best.model, best.bic) == (model, pytest.approx(bic, abs=0.2))


@pytest.mark.parametrize(
    ("model", "lnl"),
    [("LG4X", -12327.981), ("Q.pfam+F+I+R3", -12440.858), ("LG+C20+F+G4", -12114.161)],
)
def test_a_fit_reaches_iqtrees(shared, model, lnl):
    tree = shared / "reference/iqtree3-phyml_proteic-ml.nwk"
    result = select_model(
        shared / "data/alignments/phyml_proteic.phy", tree=tree, candidates=["LG+I", model]
    )
    assert lnl - 0.05 < result.models[0].lnl < lnl + 0.5


def test_the_merged_scheme_is_as_good_as_modelfinders(shared):
    files = shared / "data/alignments/turtle.fasta", shared / "data/partitions/turtle.nex"
    assert select_model(files[0], partitions=files[1], merge=True, seed=1).models[0].bic < 232496.54
