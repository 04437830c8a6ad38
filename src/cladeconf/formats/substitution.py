"""Names of substitution models as IQ-TREE spells them, and PAML's files of amino-acid rates."""

import os
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from cladeconf.data.substitution import DNA_RATE_CLASSES, ESTIMATED, OBSERVED, Substitution
from cladeconf.errors import InputError
from cladeconf.formats.text import FilePath, excerpt, open_text

DEFAULTS = {"dna": "GTR+F+G4", "protein": "LG+G4"}
PROTEIN_MATRICES = ("LG", "WAG", "JTT", "Dayhoff", "mtREV", "mtMAM", "cpREV")
NAMES = {"dna": tuple(DNA_RATE_CLASSES), "protein": PROTEIN_MATRICES}
ALIASES = {
    "jc69": "jc",
    "k2p": "k80",
    "hky85": "hky",
    "tn": "tn93",
    "trn": "tn93",
    "mtrev24": "mtrev",
    "raw": "hamming",
    "p": "hamming",
}
EQUAL_FREQUENCIES = ("JC", "K80", "SYM")
MAX_CATEGORIES = 32
N_AMINO_ACIDS, N_PAIRS = 20, 190

_KNOWN = {each.lower(): (each, kind) for kind, names in NAMES.items() for each in names}
_TERM = re.compile(r"\s*+([^{}]++)(?:\{([^{}]*)\})?\s*")
_PLUS = re.compile(r"\+(?![^{]{0,1000}\})")


def split_model(text: str) -> list[tuple[str, str | None]]:
    """Return each term's name and what its braces hold. A malformed term has the name ""."""
    terms = map(_TERM.fullmatch, _PLUS.split(text))
    return [(term[1].strip(), term[2]) if term else ("", None) for term in terms]


def model_key(name: str) -> str:
    """Return the usual name of a model or distance, in lower case."""
    return ALIASES.get(name.lower(), name.lower())


def parse_model(text: str | None, data_type: str) -> Substitution:
    """Return the model that a name such as ``HKY{4}+F+I+G4`` stands for."""
    if data_type not in DEFAULTS:
        raise InputError(
            "model: likelihood needs DNA or protein, and these are discrete characters. Use "
            "support --method parsimony, or name the --data-type if it was misjudged."
        )
    text = DEFAULTS[data_type] if text is None else str(text)
    terms = split_model(text)
    if not all(name for name, _ in terms):
        raise InputError(f"model: {text!r} is not spelled like GTR+F+G4 or HKY{{4}}+G4{{0.5}}.")
    (name, rates), *suffixes = terms
    model, seen = _matrix(name, rates, data_type), set()
    for suffix, numbers in suffixes:
        if suffix[0].upper() in seen:
            raise InputError(f"model: {text!r} has +{suffix[0].upper()} twice. Give it once.")
        seen.add(suffix[0].upper())
        model = _with_suffix(model, suffix.upper(), numbers, 4 if data_type == "dna" else 20)
    return model


def matrix_file(text: object) -> str | None:
    """Return the file of rates that a model names, if it names one."""
    name, _ = split_model(str(text or ""))[0]
    is_known = model_key(name) in _KNOWN
    return name if not is_known and os.path.isfile(name) else None  # noqa: PTH113 (Path raises on long text)


