"""Analyses one gene of a batch, wherever it is sent."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cladeconf.analyses.batch import hypotheses
from cladeconf.analyses.batch.listing import Gene, Job
from cladeconf.analyses.batch.presence import present_sequences
from cladeconf.analyses.inputs.groups import Clade
from cladeconf.analyses.inputs.trees import check_tree_count, own_names, read_one_tree
from cladeconf.analyses.support import SupportSettings, run_support
from cladeconf.analyses.test.comparison import decide
from cladeconf.analyses.test.from_likelihoods import is_alignment
from cladeconf.analyses.test.run import comparison_of
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.analyses.verdicts import verdict
from cladeconf.caveats import Caveat
from cladeconf.data.consensus import tree_of
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.execution.runner import Runner
from cladeconf.formats.newick import PLAIN_WORD, format_newick, quote
from cladeconf.formats.trees import read_trees
from cladeconf.measures import deciding_measure, with_support
from cladeconf.results.base import Result
from cladeconf.results.rows import Hypothesis
from cladeconf.results.topology import TopologyResult

TESTED, UNTESTABLE, FAILED = "tested", "untestable", "error"
FEW_TAXA = "the gene has fewer than four taxa, and so only one unrooted tree"
ALL_ALIKE = "on the gene's taxa, all the trees are the same"
TRIVIAL = "the gene lacks two taxa inside the clade, or two outside it"

Outcome = dict[str, Any]
"""The gene's ``rows``, their ``common`` fields, its ``tree``, and the ``seen`` shared names."""


