"""Reads and checks an alignment, and sets up how it is resampled."""

import os
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.checks import paths_in
from cladeconf.analyses.inputs.exclusions import genes_in_use, named_among
from cladeconf.analyses.inputs.gene_files import coverage, gene_files, join_genes
from cladeconf.analyses.inputs.settings import DataSettings
from cladeconf.arrays import Bools, Ints
from cladeconf.data.alignment import Alignment
from cladeconf.data.genes import Genes
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError, name_some
from cladeconf.formats.alignments import read_alignment_file
from cladeconf.formats.alignments.writing import alignment_file
from cladeconf.formats.partitions import read_partition_file
from cladeconf.formats.schemes import format_scheme
from cladeconf.resampling.schemes import Scheme


@dataclass(frozen=True)
class Sequences:
    """An alignment whose patterns are those of the scheme.

    Attributes
    ----------
    gene_models
        What the partition file names for each gene.
    kept
        Which of the file's sites are in use.
    taxa
        They know which were left out.
    described
        What the ``input`` of a result says of exclusions and coverage.
    reading_notes
        What the files ask for, and whether it was done.
    """

    alignment: Alignment
    scheme: Scheme
    genes: Genes | None
    gene_starts: Ints | None
    gene_models: list[str | None]
    files: list[str]
    kept: Bools
    taxa: TaxonSet
    described: dict[str, Any]
    reading_notes: list[str]

    @property
    def notes(self) -> list[str]:
        return self.reading_notes + checks.scheme_notes(self.scheme)

    @property
    def gene_names(self) -> tuple[str, ...]:
        return self.genes.names if self.genes else ()

    def describe(self) -> dict[str, Any]:
        """Return the ``input`` of a result."""
        return {
            "files": self.files,
            "format": self.alignment.source,
            "data_type": self.alignment.data_type,
            "n_items": len(self.alignment.taxa),
            "n_units": self.alignment.n_sites,
            "n_genes": len(self.gene_names),
            **({} if self.kept.all() else {"n_excluded": int(np.sum(~self.kept))}),
            **self.described,
        }

    def of_each_gene(self) -> list[Alignment]:
        """Return the genes, each with all the taxa."""
        assert self.genes
        of_site = self.genes.gene_of_site
        ends = np.cumsum(np.bincount(of_site))[:-1]
        return list(map(self.alignment.subset, np.split(np.argsort(of_site, kind="stable"), ends)))

    def files_to_save(self) -> dict[str, list[str]]:
        """Return the matrix that is in use and its partitions, by the names of their files."""
        name, lines = alignment_file(self.alignment)
        files = {name: list(lines)}
        if genes := self.genes:
            each = [[name] for name in genes.names]
            files["partitions.nex"] = [format_scheme(each, self.gene_models, genes.gene_of_site)]
        return files


@dataclass
class _Loading:
    """An alignment on its way from the files."""

    alignment: Alignment
    kept: Bools
    notes: list[str]
    genes: Genes | None = None
    models: dict[str, str | None] = field(default_factory=dict)
    described: dict[str, Any] = field(default_factory=dict)

    def divide(self, path: checks.Path, is_own: bool, model_by_gene: bool) -> None:
        """Take the genes from a partition file."""
        self.genes, models, types, excluding_line = read_partition_file(path, self.kept)
        self.models = dict(zip(self.genes.names, models, strict=True))
        if model_by_gene and len(types) > 1 and self.alignment.type_of_site is None:
            raise InputError(
                f"{path}: the genes are of several types ({name_some(sorted(types))}), and the "
                f"whole alignment was read as {self.alignment.data_type}. Give a file for each "
                "gene, or NEXUS with such as 'format datatype=mixed(dna:1-300,protein:301-600)'."
            )
        if excluding_line and not is_own:
            self.notes.append(
                f"The exclusion on line {excluding_line} of the partition file was not applied: "
                "only the alignment's own file can exclude sites."
            )

    def leave_out(self, genes: Any, taxa: Any) -> None:
        """Drop the named genes and taxa, the sites in no gene, and then sequences without data."""
        alignment, sites = self.alignment, None
        if self.genes:
            self.genes, used, excluded, notes = genes_in_use(self.genes, genes)
            self.notes += notes
            self.described |= {"excluded_genes": excluded} if excluded else {}
            if not used.all():
                self.kept[self.kept], sites = used, np.flatnonzero(used)
        named = named_among("exclude-taxa", taxa, alignment.taxa)
        has_data = (alignment if sites is None else alignment.subset(sites)).has_data
        for gone, words in ((named, "as asked"), (~has_data & ~named, "for having no data")):
            if listed := name_some(compress(alignment.taxa, gone), 20):
                self.notes.append(f"Left out {words}: {listed}.")
        if left_out := list(compress(alignment.taxa, named | ~has_data)):
            self.described["excluded_taxa"] = left_out
        if len(left_out) == len(alignment.taxa):
            raise InputError("alignment: no sequence with data is left.")
        if left_out or sites is not None:
            self.alignment = alignment.subset(sites, has_data & ~named)


