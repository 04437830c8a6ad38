"""From a path or an object to an alignment."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, get_args

import numpy as np

from cladeconf.arrays import Bools
from cladeconf.data.alignment import Alignment
from cladeconf.errors import InputError
from cladeconf.formats.alignments import detect, objects
from cladeconf.formats.alignments.encoding import encode
from cladeconf.formats.alignments.sequences import Sequences
from cladeconf.formats.text import FilePath, check_readable, open_text
from cladeconf.options import DataType

AlignmentSource = FilePath | Alignment | Mapping[Any, Any] | Iterable[Any]


class AlignmentFile(NamedTuple):
    """An alignment, which of its source's sites it holds, and what was not applied."""

    alignment: Alignment
    kept: Bools
    notes: list[str]


def read_alignment(source: AlignmentSource, data_type: str | None = None) -> Alignment:
    """Read aligned sequences and compress them to patterns.

    Parameters
    ----------
    source
        The path of a FASTA, PHYLIP, PAML, NEXUS, Clustal, Stockholm, MEGA or TNT file, gzipped or
        not; a mapping of names to sequences; or Biopython records or an alignment of them.
    data_type
        ``dna``, ``protein`` or ``discrete``. By default, what the file declares or else what
        the letters show.
    """
    return read_alignment_file(source, data_type).alignment


def read_alignment_file(source: AlignmentSource, data_type: str | None = None) -> AlignmentFile:
    """Return what `read_alignment` does, with what a NEXUS file says of its sites."""
    if data_type is not None and data_type not in (known := get_args(DataType)):
        raise InputError(f"{data_type!r} is not a data type. Give one of {', '.join(known)}.")
    if isinstance(source, Alignment):
        return AlignmentFile(source, np.ones(source.n_sites, dtype=bool), [])
    if not isinstance(source, str | os.PathLike):
        return _encoded(objects.read(source), data_type)
    with open_text(source) as text:
        sequences = detect.read_any(text)
        check_readable(sequences.names)
        return _encoded(sequences, data_type)


def _encoded(sequences: Sequences, data_type: str | None) -> AlignmentFile:
    alignment = encode(sequences, data_type)
    kept = np.ones(alignment.n_sites, dtype=bool) if sequences.kept is None else sequences.kept
    return AlignmentFile(alignment, kept, sequences.notes)
