"""Genes that are in files of their own: a folder, a list, or a NEXUS file that names them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cladeconf.analyses.inputs.checks import paths_in
from cladeconf.analyses.inputs.spellings import near_misses, same_taxa
from cladeconf.caveats import Alarm
from cladeconf.data.alignment import Alignment
from cladeconf.data.concatenation import concatenate
from cladeconf.data.genes import Genes
from cladeconf.errors import InputError, name_some
from cladeconf.formats.alignments import looks_like_alignment, read_alignment_file
from cladeconf.formats.partitions import LinkedGene, read_linked_genes
from cladeconf.formats.sitelh.files import file_labels
from cladeconf.wording import count_of


class GeneFiles(NamedTuple):
    """Where the genes are, if not in one alignment, and what was passed over."""

    genes: list[LinkedGene]
    notes: list[str]

    @property
    def identity(self) -> list[Any]:
        """That by which a checkpoint knows them. A path counts by its file's content."""
        return [(gene.name.encode(), gene.file) for gene in self.genes]


class Joined(NamedTuple):
    alignment: Alignment
    genes: Genes
    notes: list[str]


def gene_files(source: Any) -> GeneFiles:
    """Find the genes of a folder, of several files, or of a NEXUS file that names files."""
    paths, notes = paths_in(source), []
    if len(paths) == 1 and not Path(paths[0]).is_dir():
        linked = read_linked_genes(paths[0]) if Path(paths[0]).is_file() else []
        home = Path(paths[0]).parent
        return GeneFiles([gene._replace(file=found_from(home, gene.file)) for gene in linked], [])
    files = []
    for path in paths:
        own, others = _alignments_in(path) if Path(path).is_dir() else ([path], [])
        files += own
        if others:
            notes.append(f"These files of {path} are no alignments: {name_some(others)}.")
    check_given_once(files)
    named = zip(file_labels(files), files, strict=True)
    return GeneFiles([LinkedGene(name, file, None, None, np.arange) for name, file in named], notes)


def files_in(folder: str) -> list[str]:
    """Return a folder's files that are not hidden, in order of name."""
    try:
        with os.scandir(folder) as entries:
            return sorted(e.path for e in entries if not e.is_dir() and not e.name.startswith("."))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Give a folder that can be read.") from None


def found_from(home: Path, named: str) -> str:
    """Look for a file beside the one that names it, and only then in the working directory."""
    path = os.path.expanduser(named)  # noqa: PTH111 (Path's raises on an unknown user)
    return path if not (home / path).exists() and Path(path).exists() else str(home / path)


def check_given_once(files: Sequence[str]) -> None:
    seen = set()
    for file in files:
        if (real := os.path.realpath(file)) in seen:
            raise InputError(f"{file} is given twice, and would count twice. Give it once.")
        seen.add(real)


def _alignments_in(folder: str) -> tuple[list[str], list[str]]:
    """Return a folder's alignments, and the names of its other files.

    A file that is named like the alignments counts as one, so that a damaged gene is not lost.
    """
    files = files_in(folder)
    endings = {_ending(file) for file in files if _starts_as_alignment(file)}
    if not endings:
        raise InputError(f"{folder}: this folder has no alignment. Give one for each gene.")
    others = [Path(file).name for file in files if _ending(file) not in endings]
    return [file for file in files if _ending(file) in endings], others


def _ending(file: str) -> str:
    return Path(file.removesuffix(".gz")).suffix.lower()


def _starts_as_alignment(file: str) -> bool:
    try:
        return looks_like_alignment(file, with_matrix=True)
    except InputError:
        return False


def join_genes(files: GeneFiles, data_type: str | None) -> Joined:
    """Read the genes, and concatenate them by the names of their taxa."""
    read, genes, notes = cache(read_alignment_file), [], list(files.notes)
    for gene in files.genes:
        alignment, kept, own_notes = read(gene.file, data_type or gene.data_type)
        notes += [f"{gene.file}: {note}" for note in own_notes]
        sites = gene.sites(len(kept))
        if len(sites) < len(kept):
            alignment = alignment.subset((np.cumsum(kept) - 1)[sites[kept[sites]]])
        genes.append(alignment)
    usual, merged = same_taxa([gene.taxa for gene in genes])
    genes = [replace(gene, taxa=tuple(map(usual.__getitem__, gene.taxa))) for gene in genes]
    _check_linked(genes, files.genes)
    if merged:
        notes.append(f"These spellings were taken for one taxon each: {_pairs(merged)}.")
    if near := near_misses([gene.taxa for gene in genes]):
        notes.append(
            f"{Alarm.NEAR_NAMES} and are never in one gene, but count as two taxa each: "
            f"{_pairs(near)}. Spell them alike if they are one."
        )
    of_site = np.repeat(np.arange(len(genes)), [gene.n_sites for gene in genes])
    names = tuple(gene.name for gene in files.genes)
    return Joined(concatenate(genes), Genes(names, of_site), list(dict.fromkeys(notes)))


def _pairs(pairs: Sequence[tuple[str, str]]) -> str:
    return name_some((f"{first} and {second}" for first, second in pairs), 20)


def _check_linked(genes: Sequence[Alignment], files: Sequence[LinkedGene]) -> None:
    """Refuse genes that no chain of shared taxa links to the largest one."""
    largest = max(range(len(genes)), key=lambda place: len(genes[place].taxa))
    reached, apart, n_reached = set(genes[largest].taxa), list(range(len(genes))), 0
    while n_reached < (n_reached := len(reached)):
        linked = {place for place in apart if not reached.isdisjoint(genes[place].taxa)}
        reached.update(name for place in linked for name in genes[place].taxa)
        apart = [place for place in apart if place not in linked]
    if apart:
        raise InputError(
            f"{name_some(files[place].file for place in apart)}: no taxon is shared with "
            f"{files[largest].file}. Its names are such as {genes[largest].taxa[0]!r}, and these "
            f"such as {genes[apart[0]].taxa[0]!r}. Give each taxon one name in all the genes."
        )


def coverage(alignment: Alignment, genes: Genes) -> tuple[dict[str, Any], str]:
    """Return how many genes each taxon has data for, and a sentence that sums it up."""
    n_genes = len(genes.names)
    has_data = (row[alignment.pattern_of_site] != len(alignment.states) for row in alignment.codes)
    present = np.array([np.bincount(genes.gene_of_site, row, n_genes) > 0 for row in has_data])
    by_taxon = dict(zip(alignment.taxa, present.sum(axis=1).tolist(), strict=True))
    share, note = float(present.mean()), f"Joined {count_of(n_genes, 'gene')} by name."
    if share == 1:
        note += f" Each has all {len(by_taxon):,} taxa."
    else:
        poorest = sorted(by_taxon.items(), key=lambda item: (item[1], item[0]))[:3]
        listed = name_some(f"{name} ({count:,})" for name, count in poorest if count < n_genes)
        note += (
            f" The coverage is {min(share, 0.99):.0%}: a gene has {share * len(by_taxon):.1f} of "
            f"the {len(by_taxon):,} taxa on average. Those with the fewest genes are {listed}."
        )
    return {"coverage": share, "genes_of_taxon": by_taxon}, note
