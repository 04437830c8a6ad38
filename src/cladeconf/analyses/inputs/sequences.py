"""Reads and checks an alignment, and sets up how it is resampled."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.checks import paths_in
from cladeconf.arrays import Bools, Ints
from cladeconf.data.alignment import Alignment
from cladeconf.data.genes import Genes
from cladeconf.errors import InputError, name_some
from cladeconf.formats.alignments import read_alignment_file
from cladeconf.formats.partitions import read_partition_file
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
        }


def load_sequences(
    source: Any,
    data_type: str | None,
    partitions: checks.Path | None,
    resample: str,
    model_by_gene: bool = False,
) -> Sequences:
    """Return an alignment of at least four taxa, ready for resampling."""
    (alignment, kept, notes), files = read_alignment_file(source, data_type), paths_in(source)
    if n_excluded := len(kept) - alignment.n_sites:
        notes.append(
            f"{n_excluded:,} of the {len(kept):,} sites were left out, as the file's exset or "
            "exclude command asks. Site numbers in the results count only the others."
        )
    if not 4 <= len(alignment.taxa) <= options.MAX_TAXA:
        raise InputError(
            f"{name_some(files) or 'alignment'}: there are {len(alignment.taxa):,} sequences "
            f"({name_some(alignment.taxa)}). Give at least four, as fewer have only one unrooted "
            f"tree, and at most {options.MAX_TAXA:,}."
        )
    has_own = bool(files) and alignment.source.upper().startswith("NEXUS")
    checks.check_genes_given(resample, partitions is not None or has_own)
    if partitions is None and resample != "sites":
        partitions = files[0]
    parts, starts = None, None
    models: list[str | None] = []
    if partitions is None and model_by_gene and alignment.type_of_site is not None:
        alignment, _ = alignment.by_gene(alignment.type_of_site)
    if partitions is not None:
        parts, models, types, excluding_line = read_partition_file(partitions, kept)
        if model_by_gene and len(types) > 1 and alignment.type_of_site is None:
            raise InputError(
                f"{partitions}: the genes are of several types ({name_some(sorted(types))}), and "
                f"the whole alignment was read as {alignment.data_type}. Give it as NEXUS with "
                "such as 'format datatype=mixed(dna:1-300,protein:301-600)'."
            )
        if excluding_line and os.fspath(partitions) not in files:
            notes.append(
                f"The exclusion on line {excluding_line} of the partition file was not applied: "
                "only the alignment's own file can exclude sites."
            )
        if resample == "sites" and not model_by_gene:
            notes.append("The partitions are not used: choose how with --resample.")
        else:
            alignment, starts = alignment.by_gene(parts.gene_of_site)
    scheme = Scheme(alignment.counts, resample, starts)
    checks.scheme_notes(scheme)  # Refuses too few units now, and not after the work.
    return Sequences(alignment, scheme, parts, starts, models, files, kept, notes)
