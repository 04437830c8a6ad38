"""Reads and checks an alignment, and sets up how it is resampled."""

from dataclasses import dataclass
from typing import Any

from cladeconf import options
from cladeconf.analyses import checks
from cladeconf.analyses.topology_input import paths_in
from cladeconf.arrays import Ints
from cladeconf.errors import InputError, name_some
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.partitions import read_partitions
from cladeconf.model.alignment import Alignment
from cladeconf.model.partitions import Partitions
from cladeconf.resampling.schemes import Scheme


@dataclass(frozen=True)
class Sequences:
    """An alignment whose patterns are those of the scheme."""

    alignment: Alignment
    scheme: Scheme
    resample: str
    partitions: Partitions | None
    gene_starts: Ints | None
    files: list[str]
    notes: list[str]

    def describe(self) -> dict[str, Any]:
        """Return the ``input`` of a result."""
        return {
            "files": self.files,
            "format": self.alignment.source,
            "data_type": self.alignment.data_type,
            "n_items": len(self.alignment.taxa),
            "n_units": self.alignment.n_sites,
            "n_genes": len(self.partitions.names) if self.partitions else 0,
        }


def load_sequences(
    source: Any,
    data_type: str | None,
    partitions: checks.Path | None,
    resample: str,
    *,
    model_by_gene: bool = False,
) -> Sequences:
    """Return an alignment of at least four taxa, ready for resampling."""
    if data_type is not None:
        data_type = checks.choice("data_type", data_type, options.DATA_TYPES)
    alignment, files = read_alignment(source, data_type), paths_in(source)
    if not 4 <= len(alignment.taxa) <= options.MAX_TAXA:
        raise InputError(
            f"{name_some(files) or 'alignment'}: there are {len(alignment.taxa):,} sequences "
            f"({name_some(alignment.taxa)}). Give at least four, as fewer have only one unrooted "
            f"tree, and at most {options.MAX_TAXA:,}."
        )
    has_own = bool(files) and alignment.source.upper().startswith("NEXUS")
    resample = checks.scheme_name(resample, partitions is not None or has_own)
    if partitions is None and resample != "sites":
        partitions = files[0]
    parts, starts, notes = None, None, []
    if partitions is not None:
        parts = read_partitions(partitions, alignment.n_sites)
        if resample == "sites" and not model_by_gene:
            notes.append("The partitions are not used: choose how with --resample.")
        else:
            alignment, starts = alignment.by_gene(parts.gene_of_site)
    scheme = Scheme(alignment.counts, resample, starts)
    return Sequences(
        alignment, scheme, resample, parts, starts, files, notes + checks.scheme_notes(scheme)
    )
