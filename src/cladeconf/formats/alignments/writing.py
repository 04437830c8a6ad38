"""Writes an alignment: as FASTA or, if that cannot say what the letters are, as NEXUS."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from cladeconf.data.alignment import DATA_TYPES, Alignment
from cladeconf.formats.alignments import alphabets
from cladeconf.formats.newick import PLAIN_WORD, quote

_ALPHABETS = {"dna": alphabets.DNA, "protein": alphabets.PROTEIN}
_NEXUS_TYPES = {"dna": "dna", "protein": "protein", "discrete": "standard"}


def alignment_file(alignment: Alignment) -> tuple[str, Iterator[str]]:
    """Return the file's name, and its lines. Missing data of any kind become gaps."""
    if alignment.data_type == "discrete":
        return "alignment.nex", _nexus(alignment)
    rows = _rows(alignment, [(alignment.data_type, slice(None))], "-")
    return "alignment.fasta", (f">{name}\n{row}\n" for name, row in rows)


def _nexus(alignment: Alignment) -> Iterator[str]:
    runs, start = [("discrete", slice(0, alignment.n_sites))], 0
    data_type = "standard"
    if alignment.type_of_site is not None:
        runs = []
        for kind, sites in groupby(alignment.type_of_site.tolist()):
            runs.append((DATA_TYPES[kind], slice(start, start := start + len(list(sites)))))
        listed = (f"{_NEXUS_TYPES[kind]}:{own.start + 1}-{own.stop}" for kind, own in runs)
        data_type = f"mixed({','.join(listed)})"
    yield (
        f"#NEXUS\nbegin data;\n  dimensions ntax={len(alignment.taxa)} nchar={alignment.n_sites};\n"
        f'  format datatype={data_type} symbols="{alignment.states}" gap=- missing=?;\n  matrix\n'
    )
    for name, row in _rows(alignment, runs, None):
        yield f"    {quote(name, PLAIN_WORD)} {row}\n"
    yield "  ;\nend;\n"


def _rows(
    alignment: Alignment, runs: list[tuple[str, slice]], other: str | None
) -> Iterator[tuple[str, str]]:
    tables = {kind: _letters(alignment, kind, other) for kind, _ in runs}
    for name, codes in zip(alignment.taxa, alignment.codes, strict=True):
        row = codes[alignment.pattern_of_site]
        pieces = (row[own].tobytes().decode("latin-1").translate(tables[k]) for k, own in runs)
        yield name, "".join(pieces)


def _letters(alignment: Alignment, data_type: str, other: str | None) -> dict[int, str]:
    """Return each code's letter. A set without one is the ``other``, or else is in braces."""
    states, meanings = _ALPHABETS.get(data_type) or (alignment.states, {})
    known = {frozenset(allowed): letter for letter, allowed in meanings.items()}
    known |= {frozenset(state): state for state in states}
    bits = alignment.state_sets[:, None] >> np.arange(len(states)) & 1
    allowed = ["".join(np.array(list(states))[row > 0]) for row in bits]
    letters = {
        code: known.get(frozenset(own)) or other or f"{{{own}}}" for code, own in enumerate(allowed)
    }
    return letters | {len(alignment.states): "-"}
