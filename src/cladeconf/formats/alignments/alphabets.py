"""What letters mean, and which type of data they show."""

import string
from collections import Counter
from typing import NamedTuple

from cladeconf.data.alignment import DISCRETE_STATES, DNA_STATES, PROTEIN_STATES
from cladeconf.errors import InputError

MISSING = "?"
# A deletion among SNPs or a stop codon, and a frameshift of MACSE.
NO_STATE = "*!"
GAPS = "-?~" + NO_STATE

_PROTEIN_ONLY = "EFILPQ"


class Alphabet(NamedTuple):
    """The states, and for each other letter the states it allows, or `MISSING`."""

    states: str
    others: dict[str, str]


def _alphabet(states: str, ambiguities: str = "", missing: str = "") -> Alphabet:
    others = {word[0]: word[2:] for word in ambiguities.split()}
    return Alphabet(states, others | dict.fromkeys(GAPS + missing, MISSING))


DNA = _alphabet(DNA_STATES, "U=T R=AG Y=CT S=CG W=AT K=GT M=AC B=CGT D=AGT H=ACT V=ACG", "NX")
PROTEIN = _alphabet(PROTEIN_STATES, "B=DN Z=EQ J=IL", "XUO")


def discrete_alphabet(used: set[str], symbols: str, *, any_letter: bool) -> Alphabet:
    """Return the alphabet of those letters in use that can be states."""
    if not symbols:
        symbols = string.digits + string.ascii_uppercase
        if not any_letter and not used.isdisjoint(string.digits):
            # Among digits, a letter is a slip unless it continues the count from 9.
            symbols = symbols[: next((i for i in range(9, 36) if symbols[i] not in used), 36)]
    states = "".join(sorted(used.intersection(symbols).difference(GAPS)))
    if len(states) > len(DISCRETE_STATES):
        raise InputError(f"there are {len(states)} states. Recode them as at most 32.")
    return _alphabet(states)


def infer_type(counts: Counter[str]) -> str:
    """Tell the type from the bulk of the letters, so that a stray one cannot change it."""
    letters = _total(counts, string.ascii_uppercase) - _total(counts, "NX")
    if _total(counts, string.digits) > letters:
        return "discrete"
    if _total(counts, "ACGTU") >= 0.7 * letters:
        return "dna"
    if _total(counts, _PROTEIN_ONLY) >= max(0.1 * letters, 2):
        return "protein"
    if _total(counts, "ACGTURYSWKM") >= 0.9 * letters:  # Heterozygous sites, or RY coding.
        return "dna"
    raise InputError(
        "the letters do not show whether this is DNA, protein or discrete data. Give the data type."
    )


def _total(counts: Counter[str], letters: str) -> int:
    return sum(counts[letter] for letter in letters)
