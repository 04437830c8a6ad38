"""Finds which site of the alignment each column of another program's likelihoods is for.

A partitioned IQ-TREE run lists its sites part after part, and range after range. If it has merged
parts, it also sorts the sites of each original part by their patterns.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cladeconf.analyses.inputs import checks
from cladeconf.arrays import Floats, Ints
from cladeconf.data.genes import Genes
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError, name_some
from cladeconf.formats.partitions import read_ranges

# Every partitioned run writes the first, and one that selects models the second too.
SCHEME_SUFFIXES = (".best_model.nex", ".best_scheme.nex")
# The last two may be IQ-TREE's values, renamed or converted.
UNSURE_SOURCES = ("IQ-TREE", "TREE-PUZZLE layout", "CONSEL")
# With this many repeated columns, their arrangement is no accident.
TELLING_REPEATS = 20

ORDERS = {
    "alignment": "in the order of the alignment",
    "partitions": "gene after gene, in the order of the partition file",
}
REMEDY = (
    "Put the run's .best_model.nex or .best_scheme.nex beside the file, under the same prefix. Or "
    "give --site-order alignment for a run without partitions, or --site-order partitions for one "
    "with just these, unmerged."
)


def scheme_beside(path: str) -> str | None:
    """Return the file in which IQ-TREE has recorded the parts of the run that wrote a .sitelh."""
    prefix = Path(path.removesuffix(".gz"))
    if prefix.suffix.lower() != ".sitelh":
        return None
    beside = (prefix.with_suffix(suffix) for suffix in SCHEME_SUFFIXES)
    return next((os.fspath(file) for file in beside if file.is_file()), None)


def as_aligned(
    likelihoods: SiteLikelihoods,
    files: Sequence[str],
    genes: Genes,
    partition_file: checks.Path,
    site_order: str | None,
) -> tuple[SiteLikelihoods, str]:
    """Return likelihoods whose columns the genes' ranges count, and a note on the order."""
    if not likelihoods.in_site_order:
        raise InputError(
            f"partitions: these {likelihoods.source} likelihoods are listed by site pattern, not "
            "in the order of the alignment, so a position does not tell a site's gene. Leave out "
            "--partitions, or write the site likelihoods with IQ-TREE (-wsl) or RAxML."
        )
    n_sites, where = likelihoods.n_sites, name_some(files) or "site likelihoods"
    patterns = _patterns(likelihoods.values)
    schemes = [scheme for scheme in map(scheme_beside, files) if scheme]
    if site_order:
        by_gene = site_order == "partitions"
        ranges = read_ranges(partition_file, n_sites) if by_gene else [np.arange(n_sites)]
        order = f"{ORDERS[site_order]}, as --site-order says"
        if schemes:
            order += f", whatever the order in {name_some(schemes)}"
    elif schemes:
        ranges = _ranges_of_runs(schemes, len(files), n_sites, where)
        order = f"part after part, in the order of {name_some(schemes)}"
    else:
        _check_aligned(likelihoods.source, patterns, genes.gene_of_site, where)
        ranges, order = [np.arange(n_sites)], ORDERS["alignment"]
    note = f"The site likelihoods were taken to be listed {order}."
    sizes = list(map(len, ranges))
    shuffled = bool(schemes) and not site_order and _are_sorted(patterns, sizes)
    if shuffled and any(np.ptp(genes.gene_of_site[sites]) for sites in ranges):
        raise InputError(
            f"{where}: IQ-TREE has shuffled the sites within each part, as it does when it merges "
            "parts, and these partitions divide such a part. Give the partitions of that run."
        )
    columns = np.argsort(np.concatenate(ranges))
    if np.any(np.diff(columns) < 0):
        likelihoods = replace(likelihoods, values=likelihoods.values.take(columns, axis=1))
    return replace(likelihoods, in_site_order=not shuffled), note


def _ranges_of_runs(schemes: list[str], n_files: int, n_sites: int, where: str) -> list[Ints]:
    first, *others = (read_ranges(scheme, n_sites) for scheme in schemes)
    if len(schemes) < n_files:
        others.append([np.arange(n_sites)])
    if any(not np.array_equal(np.concatenate(first), np.concatenate(each)) for each in others):
        raise InputError(
            f"{where}: the runs list their sites in different orders, by {name_some(schemes)}. "
            "Score all the trees in one run."
        )
    return first


def _check_aligned(source: str, patterns: Ints, genes: Ints, where: str) -> None:
    """Refuse columns that may be in another order than the alignment's, if that would matter."""
    # A site in no gene goes with the last one before it that has a gene.
    genes = genes[np.maximum.accumulate(np.where(genes < 0, 0, np.arange(len(genes))))].clip(0)
    in_turn = np.sort(genes)
    if not np.array_equal(genes, in_turn):
        # Each part has its own model, so in the right order no value recurs in another gene.
        aligned, listed = (_recurring_sites(patterns, order) for order in (genes, in_turn))
        if any(name in source for name in UNSURE_SOURCES) or (
            aligned >= 10 * listed + TELLING_REPEATS
        ):
            raise InputError(
                f"{where}: a partitioned IQ-TREE run lists its sites gene after gene, and other "
                f"runs as they are aligned. Nothing says which this is. {REMEDY}"
            )
    sizes = np.bincount(genes).tolist()
    if "IQ-TREE" in source and len(sizes) > 1 and _are_sorted(patterns, sizes):
        raise InputError(
            f"{where}: equal values stand together, as they do after IQ-TREE has merged parts "
            f"(MFP+MERGE), so a position does not tell a site's gene. {REMEDY}"
        )


def _patterns(values: Floats) -> Ints:
    """Number the distinct columns, which a few trees are enough to tell apart."""
    sample = values[:8]
    weights = np.exp(np.arange(len(sample)) / 8)
    return np.unique(np.sum(weights[:, None] * sample, axis=0), return_inverse=True)[1]


def _recurring_sites(patterns: Ints, genes: Ints) -> int:
    """Count the sites whose pattern also occurs in another gene."""
    some_gene = np.empty(patterns.max() + 1, dtype=genes.dtype)
    some_gene[patterns] = genes
    return int(np.isin(patterns, patterns[some_gene[patterns] != genes]).sum())


def _are_sorted(patterns: Ints, sizes: Sequence[int]) -> bool:
    """Say whether a pattern, once left, comes back in its stretch far less often than by chance."""
    returns = by_chance = 0.0
    for stretch in np.split(patterns, np.cumsum(sizes)[:-1]):
        counts = np.unique(stretch, return_counts=True)[1]
        returns += np.count_nonzero(np.diff(stretch)) + 1 - len(counts)
        by_chance += len(stretch) - counts @ counts / len(stretch) + 1 - len(counts)
    return by_chance >= TELLING_REPEATS and returns < by_chance / 3