@dataclass(frozen=True)
class Study:
    """What every gene is asked.

    Attributes
    ----------
    trees
        The candidates of a test, or the one tree whose clades' support is wanted.
    settings
        The options that do not change from gene to gene.
    """

    settings: TopologySettings | SupportSettings
    trees: list[Tree]
    clades: list[Clade]
    outgroup: list[str]
    level: float
    seed: int = 0
    threads: int = 1

    @property
    def runner(self) -> Runner:
        return Runner(self.seed, self.threads)

    @property
    def is_test(self) -> bool:
        return isinstance(self.settings, TopologySettings)

    @property
    def deciding_measure(self) -> str | None:
        chosen = self.settings.verdict if isinstance(self.settings, TopologySettings) else None
        return deciding_measure(self.settings.plan.measures, chosen)

    @property
    def names(self) -> list[str]:
        """The taxa that were typed, and that pruning would drop unnoticed if misspelled."""
        typed = (name for clade in self.clades for name in clade.members)
        return list(dict.fromkeys([*typed, *self.outgroup]))

    def __call__(self, job: Job) -> Outcome:
        """Return a gene's outcome. Whatever goes wrong with the gene becomes its row."""
        outcome: Outcome = {"rows": [{"status": FAILED}], "common": {"error": job.error}}
        with _as_files(job) as copies:
            try:
                if not job.error:
                    own = {field: copies[field] for field in copies.keys() - {"scheme"}}
                    outcome = self._analyse(job.gene._replace(**own | _model_in(job, copies)))
            except Exception as cause:
                error = str(cause) if isinstance(cause, InputError) else repr(cause)
                outcome["common"]["error"] = error
        common = outcome["common"]
        for name in ("error", "gene_note", "model"):
            for field, copy in copies.items() if common.get(name) else ():
                common[name] = common[name].replace(copy, job.paths[field])
        return outcome

    def _with(self, **changes: Any) -> "Study":
        return replace(self, settings=replace(self.settings, **changes))

    def _test(self, source: Any, **question: Any) -> TopologyResult:
        settings = self._with(**question).settings
        assert isinstance(settings, TopologySettings)
        return decide(comparison_of(source, settings, self.runner), settings, self.runner)

    def _analyse(self, gene: Gene) -> Outcome:
        study = self._with(model=gene.model or self.settings.model, partitions=gene.partitions)
        if gene.trees and self.is_test:
            study = replace(study, trees=read_trees(gene.trees), clades=[])
        elif gene.trees:
            study = replace(study, trees=[read_one_tree("trees", gene.trees)])
        if self.is_test and not is_alignment(gene.file, expected=False):
            study = study if gene.partitions else study._with(site_order=None)
            return study._of_likelihoods(gene.file)
        source, alignment, notes = present_sequences(gene.file, self.settings.data_type)
        taxa, n_sites = TaxonSet(alignment.taxa), alignment.n_sites
        if notes:
            study = study._with(data_type=alignment.data_type)
        if not self.is_test:
            outcome = study._support(source, taxa)
        elif study.clades:
            outcome = study._with(site_order=None)._test_clades(source, taxa)
        else:
            outcome = study._with(site_order=None)._test_trees(source, taxa)
        remarks = " ".join(dict.fromkeys(notes + outcome.pop("notes", [])))
        outcome["common"] = {"n_taxa": len(taxa), "n_sites": n_sites, "gene_note": remarks}
        outcome["common"]["model"] = outcome.pop("model", None)
        return outcome | {"seen": list(filter(taxa.spelling, self.names))}

    def _of_likelihoods(self, file: str) -> Outcome:
        if self.clades:
            raise InputError(f"{file}: --clade needs an alignment, and this is none.")
        trees = list(map(named_newick, self.trees))
        result = self._test(file, trees=trees or None)
        common = {"n_sites": result.input["n_units"], "gene_note": " ".join(result.notes)}
        return {"rows": self._tree_rows(result), "common": common}

    def _test_trees(self, source: Any, taxa: TaxonSet) -> Outcome:
        if not self.trees:
            raise InputError("This is an alignment, so say what to test: --trees or --clade.")
        check_tree_count(len(self.trees), "trees")
        names = own_names(self.trees)
        pruned = [hypotheses.pruned_splits(tree, taxa) for tree in self.trees]
        if len(set(pruned)) == 1:
            why, tied = FEW_TAXA if len(taxa) < 4 else ALL_ALIKE, hypotheses.ties(names, pruned)
            rows = (
                _untestable(name, why, others) for name, others in zip(names, tied, strict=True)
            )
            return {"rows": list(rows)}
        trees = [
            named_newick(replace(tree_of(taxa, sorted(splits)), name=name))
            for name, splits in zip(names, pruned, strict=True)
        ]
        result = self._test(source, trees=trees)
        return {"rows": self._tree_rows(result), **_remarks([result])}

    def _tree_rows(self, result: TopologyResult) -> list[dict[str, Any]]:
        best = _best_trees(result)
        return [
            self._row(row.name, row, row.name in best, best == {row.name}, row.tied_with)
            for row in result.trees
        ]

    def _test_clades(self, source: Any, taxa: TaxonSet) -> Outcome:
        rows, found = [], dict[int, TopologyResult]()
        for clade, group, tied in _pruned(self.clades, taxa):
            members, split = {"members": taxa.members(group)}, taxa.split(group)
            if taxa.is_trivial(group):
                rows.append(_untestable(clade.name, TRIVIAL) | members)
                continue
            # Each has its own search, so they may conflict, and none depends on the others.
            if split not in found:
                found[split] = self._test(source, clade=[members["members"]])
            (row,), best = found[split].clades, _best_trees(found[split])
            holders = best.intersection(row.trees)
            alone = holders == best and not tied
            rows.append(self._row(clade.name, row, bool(holders), alone, tied) | members)
        return {"rows": rows, **_remarks(found.values())}

    def _support(self, source: Any, taxa: TaxonSet) -> Outcome:
        clades = list(self.clades)
        for tree in self.trees:
            hypotheses.check_covers(tree, taxa)
            clades += hypotheses.clades_of(tree, self.outgroup, clades)
        asked = _pruned(clades, taxa)
        if len(taxa) < 4:
            names: list[str | None] = [clade.name for clade, *_ in asked]
            return {"rows": [_untestable(name, FEW_TAXA) for name in names or [None]]}
        outside = hypotheses.pruned_group(self.outgroup, taxa)
        settings = self._with(
            clade=[taxa.members(group) for _, group, _ in asked if not taxa.is_trivial(group)],
            outgroup=taxa.members(outside) if 0 < outside < taxa.everyone else None,
        ).settings
        assert isinstance(settings, SupportSettings)
        result = run_support(source, settings, self.runner)
        by_split = {taxa.split(taxa.group(row.members)): row for row in result.clades}
        if not clades and not self.trees:
            own = (row.members for row in result.clades)
            asked = [(hypotheses.named(sorted(names)), taxa.group(names), []) for names in own]
        rows = []
        for clade, group, tied in asked:
            if taxa.is_trivial(group):
                row = _untestable(clade.name, TRIVIAL)
            else:
                found = by_split[taxa.split(group)]
                row = self._row(clade.name, found, found.in_tree, found.in_tree and not tied, tied)
                if measure := self.deciding_measure:
                    row |= verdict(measure, found.value(measure), self.level)
                    if not clades and "si" in result.measures:  # It was found in this gene.
                        row["supported"] = found.value("si").reaches(1 - self.level)
            rows.append(row | {"members": taxa.members(group), "selected": not clades})
        rows = rows or [_untestable(None, "the tree has no clade")]
        return {"rows": rows, "tree": result.tree, **_remarks([result])}

    def _row(
        self, name: str, row: Hypothesis, best: bool, preferred: bool, tied: list[str]
    ) -> dict[str, Any]:
        measures = with_support(self.settings.plan.measures)
        measured = (measure + end for measure in measures for end in ("", "_se", "_status"))
        fields = ("lnl", "delta", "length", *measured, "rejected", "doubtful", "supported")
        fields += ("note", "caveats")
        fields += ("topology",) if Caveat.RESOLVED in row.caveats else ()
        return {field: row[field] for field in fields if field in row} | {
            "hypothesis": name,
            "status": TESTED,
            "best": best,
            "preferred": preferred,
            "tied_with": tied,
        }


