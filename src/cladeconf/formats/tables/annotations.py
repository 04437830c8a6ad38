"""The rows and columns that programs write beside their counts, and that are no data."""

import re
from collections.abc import Sequence

# Names count without case or punctuation. In each pair, the first are annotation wherever they
# stand. The second could name a sample or a trait, and are annotation only beside one of the first.
_COLUMNS = (
    (
        "chr chrom chromosome seqnames strand "
        "genelength transcriptlength efflength effectivelength",
        "start end stop length width",
    ),
    ("basemean log2foldchange lfcse padj", "stat"),  # DESeq2
    ("aveexpr adjpval", "t b"),  # limma
    ("logcpm", "f lr"),  # edgeR
    ("logfc pvalue qvalue fdr", ""),
    ("numotus numasvs", "label"),  # mothur
    ("description note notes remark remarks comment comments", ""),
)
_GENES = re.compile(r"(ensembl)?(gene|transcript|feature|target)s?(id|name|symbol)?")
# The reads that HTSeq and STAR gave to no gene.
_UNASSIGNED = re.compile(
    r"_*+(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)
_OF_SAMPLES = re.compile(r"batch|group|condition|treatment|replicate|rep|class|lane|run", re.I)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def annotation_columns(titles: Sequence[str]) -> set[int]:
    """Return the places of the columns whose titles say that they are no data."""
    names, found = list(map(_plain, titles)), set[str]()
    for sure, unsure in _COLUMNS:
        of_genes = "length" in unsure and any(map(_GENES.fullmatch, names[:1]))
        if of_genes or not {*sure.split()}.isdisjoint(names):
            found.update(sure.split(), unsure.split())
    return {c for c, name in enumerate(names) if name in found or is_unassigned(titles[c])}


def is_unassigned(name: str) -> bool:
    """Say whether a row or column counts the reads that belong to no gene."""
    return _UNASSIGNED.fullmatch(name) is not None


def describes_samples(name: str) -> bool:
    """Say whether a row just under the header, even of numbers, describes the columns."""
    return _OF_SAMPLES.fullmatch(name) is not None
