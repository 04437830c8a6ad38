"""Alignments, from files in any common format or from objects in memory."""

from cladeconf.formats.alignments.detect import looks_like_alignment
from cladeconf.formats.alignments.reading import (
    AlignmentSource,
    read_alignment,
    read_alignment_file,
)

__all__ = ["AlignmentSource", "looks_like_alignment", "read_alignment", "read_alignment_file"]
