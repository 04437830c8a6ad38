"""Analyses one gene of a batch, wherever it is sent."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

from cladeconf.analyses.batch import hypotheses
from cladeconf.analyses.batch.listing import Gene, Job
from cladeconf.analyses.clades.supporting import SupportSettings, run_support
from cladeconf.analyses.inputs.groups import Clade
from cladeconf.analyses.inputs.trees import check_tree_count, read_one_tree
from cladeconf.analyses.test.from_likelihoods import is_alignment
from cladeconf.analyses.test.run import run_test
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.analyses.verdicts import verdict
from cladeconf.caveats import Caveat
from cladeconf.data.consensus import tree_of
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.execution.runner import Runner
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.newick import PLAIN_WORD, format_newick, quote
from cladeconf.formats.trees import own_names, read_trees
from cladeconf.measures import deciding_measure, with_support
from cladeconf.results.base import Result
from cladeconf.results.rows import ConstraintRow, Hypothesis, TreeRow
from cladeconf.results.topology import TopologyResult

TESTED, UNTESTABLE, FAILED = "tested", "untestable", "error"
FEW_TAXA = "the gene has fewer than four taxa, and so only one unrooted tree"
ALL_ALIKE = "on the gene's taxa, all the trees are the same"
NOTHING_LEFT = "on the gene's taxa, every tree obeys it"
RESPELLED = "Some names in the trees were changed, as IQ-TREE does, and were matched."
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
    constraints, groups
        Those of a test instead, by name. With groups, the constraints are their arrangements.
    left_out
        The taxa to leave out of any gene that has them.
    settings
        The options that do not change from gene to gene.
    """

    settings: TopologySettings | SupportSettings
    trees: list[Tree]
    clades: list[Clade]
    outgroup: list[str]
    level: float
    constraints: dict[str, Tree] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    left_out: Sequence[str] = ()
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
        placed = (name for tree in self.constraints.values() for name in tree.taxa)
        return list(dict.fromkeys([*typed, *placed, *self.outgroup, *self.left_out]))

    def __call__(self, job: Job) -> Outcome:
        """Return a gene's outcome. Whatever goes wrong with the gene becomes its row."""
        outcome: Outcome = {"rows": [{"status": FAILED}], "common": {"error": job.error}}
        with _as_files(job) as copies:
            try:
                if not job.error:
                    own = {name: copies[name] for name in copies.keys() - {"scheme"}}
                    outcome = self._analyse(job.gene.changed(own | _model_in(job, copies)))
            except Exception as cause:
                error = str(cause) if isinstance(cause, InputError) else repr(cause)
                outcome["common"]["error"] = error
        common = outcome["common"]
        for name in ("error", "gene_note", "model"):
            for kind, copy in copies.items() if common.get(name) else ():
                common[name] = common[name].replace(copy, job.paths[kind])
        return outcome

    def _with(self, **changes: Any) -> "Study":
        return replace(self, settings=replace(self.settings, **changes))

    def _test(self, source: Any, **question: Any) -> TopologyResult:
        settings = self._with(**question).settings
        assert isinstance(settings, TopologySettings)
        return run_test(source, settings, self.runner)[0]

    def _analyse(self, gene: Gene) -> Outcome:
        study = self._with(model=gene.model or self.settings.model, partitions=gene.partitions)
        if gene.trees and self.is_test:
            study = replace(study, trees=read_trees(gene.trees), clades=[], constraints={})
        elif gene.trees:
            study = replace(study, trees=[read_one_tree("trees", gene.trees)])
        if self.is_test and not is_alignment(gene.part or gene.file, expected=False):
            study = study if gene.partitions else study._with(site_order=None)
            return study._of_likelihoods(gene.file)
        source = gene.part or gene.file
        alignment = read_alignment(source, self.settings.data_type)
        everyone = TaxonSet(alignment.taxa)
        unwanted = hypotheses.pruned_group(self.left_out, everyone)
        taxa = TaxonSet(compress(alignment.taxa, alignment.has_data & ~everyone.mask(unwanted)))
        study, n_sites = study._with(exclude_taxa=everyone.members(unwanted)), alignment.n_sites
        trees = [hypotheses.respelled(tree, everyone) for tree in study.trees]
        changed = any(new.taxa != old.taxa for new, old in zip(trees, study.trees, strict=True))
        study = replace(study, trees=trees)
        if not self.is_test:
            outcome = study._support(source, taxa)
        elif study.clades:
            outcome = study._with(site_order=None)._test_clades(source, taxa)
        elif study.constraints:
            outcome = study._with(site_order=None)._test_constraints(source, taxa)
        else:
            outcome = study._with(site_order=None)._test_trees(source, taxa)
        remarks = " ".join(dict.fromkeys([RESPELLED] * changed + outcome.pop("notes", [])))
        outcome["common"] = {"n_taxa": len(taxa), "n_sites": n_sites, "gene_note": remarks}
        outcome["common"]["model"] = outcome.pop("model", None)
        return outcome | {"seen": list(filter(everyone.spelling, self.names))}

    def _of_likelihoods(self, file: str) -> Outcome:
        if self.clades or self.constraints or self.left_out:
            raise InputError(f"{file}: this is no alignment, and so serves only for --trees.")
        trees = list(map(named_newick, self.trees))
        result = self._test(file, trees=trees or None)
        common = {"n_sites": result.input["n_units"], "gene_note": " ".join(result.notes)}
        return {"rows": self._tree_rows(result), "common": common}

    def _test_trees(self, source: Any, taxa: TaxonSet) -> Outcome:
        if not self.trees:
            raise InputError(
                "This is an alignment, so say what to test: --trees, --clade, --groups or "
                "--constraint."
            )
        check_tree_count(len(self.trees), "trees")
        names = own_names(self.trees)
        pruned = [hypotheses.pruned_splits(tree, taxa) for tree in self.trees]
        if len(set(pruned)) == 1:
            return _all_alike(names, taxa)
        trees = [
            named_newick(replace(tree_of(taxa, sorted(splits)), name=name))
            for name, splits in zip(names, pruned, strict=True)
        ]
        result = self._test(source, trees=trees)
        return {"rows": self._tree_rows(result), **_remarks([result])}

    def _test_constraints(self, source: Any, taxa: TaxonSet) -> Outcome:
        """Test the best trees under the constraints against each other, or a lone one's rivals."""
        pruned = {n: hypotheses.pruned_constraint(t, taxa) for n, t in self.constraints.items()}
        names, forms = list(pruned), [tuple(each.subject) for each in pruned.values()]
        testable = {name: own for name, own in pruned.items() if own.splits}
        if len({*forms}) == 1 < len(names) or (len(names) > 1 and len(testable) < 2):
            return _all_alike(names, taxa)
        if not testable:
            return {"rows": [_untestable(names[0], NOTHING_LEFT)]}
        trees = [named_newick(replace(own.tree, name=name)) for name, own in testable.items()]
        if self.groups:
            members = (hypotheses.pruned_group(own, taxa) for own in self.groups.values())
            groups = {
                n: taxa.members(own) for n, own in zip(self.groups, members, strict=True) if own
            }
            result = self._test(source, groups=groups)
        else:
            result = self._test(source, constraint=trees, among_themselves=len(names) > 1)
        rows, best, found = [], result.best_trees, _rows_of(pruned, result)
        for name, row in found.items():
            if row is None:
                rows.append(_untestable(name, NOTHING_LEFT))
                continue
            holders = best.intersection(row.get("trees") or [row.name])
            same = {row.name, *row.get("tied_with", ())}
            others = [n for n, other in found.items() if other and other.name in same and n != name]
            own = self._row(name, row, bool(holders), holders == best and not others, others)
            rows.append(own | {"topology": row.topology})
        return {"rows": rows, **_remarks([result])}

    def _tree_rows(self, result: TopologyResult) -> list[dict[str, Any]]:
        best = result.best_trees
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
            (row,), best = found[split].clades, found[split].best_trees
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
        return {name: row[name] for name in fields if name in row} | {
            "hypothesis": name,
            "status": TESTED,
            "best": best,
            "preferred": preferred,
            "tied_with": tied,
        }


