"""Support and consensus from the replicate trees of another program."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, get_args

import numpy as np

from cladeconf import options
from cladeconf.analyses.clades.concordance import concordance, with_fields
from cladeconf.analyses.clades.reported import ReportedClades, Rooting
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.groups import check_testable, requested_groups
from cladeconf.analyses.inputs.trees import OtherTaxa, on_taxa, read_one_tree
from cladeconf.analyses.measuring import row_fields
from cladeconf.arrays import Floats, finite_array
from cladeconf.confidence.estimates import Estimates, mean_share, proportion
from cladeconf.data.concordance import decisive_genes
from cladeconf.data.consensus import consensus_splits, tree_of
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.formats.trees import is_tree_file, iter_trees
from cladeconf.measures import Use
from cladeconf.results.support import ConsensusResult

BATCH_NODES = 2**19


def consensus(
    trees: Any,
    *,
    onto: Any = None,
    clade: Any = None,
    rule: options.ConsensusRule = "majority",
    measures: checks.Names | None = None,
    burn_in: float = 0,
    outgroup: checks.Names | None = None,
    root: options.Root | None = None,
) -> ConsensusResult:
    """Summarise replicate trees, from a bootstrap or from MCMC, reading them one batch at a time.

    Trees count as unrooted, and by their ``[&W]`` weights if they have any. The standard errors
    take the trees to be independent, which those of an MCMC sample are not.

    Parameters
    ----------
    trees
        A file, a list of files, or Newick strings.
    onto
        Report the clades of this tree, and not those of the consensus.
    clade
        Also report this group of taxa, or each of a list of groups.
    rule
        The consensus: ``majority``, ``extended`` (majority) or ``strict``.
    measures
        Any of ``bp tbe gcf``. By default the first two with ``onto``, and otherwise ``bp``. For
        ``gcf``, which needs ``onto``, the trees are those of genes. If it is the only measure,
        they may lack taxa.
    burn_in
        The number of trees to skip at the start of each file or, if below 1, their share.
    outgroup, root
        Root the tree that is shown.

    Examples
    --------
    >>> result = cladeconf.consensus(["((A,B),C,D);", "((A,B),C,D);", "((A,C),B,D);"])
    >>> round(result["A,B"].bp, 2)
    0.67
    """
    chosen = checks.measure_list(measures, Use.CONSENSUS, [] if onto is None else ["bp", "tbe"])
    chosen_rule = checks.choice("rule", rule, get_args(options.ConsensusRule))
    rooted_by = None if root is None else checks.choice("root", root, get_args(options.Root))
    burn_in = float(finite_array("burn_in", burn_in, 0))
    if burn_in < 0 or (burn_in > 1 and not burn_in.is_integer()):
        raise InputError(f"burn_in: give a number of trees, or a share below 1, not {burn_in:g}.")
    given = None if onto is None else read_one_tree("onto", onto)
    if "gcf" in chosen and given is None:
        raise InputError(
            "measures: gcf is for the branches of a species tree. Give it with --onto."
        )
    sample, is_gcf_alone = _Sample(trees, burn_in), chosen == ["gcf"]
    taxa = TaxonSet(given.taxa) if given and is_gcf_alone else sample.taxa
    if len(taxa) < 4:
        raise InputError(f"{sample.first}: a tree needs at least four taxa to have a clade.")
    rooting = Rooting.checked(outgroup, rooted_by, taxa)
    requested, group_names = requested_groups(clade, taxa)
    check_testable(requested, taxa)

    def tabulate(tree: Tree) -> tuple[ReportedClades, list[str]]:
        shown, notes = rooting.apply(tree, taxa)
        return ReportedClades(
            shown, taxa, taxa.names, requested, bool(rooting.outgroup or root)
        ), notes

    tally = None
    if given:
        table, notes = tabulate(on_taxa(given, taxa, "onto", sample.notes))
    else:
        if "tbe" in chosen:
            sample.check_rereadable("tbe on the consensus", "give a tree with --onto")
        tally = _Tally(sample, [], transfer=False)
        shares = {split: count / tally.weight for split, count in tally.counts.items()}
        table, notes = tabulate(tree_of(taxa, consensus_splits(shares, chosen_rule, len(taxa))))
    if "gcf" in chosen and not is_gcf_alone:
        sample.check_rereadable("gcf with other measures", "ask for it alone")
    if not is_gcf_alone and (tally is None or "tbe" in chosen):
        tally = _Tally(sample, table.hypotheses, "tbe" in chosen)
    measured = tally.measures(table.hypotheses) if tally else {}
    found = {name: table.for_groups(own) for name, own in measured.items() if name in chosen}
    factors = {}
    if "gcf" in chosen:
        genes = sample.on(taxa, may_lack=True)
        factors["gcf"] = concordance(table, "gcf", decisive_genes(taxa, table.tree, genes))
        found["gcf"] = factors["gcf"].estimates
    fields = with_fields(row_fields({name: found[name] for name in chosen}), factors)
    counts, weight = (tally.counts, tally.weight) if tally else (Counter[int](), 0)
    return ConsensusResult(
        settings={
            "measures": chosen,
            "consensus": chosen_rule,
            "given_tree": given is not None,
            **group_names,
            "burn_in": burn_in,
            "outgroup": table.members(rooting.outgroup),
            "root": rooting.method,
        },
        input={
            "files": sample.files,
            "n_items": len(taxa),
            "n_units": sample.n_trees,
            "weight": weight or sample.n_trees,
        },
        clades=table.rows(fields, counts, weight),
        tree=table.newick(counts, weight) if tally else table.newick_by(found["gcf"]),
        rooted=table.rooted,
        notes=notes + sample.notes,
        diagnostics={"scales": [], "replicates": [], "counts": [], "fits": []},
    )


class _Sample:
    """The trees after the burn-in. A pipe can be gone through only once."""

    def __init__(self, source: Any, burn_in: float) -> None:
        source = list(source) if isinstance(source, Iterator) else source
        items = source if isinstance(source, list | tuple) else [source]
        self.files = [os.fspath(item) for item in items] if all(map(is_tree_file, items)) else []
        self.sources, self.burn_in = self.files or [source], burn_in
        self.n_trees, self.notes = 0, list[str]()
        self._started: Iterator[tuple[str, Tree]] | None = self._read()
        first = next(self._started)
        self._started = chain([first], self._started)
        self.first, self.taxa = first[0], TaxonSet(first[1].taxa)

    def _read(self) -> Iterator[tuple[str, Tree]]:
        for source in self.sources:
            skipped = int(self.burn_in)
            if 0 < self.burn_in < 1:
                self.check_rereadable("a --burn-in below 1", "give a number of trees")
                skipped = int(self.burn_in * sum(1 for _ in iter_trees(source, [])))
            where, number = f"{source}, " if self.files else "", 0
            for number, tree in enumerate(iter_trees(source, self.notes), start=1):
                if number > skipped:
                    yield f"{where}tree {number}", tree
            if number <= skipped:
                raise InputError(
                    f"burn_in: it leaves no tree of the {number:,} in "
                    f"{source if self.files else 'the sample'}. Give a smaller one."
                )

    def check_rereadable(self, need: str, remedy: str) -> None:
        """Refuse a pipe, for something that goes through the trees twice."""
        for file in self.files:
            if Path(file).is_fifo():
                raise InputError(
                    f"{file}: {need} reads the trees twice, and this is a pipe. Save them in a "
                    f"file, or {remedy}."
                )

    def on(self, taxa: TaxonSet, *, may_lack: bool = False) -> Iterator[Tree]:
        """Yield the trees, with the names of some taxa."""
        trees, self._started = self._started or self._read(), None
        for number, (where, tree) in enumerate(trees, start=1):
            self.n_trees = number
            yield on_taxa(tree, taxa, where, self.notes, may_lack=may_lack)

    def batches(self) -> Iterator[tuple[Forest, Floats]]:
        """Yield forests, and the weights of their trees."""
        trees = self.on(self.taxa)
        try:
            while batch := list(islice(trees, max(1, BATCH_NODES // len(self.taxa) // 2))):
                yield Forest.of(batch, self.taxa), np.array([tree.weight for tree in batch])
        except OtherTaxa as error:
            raise InputError(
                f"{error} Gene trees that lack taxa serve for --onto TREE --measures gcf."
            ) from None


class _Tally:
    """The weight of every split of a sample, and the transfer supports of some."""

    def __init__(self, sample: _Sample, splits: list[int], transfer: bool) -> None:
        index = CladeIndex(len(sample.taxa), splits, rooted=False)
        self.counts: Counter[int] = Counter()
        self.weight, self.squared_weight = 0.0, 0.0
        self.transfer, hits = np.zeros((2, len(splits))), np.zeros(len(splits))
        for forest, weights in sample.batches():
            keys = index.keys(forest)
            places = index.find(keys)
            hits += index.count(places, weights)
            self.counts.update(index.unlisted(forest, keys, places, weights))
            if transfer:
                supports = index.transfer_supports(forest)
                self.transfer += [weights @ supports, weights @ supports**2]
            self.weight += float(weights.sum())
            self.squared_weight += float(weights @ weights)
        if not self.weight:
            raise InputError("trees: all their weights are 0. Give some tree a weight.")
        self.counts.update(dict(zip(splits, hits.tolist(), strict=True)))

    def measures(self, splits: list[int]) -> dict[str, Estimates]:
        """Return BP and TBE. The latter is known only for the splits that it was given."""
        # Unequal weights are worth fewer trees (Kish 1965), and tied trees that share a weight of 1
        # are one replicate. Weights that sum to 1 are probabilities.
        size = max(1, round(self.weight**2 / self.squared_weight))
        size = min(size, round(self.weight)) if self.weight >= 2 else size
        unit = size / self.weight
        hits = np.array([self.counts[split] for split in splits], dtype=np.float64)
        return {
            "bp": proportion(hits * unit, size),
            "tbe": mean_share(self.transfer[0] * unit, self.transfer[1] * unit, size, 1),
        }
