"""The names of the models of substitution, and what to say of one that is not among them."""

import difflib
import re

DNA_CODES = {
    ("JC", "F81"): "000000",
    ("K80", "HKY"): "010010",
    ("TNe", "TN93"): "010020",
    ("K81", "K81u"): "012210",
    ("TPM2", "TPM2u"): "010212",
    ("TPM3", "TPM3u"): "012012",
    ("TIMe", "TIM"): "012230",
    ("TIM2e", "TIM2"): "010232",
    ("TIM3e", "TIM3"): "012032",
    ("TVMe", "TVM"): "012314",
    ("SYM", "GTR"): "012345",
}
"""Which of AC, AG, AT, CG, CT and GT share a rate, by the names for equal and free frequencies."""

DNA_MATRICES = tuple(name for pair in DNA_CODES for name in pair)
PROTEIN_MATRICES = (
    *("LG", "WAG", "JTT", "Q.pfam", "Q.bird", "Q.mammal", "Q.insect", "Q.plant", "Q.yeast"),
    *("JTTDCMut", "DCMut", "VT", "PMB", "Blosum62", "Dayhoff", "mtREV", "mtART", "mtZOA", "mtMet"),
    *("mtVer", "mtInv", "mtMAM", "FLAVI", "HIVb", "HIVw", "FLU", "rtREV", "cpREV"),
)
PROFILES = tuple(f"C{count}" for count in range(10, 70, 10))
MATRIX_MIXTURES = ("LG4M", "LG4X")
NAMES = {
    "dna": DNA_MATRICES,
    "protein": (*PROTEIN_MATRICES, "Poisson", *PROFILES, *MATRIX_MIXTURES),
    "discrete": ("MK", "JC2", "GTR2"),
}
DISTANCES_ONLY = ("hamming", "f84", "logdet", "paralinear")
KNOWN = {each.lower(): (each, kind) for kind, names in NAMES.items() for each in names}
_OTHER_SPELLINGS = {
    "jc": "jc69",
    "k80": "k2p",
    "hky": "hky85",
    "tn93": "tn trn",
    "tne": "tnef trne trnef tn93ef",
    "k81": "k3p tpm1",
    "k81u": "k81uf k3pu k3puf tpm1u tpm1uf",
    "tpm2u": "tpm2uf",
    "tpm3u": "tpm3uf",
    "tim": "tim1 tim1uf",
    "time": "timef tim1e tim1ef",
    "tim2": "tim2uf",
    "tim2e": "tim2ef",
    "tim3": "tim3uf",
    "tim3e": "tim3ef",
    "tvme": "tvmef",
    "gtr": "rev",
    "mtrev": "mtrev24",
    "jttdcmut": "jtt-dcmut",
    "hamming": "raw p",
}
ALIASES = {other: name for name, others in _OTHER_SPELLINGS.items() for other in others.split()}

_CODON = re.compile(
    r"(GY|MG)([012]?K|KAP\d|94)?(_|$)|ECM(K07|rest|S05)?(_|$)|KOSI07|SCHN05|CODON\d*$",
    re.IGNORECASE,
)
_IRREVERSIBLE = re.compile(r"UNREST|NONREV|NQ\.|STRSYM|(RY|WS|MK)?\d+\.\d+[a-c]?$", re.IGNORECASE)
ELSEWHERE = (
    "To test trees under it, write the site likelihoods with another program, as by IQ-TREE's "
    "-wsl, and give that file to cladeconf test."
)


def model_key(name: str) -> str:
    """Return the usual name of a model or distance, in lower case."""
    return ALIASES.get(name.lower(), name.lower())


def nearest(word: str, choices: tuple[str, ...]) -> str | None:
    """Return the choice that a word is most like, if it is like any."""
    word, by_key = word[:40].lower(), {choice.lower(): choice for choice in choices}
    swapped = [key for key in by_key if sorted(key) == sorted(word)]
    matches = swapped or difflib.get_close_matches(word, by_key, 1, 0.5)
    return by_key[matches[0]] if matches else None


def out_of_scope(name: str) -> str | None:
    """Return what kind of model a name stands for, if it is a kind that is not provided."""
    if _CODON.match(name):
        return "a codon model"
    return "a non-reversible model" if _IRREVERSIBLE.match(name[:40]) else None