def _rows_of(
    constraints: dict[str, Constraint], result: TopologyResult
) -> dict[str, TreeRow | ConstraintRow | None]:
    """Return the row in which each constraint was tested, if it was."""
    if result.settings["candidates"] != "groups":
        rows: Sequence[TreeRow | ConstraintRow] = result.constraints or result.trees
        by_name = {row.name: row for row in rows}
        return {name: by_name.get(name) for name in constraints}
    taxa = next(iter(constraints.values())).taxa
    splits = [taxa.splits(read_trees(str(row.topology))[0]) for row in result.trees]
    return {
        name: next(compress(result.trees, map(constraint.holds, splits)))
        for name, constraint in constraints.items()
    }


def _all_alike(names: list[str], taxa: TaxonSet) -> Outcome:
    why, tied = FEW_TAXA if len(taxa) < 4 else ALL_ALIKE, hypotheses.ties(names, [0] * len(names))
    return {"rows": [_untestable(name, why, own) for name, own in zip(names, tied, strict=True)]}


def lost(error: InputError) -> Outcome:
    """Return the outcome of a gene that has ended its process."""
    cause = f"It ended its process twice, perhaps for lack of memory: {error.__cause__}."
    return {"rows": [{"status": FAILED}], "common": {"error": cause}}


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
            for kind, content in job.contents.items():
                # The scheme is found beside the likelihoods, by their common prefix.
                home = Path(folder, "file" if kind == "scheme" else kind)
                home.mkdir(exist_ok=True)
                copies[kind] = str(home / Path(job.paths[kind]).name)
                Path(copies[kind]).write_bytes(content)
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


def _pruned(clades: list[Clade], taxa: TaxonSet) -> list[tuple[Clade, int, list[str]]]:
    """Return each clade, what is left of it, and the others of which the same is left."""
    groups = [hypotheses.pruned_group(clade.members, taxa) for clade in clades]
    splits = [None if taxa.is_trivial(group) else taxa.split(group) for group in groups]
    return list(zip(clades, groups, hypotheses.ties([c.name for c in clades], splits), strict=True))
