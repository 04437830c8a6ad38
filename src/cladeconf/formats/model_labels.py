"""What the labels in a partition file say: a model, a type of data, or nothing but a name."""

import re
from collections.abc import Sequence

from cladeconf.formats.model_names import PROTEIN_MATRICES, model_key, out_of_scope
from cladeconf.formats.substitution import named_type

_TYPES = {
    "dna": re.compile(r"(ASC_)?DNA[FX]?", re.IGNORECASE),
    "protein": re.compile(r"AA|PROT|AUTO[FX]?", re.IGNORECASE),
    "discrete": re.compile(r"(ASC_)?(BIN|MULTI)X?|MORPH", re.IGNORECASE),
}
_SUFFIX = re.compile(r"[+*]\s*(F[OQCUE]?|I[OUC]?|[GRC]\d*m?|ASC\w*)\s*(\+|\{|$)", re.IGNORECASE)
_FIRST_TERM = re.compile(r"[^+{]*")
_PROTEIN = {name.lower() for name in PROTEIN_MATRICES}
_FREQUENCIES = {"": "", "f": "+F", "x": "+FO"}
# IQ-TREE spells a fitted mixture out.
_MATRICES = re.compile(r"MIX\{(LG4[MX])1[^{}]*\}\*(.*)")
_PROFILES = re.compile(
    r"MIX\{(?P<own>[\w.]+(?:\+F)+:[^,]*,)?(?P<matrix>[\w.]+)\+F(?P<name>C\d0)pi1:[^{}]*\}"
)


def models_in(labels: Sequence[str], names: Sequence[str], *, is_nexus: bool) -> list[str | None]:
    """Return the model that each gene's label names, if it names one."""
    labels = [label.strip() for label in labels]
    if not is_nexus:
        return [_of_raxml_8(label) or _model(label) for label in labels]
    # Genes are called rev or tim too. A bare word is a model only if no label is just a name.
    are_models = all(_model(label) or _declared(label) or not label for label in labels)
    return [
        _model(label) if (are_models and label != name) or _SUFFIX.search(label) else None
        for label, name in zip(labels, names, strict=True)
    ]


def type_in(label: str, model: str | None) -> str | None:
    """Return the type of data that a label, or the model that it names, is for."""
    return named_type(_first_term(model)) if model else _declared(label.strip())


def _declared(label: str) -> str | None:
    return next((kind for kind, words in _TYPES.items() if words.fullmatch(label)), None)


def _first_term(label: str) -> str:
    return "".join(_FIRST_TERM.findall(label)[:1]).strip()


def _model(label: str) -> str | None:
    if matrices := _MATRICES.fullmatch(label):
        return "+".join(matrices.groups())
    if profiles := _PROFILES.match(label):
        weights = ",".join(re.findall(r":([^:,}]+)[,}]", profiles[0]))
        own = "+F" * bool(profiles["own"])
        return f"{profiles['matrix']}+{profiles['name']}{{{weights}}}{own}{label[profiles.end() :]}"
    first = _first_term(label)
    return label if named_type(first) or _SUFFIX.search(label) or out_of_scope(first) else None


def _of_raxml_8(label: str) -> str | None:
    """Its files name a protein matrix alone, and leave the gamma rates to the command line."""
    for ending, frequencies in _FREQUENCIES.items():
        matrix = label[: len(label) - len(ending)]
        if label.lower().endswith(ending) and model_key(matrix) in _PROTEIN:
            return f"{matrix}{frequencies}+G4"
    return None
