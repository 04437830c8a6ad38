"""From a path or an object to an alignment."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from cladeconf.errors import InputError
from cladeconf.formats.alignments import detect, objects
from cladeconf.formats.alignments.alphabets import DATA_TYPES
from cladeconf.formats.alignments.encoding import encode
from cladeconf.formats.text import FilePath, open_text
from cladeconf.model.alignment import Alignment

AlignmentSource = FilePath | Mapping[Any, Any] | Iterable[Any]


def read_alignment(source: AlignmentSource, data_type: str | None = None) -> Alignment:
    """Read aligned sequences and compress them to patterns.

    Parameters
    ----------
    source
        The path of a FASTA, PHYLIP, PAML, NEXUS, Clustal or Stockholm file, gzipped or not; a
        mapping of names to sequences; or Biopython records or an alignment of them.
    data_type
        ``dna``, ``protein`` or ``discrete``. By default, what the file declares or else what
        the letters show.
    """
    if data_type is not None and data_type not in DATA_TYPES:
        raise InputError(f"{data_type!r} is not a data type. Give one of {', '.join(DATA_TYPES)}.")
    if not isinstance(source, str | os.PathLike):
        return encode(objects.read(source), data_type)
    with open_text(source) as text:
        return encode(detect.read_any(text), data_type)