def load_sequences(source: Any, settings: DataSettings, *, model_by_gene: bool) -> Sequences:
    """Return an alignment of at least four taxa, ready for resampling."""
    files, separate = paths_in(source), gene_files(source)
    if separate.genes:
        alignment, genes, notes = join_genes(separate, settings.data_type)
        models = {gene.name: gene.model for gene in separate.genes}
        loading = _Loading(alignment, np.ones(alignment.n_sites, dtype=bool), notes, genes, models)
    else:
        loading = _Loading(*read_alignment_file(files[0] if files else source, settings.data_type))
    partitions = settings.partitions
    if partitions is None and settings.needs_genes and not separate.genes:
        if not (files and loading.alignment.source.upper().startswith("NEXUS")):
            raise checks.lacking_genes(settings.needs_genes)
        partitions = files[0]
    if n_excluded := int(np.sum(~loading.kept)):
        loading.notes.append(
            f"{n_excluded:,} of the {len(loading.kept):,} sites were left out, as the file's exset "
            "or exclude command asks."
        )
    if partitions is not None:
        loading.divide(partitions, os.fspath(partitions) in files, model_by_gene)
    numbered = loading.alignment.taxa if loading.alignment.source == "TNT" else ()
    loading.leave_out(settings.exclude_genes, settings.exclude_taxa)
    alignment, parts, notes = loading.alignment, loading.genes, loading.notes
    _check_size(alignment, files)
    if not loading.kept.all():
        notes[-1] += " Site numbers in the results count only the sites in use."
    if separate.genes and parts:
        covered, note = coverage(alignment, parts)
        loading.described |= covered
        notes.insert(0, note)

    starts = None
    if parts and (model_by_gene or settings.resample != "sites"):
        alignment, starts = alignment.by_gene(parts.gene_of_site)
    elif model_by_gene and alignment.type_of_site is not None:
        alignment, _ = alignment.by_gene(alignment.type_of_site)
    elif partitions is not None and not settings.needs_genes and loading.kept.all():
        notes.append("The partitions are not used: choose how with --resample.")
    scheme = Scheme(alignment.counts, settings.resample, starts)
    checks.scheme_notes(scheme)  # Refuses too few units now, and not after the work.
    return Sequences(
        alignment,
        scheme,
        parts,
        starts,
        [loading.models[name] for name in parts.names] if parts else [],
        files,
        loading.kept,
        TaxonSet(alignment.taxa, loading.described.get("excluded_taxa", ()), numbered),
        loading.described,
        notes,
    )


def _check_size(alignment: Alignment, files: list[str]) -> None:
    if not 4 <= len(alignment.taxa) <= options.MAX_TAXA:
        raise InputError(
            f"{name_some(files) or 'alignment'}: there are {len(alignment.taxa):,} sequences "
            f"({name_some(alignment.taxa)}). Give at least four, as fewer have only one unrooted "
            f"tree, and at most {options.MAX_TAXA:,}."
        )