def _model_in(job: Job, copies: dict[str, str]) -> dict[str, str]:
    """Return the gene's model, with the copy in place of its file of rates."""
    if "model" not in copies:
        return {}
    return {"model": str(job.gene.model).replace(job.paths["model"], copies["model"], 1)}


@contextmanager
def _as_files(job: Job) -> Iterator[dict[str, str]]:
    """Yield the paths of copies of a gene's files, by field."""
    try:
        with tempfile.TemporaryDirectory(prefix="cladeconf-") as folder:
            copies = {}
            for field, content in job.contents.items():
                # The scheme is found beside the likelihoods, by their common prefix.
                name = Path(job.paths[field]).name
                home = Path(folder, "file" if field == "scheme" else field)
                home.mkdir(exist_ok=True)
                copies[field] = str(home / name)
                Path(copies[field]).write_bytes(content)
            yield copies
    except OSError as error:
        raise InputError(
            f"Cannot write a temporary file: {error.strerror}. Make room, or set TMPDIR."
        ) from error


def named_newick(tree: Tree) -> str:
    """Return text from which `read_trees` gets a tree and its name."""
    return (f"{quote(tree.name, PLAIN_WORD)} " if tree.name else "") + format_newick(tree)


def _untestable(name: str | None, why: str, tied: Sequence[str] = ()) -> dict[str, Any]:
    return {"hypothesis": name, "status": UNTESTABLE, "tied_with": list(tied), "note": why}


def _remarks(results: Collection[Result]) -> Outcome:
    model = next((result.settings["model"] for result in results), None)
    return {"model": model, "notes": [note for result in results for note in result.notes]}


def _best_trees(result: TopologyResult) -> set[str]:
    best = result.ranked_trees[0]
    return {best.name, *best.tied_with}


def _pruned(clades: list[Clade], taxa: TaxonSet) -> list[tuple[Clade, int, list[str]]]:
    """Return each clade, what is left of it, and the others of which the same is left."""
    groups = [hypotheses.pruned_group(clade.members, taxa) for clade in clades]
    splits = [None if taxa.is_trivial(group) else taxa.split(group) for group in groups]
    return list(zip(clades, groups, hypotheses.ties([c.name for c in clades], splits), strict=True))
