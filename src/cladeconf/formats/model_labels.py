"""Which labels in a partition file are models, and not names or types of data."""

import re
from collections.abc import Sequence

from cladeconf.formats.model_names import KNOWN, PROTEIN_MATRICES, model_key, out_of_scope

_TYPES = re.compile(r"DNA[FX]?|AA|PROT|AUTO[FX]?|BINX?|MULTIX?|MORPH|MFP|", re.IGNORECASE)
_SUFFIX = re.compile(r"\+\s*(F[OQCUE]?|I[OUC]?|[GRC]\d*m?|ASC\w*)\s*(\+|\{|$)", re.IGNORECASE)
_FIRST_TERM = re.compile(r"[^+{]*")
_PROTEIN = {name.lower() for name in PROTEIN_MATRICES}
_FREQUENCIES = {"": "", "f": "+F", "x": "+FO"}


def models_in(labels: Sequence[str], *, is_nexus: bool) -> list[str | None]:
    """Return the model that each gene's label names, if it names one."""
    labels = [label.strip() for label in labels]
    if not is_nexus:
        return [_of_raxml_8(label) or _model(label) for label in labels]
    # Genes are called rev or tim too, so these are models only if none of them is a name.
    are_models = all(_model(label) or _TYPES.fullmatch(label) for label in labels)
    return [_model(label) if are_models or _SUFFIX.search(label) else None for label in labels]


def _model(label: str) -> str | None:
    first = "".join(_FIRST_TERM.findall(label)[:1]).strip()
    is_named = model_key(first) in KNOWN or re.fullmatch(r"\d{6}|MULTI\d+_MK", first, re.IGNORECASE)
    return label if is_named or _SUFFIX.search(label) or out_of_scope(first) else None


def _of_raxml_8(label: str) -> str | None:
    """Its files name a protein matrix alone, and leave the gamma rates to the command line."""
    for ending, frequencies in _FREQUENCIES.items():
        matrix = label[: len(label) - len(ending)]
        if label.lower().endswith(ending) and model_key(matrix) in _PROTEIN:
            return f"{matrix}{frequencies}+G4"
    return None
