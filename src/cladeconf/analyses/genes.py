"""What each gene contributes to the differences between trees."""

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.errors import InputError, name_some
from cladeconf.model.partitions import Partitions
from cladeconf.model.site_likelihoods import SiteLikelihoods
from cladeconf.results.rows import Row
from cladeconf.results.text import tree_called

# With this many repeated columns, their arrangement is no accident.
TELLING_REPEATS = 20


def locate_genes(likelihoods: SiteLikelihoods, partitions: Partitions) -> tuple[Ints, list[str]]:
    """Return the gene of each column of the site likelihoods, and notes on how it was found."""
    if not likelihoods.in_site_order:
        raise InputError(
            f"partitions: these {likelihoods.source} likelihoods are listed by site pattern, not "
            "in the order of the alignment, so a position does not tell a site's gene. Leave out "
            "--partitions, or write the site likelihoods with IQ-TREE (-wsl) or RAxML."
        )
    genes, in_turn = partitions.gene_of_site, np.sort(partitions.gene_of_site)
    if np.array_equal(genes, in_turn):
        return genes, []
    # A partitioned IQ-TREE run lists gene after gene. Each has its own model, so in the right
    # order no column recurs in another gene.
    sample = likelihoods.values[:8]
    patterns = np.unique(np.exp(np.arange(len(sample)) / 8) @ sample, return_inverse=True)[1]
    as_aligned, as_listed = (_recurring_sites(patterns, order) for order in (genes, in_turn))
    if as_aligned >= 10 * as_listed + TELLING_REPEATS:
        return in_turn, [
            "The site likelihoods are listed gene after gene, as a partitioned IQ-TREE run "
            "writes them, and were assigned to genes in that order."
        ]
    if "IQ-TREE" in likelihoods.source and as_listed < TELLING_REPEATS:
        raise InputError(
            "partitions: IQ-TREE lists the sites of a partitioned run gene after gene, and those "
            "of other runs as aligned, and these values do not show which. Give partitions in "
            "which each gene is one range of the file's columns, in order."
        )
    return genes, []


def _recurring_sites(patterns: Ints, genes: Ints) -> int:
    """Count the sites whose pattern also occurs in another gene."""
    some_gene = np.empty(patterns.max() + 1, dtype=genes.dtype)
    some_gene[patterns] = genes
    return int(np.isin(patterns, patterns[some_gene[patterns] != genes]).sum())


def gene_leads(values: Floats, genes: Ints, best: int) -> Floats:
    """Return, for each gene (rows), how far each tree's log-likelihood is behind the best's."""
    return np.column_stack([np.bincount(genes, values[best] - row) for row in values])


def gene_rows(names: tuple[str, ...], genes: Ints, leads: Floats, trees: list[str]) -> list[Row]:
    """Return the table of genes."""
    return [
        Row(name=name, n_sites=int(size), best=trees[lead.argmin()], delta=lead.tolist())
        for name, size, lead in zip(names, np.bincount(genes), leads, strict=True)
    ]


def deciding_genes(names: tuple[str, ...], lead: Floats, winner: str, rival: str) -> list[str]:
    """Return a note if the winner owes its lead over a rival to a tenth of the genes, or one."""
    few, net = max(1, round(len(lead) / 10)), lead.sum()
    order = np.argsort(-lead, kind="stable")
    needed = int(np.argmax(np.cumsum(lead[order]) >= net)) + 1
    if needed > few or len(lead) < 3:
        return []
    deciding = order[: min(few, max(needed, np.count_nonzero(lead >= net)))]
    listed = name_some(f"{names[gene]} {lead[gene]:+.1f}" for gene in deciding)
    return [
        f"Few genes decide the winner: {len(deciding)} of {len(lead)} ({listed}) give "
        f"{lead[deciding].sum():+.1f} of the net {net:+.1f} by which {tree_called(winner)} "
        f"leads {tree_called(rival)}, which the others prefer. Check their alignments, and "
        "compare with --resample genes."
    ]