def _matrix(name: str, numbers: str | None, data_type: str) -> Substitution:
    key = model_key(name)
    if key not in _KNOWN and not matrix_file(name):
        files = ", or a file in PAML's format" if data_type == "protein" else ""
        raise InputError(
            f"model: {excerpt(name, 80)} is unknown. For {data_type} data choose from "
            f"{', '.join(NAMES[data_type])}{files}, with any of +F, +I and +G."
        )
    matrix, kind = _KNOWN.get(key, (name, "protein"))
    if kind != data_type:
        raise InputError(
            f"model: {matrix} is for {kind} data, and the alignment is {data_type}. Choose from "
            f"{', '.join(NAMES[data_type])}, or name the --data-type if it was misjudged."
        )
    if kind == "protein":
        _numbers(matrix, numbers, 0)
        built_in = Path(__file__).with_name("matrices") / f"{key}.dat"
        return Substitution(
            matrix, tuple(range(1, N_PAIRS + 1)), *read_rates(built_in if key in _KNOWN else name)
        )
    classes = DNA_RATE_CLASSES[matrix]
    rates = _numbers(matrix, numbers, max(classes)) if max(classes) or numbers else ()
    if matrix in EQUAL_FREQUENCIES:
        return Substitution(matrix, classes, rates, (0.25,) * 4)
    return Substitution(matrix, classes, rates, OBSERVED, "+F")


def _with_suffix(model: Substitution, suffix: str, numbers: str | None, size: int) -> Substitution:
    if suffix == "F":
        given = _numbers("+F", numbers, size, most=1)
        if given and abs(sum(given) - 1) > 0.02:
            raise InputError(f"model: the frequencies of +F sum to {sum(given):.3g}, not to 1.")
        return replace(model, frequencies=given or OBSERVED, frequency_suffix="+F")
    if suffix in ("FO", "FQ"):
        _numbers(f"+{suffix}", numbers, 0)
        frequencies = ESTIMATED if suffix == "FO" else (1 / size,) * size
        return replace(model, frequencies=frequencies, frequency_suffix=f"+{suffix}")
    if suffix == "I":
        share = _numbers("+I", numbers, 1, least=0, most=0.99)
        return replace(model, invariant=share[0] if share else None)
    gamma = re.fullmatch(r"G(\d{0,2})", suffix)
    if gamma and 2 <= int(gamma[1] or 4) <= MAX_CATEGORIES:
        shape = _numbers("+G", numbers, 1, least=0.01)
        return replace(model, n_categories=int(gamma[1] or 4), shape=shape[0] if shape else None)
    raise InputError(
        f"model: +{suffix} is not available. There are +F, +FO, +FQ, +I, and +G with 2 to "
        f"{MAX_CATEGORIES} categories."
    )


def _numbers(
    name: str, text: str | None, count: int, least: float = 1e-6, most: float = 1e4
) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        values = tuple(map(float, re.split(r"[,/]", text)))
    except ValueError:
        values = ()
    if not values or len(values) != count or not all(least <= x <= most for x in values):
        wanted = f"{count} number{'s' if count > 1 else ''} from {least:g} to {most:g}"
        raise InputError(
            f"model: {name} takes {wanted if count else 'no numbers'}, not {{{text}}}."
        )
    return values


def read_rates(path: FilePath) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the exchangeabilities, by the upper triangle, and the frequencies in a PAML file."""
    layout = f"{N_PAIRS} exchangeabilities (the lower triangle) and {N_AMINO_ACIDS} frequencies"
    with open_text(path) as text:
        words = (word for line in text for word in line.split())
        numbers = []
        for word in islice(words, N_PAIRS + N_AMINO_ACIDS):
            try:
                numbers.append(float(word))
            except ValueError:
                raise InputError(f"{excerpt(word)} is no number. Start with {layout}.") from None
        lower, frequencies = np.split(np.array(numbers), [N_PAIRS])
        whole = len(frequencies) == N_AMINO_ACIDS and abs(frequencies.sum() - 1) < 0.02
        if not (whole and np.isfinite(numbers).all() and min(numbers) >= 0 and lower.any()):
            raise InputError(f"this is not {layout} that sum to 1, with none negative.")
    matrix = np.zeros((N_AMINO_ACIDS, N_AMINO_ACIDS))
    matrix[np.tril_indices(N_AMINO_ACIDS, -1)] = lower
    return tuple(matrix.T[np.triu_indices(N_AMINO_ACIDS, 1)].tolist()), tuple(frequencies.tolist())
