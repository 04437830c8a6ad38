"""Models of substitution as IQ-TREE and RAxML-NG spell them."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from cladeconf.data.substitution import ESTIMATED, OBSERVED, Substitution
from cladeconf.errors import InputError
from cladeconf.formats import model_names
from cladeconf.formats.model_names import DNA_CODES, KNOWN, NAMES, PROFILES, model_key
from cladeconf.formats.rate_matrices import (
    N_PAIRS,
    published_matrices,
    published_profiles,
    published_rates,
    read_rates,
)
from cladeconf.formats.text import excerpt

MAX_CATEGORIES = 32
TYPE_NAMES = {"dna": "DNA", "protein": "protein", "discrete": "discrete characters"}
SUFFIXES = ("F", "FO", "FQ", "I", "G4", "R4", "ASC", "PMSF", *PROFILES)

_TERM = re.compile(r"\s*+([^{}]++)(?:\{([^{}]*+(?:\}\{[^{}]*+)?)\})?\s*")
_PLUS = re.compile(r"\+(?![^{]{0,1000}\})")
AUTOMATIC = re.compile(r"\s*(auto|MFP)\s*(\+\s*MERGE\s*)?", re.IGNORECASE)
OUTER_COMMA = re.compile(r",(?![^{}]{0,5000}\})")
_RATE_CODE = re.compile(r"\d{6}")
_MULTISTATE = re.compile(r"MULTI(\d{1,2})_MK", re.IGNORECASE)
_OF_RAXML = re.compile(r"\+\s*(G\d*M|F[CE]|I[UO]|BU?\b|ASC_)|\}\{", re.IGNORECASE)
_SAME_AS = {"FC": "F", "FU": "F", "FE": "FQ", "IU": "I", "IO": "I", "ASC_LEWIS": "ASC"}
# What each suffix sets, which may be set just once.
_SETS = {"F": "+F", "I": "+I", "G": "+G or +R", "R": "+G or +R", "C": "a mixture"}

Term = tuple[str, str | None]


def split_model(text: str) -> list[Term]:
    """Return each term's name and what its braces hold. A malformed term has the name ""."""
    terms = map(_TERM.fullmatch, _PLUS.split(text))
    return [(term[1].strip(), term[2]) if term else ("", None) for term in terms]


def split_models(text: str) -> list[str]:
    """Return the models in a list with commas."""
    return [model.strip() for model in OUTER_COMMA.split(text) if model.strip()]


def matrix_file(text: object) -> str | None:
    """Return the file of rates that a model names, if it names one."""
    name, _ = split_model(str(text or ""))[0]
    return name if not named_type(name) and os.path.isfile(name) else None  # noqa: PTH113 (Path raises on long text)


def named_type(name: str) -> str | None:
    """Return the type of data that a matrix is for, if there is one of this name."""
    if _RATE_CODE.fullmatch(name):
        return "dna"
    return "discrete" if _MULTISTATE.fullmatch(name) else KNOWN.get(model_key(name), (0, None))[1]


def model_list(models: str | Iterable[str] | None) -> list[str]:
    """Return the distinct models of a list, or of text with commas between them."""
    listed = [models] if isinstance(models, str) else models or ()
    return list(dict.fromkeys(name for each in listed for name in split_models(str(each))))


def data_type_of(text: str) -> str | None:
    """Return the type of data that a model is for, if its name tells."""
    return "protein" if matrix_file(text) else named_type(split_model(text)[0][0])


def parse_model(text: str, data_type: str, n_states: int = 2) -> Substitution:
    """Return the model that a name such as ``HKY{4}+F+I+G4`` stands for.

    ``n_states`` is that of discrete characters.
    """
    terms = split_model(text)
    if not all(name for name, _ in terms):
        raise InputError(f"model: {text!r} is not spelled like GTR+F+G4 or HKY{{4}}+G4{{0.5}}.")
    (name, numbers), *suffixes = terms
    _check_matrix(name, text, data_type)
    if name.upper() in PROFILES:
        suffixes, name, numbers = terms, "Poisson", None
    if data_type == "dna":
        model = _dna_matrix(name, numbers, of_raxml=bool(_OF_RAXML.search(text)))
    else:
        _numbers(name, numbers, 0)
        model = _protein_matrix(name) if data_type == "protein" else _discrete(name, n_states)
    seen = set()
    for written, numbers in suffixes:
        suffix = _SAME_AS.get(written.upper(), written.upper())
        if (sets := _SETS.get(suffix[0], f"+{suffix}")) in seen:
            raise InputError(f"model: {text!r} has {sets} twice. Give it once.")
        seen.add(sets)
        # A bare +FU asks for the matrix's own frequencies. The parts' speeds are always fitted.
        if (written.upper(), numbers) != ("FU", None) and suffix not in ("B", "BU"):
            model = _with_suffix(model, suffix, numbers)
    weights = next((numbers for name, numbers in suffixes if name.upper() in PROFILES), None)
    return _completed(model, text, weights)


def _check_matrix(name: str, text: str, data_type: str) -> None:
    kind, choices = data_type_of(text), NAMES[data_type]
    if kind is None and (other := model_names.out_of_scope(name)):
        raise InputError(
            f"model: {excerpt(name, 80)} is {other}, and those are not provided. "
            + model_names.ELSEWHERE
        )
    if name == "MIX":
        raise InputError(
            "model: of the mixtures that IQ-TREE spells out as MIX{...}, only LG4M, LG4X and C10 "
            "to C60 are read. Give the model by its name, as the run's .best_scheme.nex does."
        )
    if kind is None:
        near = model_names.nearest(name, choices)
        guess = f" Did you mean {near}{text.strip()[len(name) :]}?" if near else ""
        files = ", or a file in PAML's format" if data_type == "protein" else ""
        raise InputError(
            f"model: {excerpt(name, 80)} is unknown.{guess} For {TYPE_NAMES[data_type]} there are "
            f"auto, {', '.join(choices)}{files}."
        )
    if kind != data_type:
        raise InputError(
            f"model: {name} is for {TYPE_NAMES[kind]}, and the data are {TYPE_NAMES[data_type]}. "
            f"Choose auto, or such as {'GTR' if data_type == 'dna' else choices[0]}+G4, or name "
            "the --data-type if it was misjudged."
        )


def _dna_matrix(name: str, numbers: str | None, *, of_raxml: bool) -> Substitution:
    if of_raxml and name.upper() in ("TIM1", "TIM2", "TIM3"):
        name += "e"  # Those with free frequencies end in "uf" there.
    name = KNOWN.get(model_key(name), (name,))[0]
    pair, code = next((each for each in DNA_CODES.items() if name in each[0]), (("",), name))
    places = list(dict.fromkeys(code[-1] + code))
    classes = tuple(map(places.index, code))
    rates = _dna_rates(name, classes, numbers, of_raxml) if max(classes) or numbers else ()
    if name == pair[0]:
        return Substitution(name, classes, rates, (0.25,) * 4)
    return Substitution(
        name, classes, rates, *((ESTIMATED, "+FO") if of_raxml else (OBSERVED, "+F"))
    )


def _dna_rates(
    name: str, classes: tuple[int, ...], numbers: str | None, of_raxml: bool
) -> tuple[float, ...] | None:
    """Return the rates as multiples of that of GT, which may be given too."""
    count, given = max(classes), len(re.split(r"[,/]", numbers or ""))
    rates = _numbers(name, numbers, given if count and given in (count + 1, 6) else count)
    if rates is None or len(rates) == count:
        return rates
    # IQ-TREE puts the rate of GT last, and RAxML-NG where the first pair has it.
    order = list(classes if given == 6 else dict.fromkeys(classes))
    if given < 6 and not of_raxml and rates[order.index(0)] != 1:
        if rates[-1] != 1:
            raise InputError(
                f"model: in {name}{{{numbers}}}, leave out the rate of GT, which is 1."
            )
        return rates[:-1]
    by_class = dict(zip(order, rates, strict=True))
    if tuple(map(by_class.__getitem__, order)) != rates:
        raise InputError(f"model: {name} ties rates that differ in {{{numbers}}}. Use GTR.")
    return tuple(by_class[place + 1] / by_class[0] for place in range(count))


def _protein_matrix(name: str) -> Substitution:
    classes = tuple(range(1, N_PAIRS + 1))
    if model_key(name) not in KNOWN:
        return Substitution(name, classes, *read_rates(name))
    name = KNOWN[model_key(name)][0]
    if name not in model_names.MATRIX_MIXTURES:
        return Substitution(name, classes, *published_rates(name))
    model = Substitution(name, classes, *published_rates("LG"), mixture=published_matrices(name))
    return _with_suffix(model, "G4" if name == "LG4M" else "R4", None)


def _discrete(name: str, n_states: int) -> Substitution:
    multistate = _MULTISTATE.fullmatch(name)
    size = int(multistate[1]) if multistate else max(n_states, 2) if name.upper() == "MK" else 2
    if not max(n_states, 2) <= size <= 32:
        raise InputError(f"model: {name} has {size} states, and the data have {n_states}. Use MK.")
    model = Substitution(name.upper(), (0,) * (size * (size - 1) // 2), (), (1 / size,) * size)
    return _with_suffix(model, "FO", None) if model.matrix == "GTR2" else model


def _with_suffix(model: Substitution, suffix: str, numbers: str | None) -> Substitution:
    size = model.n_states
    if suffix == "F" or (suffix == "FO" and numbers):
        given = _numbers("+F", numbers, size, least=0, most=1)
        if given and abs(sum(given) - 1) > 0.02:
            raise InputError(f"model: the frequencies of +F sum to {sum(given):.3g}, not to 1.")
        return replace(model, frequencies=given or OBSERVED, frequency_suffix="+F")
    if suffix == "I":
        share = _numbers("+I", numbers, 1, least=0, most=0.9999)
        return replace(model, invariant=share[0] if share else None)
    if suffix in PROFILES and model.n_states == 20 and not model.mixture:
        return replace(model, mixture=published_profiles(suffix))
    rates = re.fullmatch(r"G(\d{0,2})M?|R(\d{0,2})", suffix)
    if rates and 2 <= (count := int(rates[1] or rates[2] or 4)) <= MAX_CATEGORIES:
        return _with_categories(model, suffix[0], count, numbers)
    changes = {
        "FO": {"frequencies": ESTIMATED, "frequency_suffix": "+FO"},
        "FQ": {"frequencies": (1 / size,) * size, "frequency_suffix": "+FQ"},
        "ASC": {"conditioned": True},
        "PMSF": {"by_site": True},
    }
    if suffix not in changes:
        near = model_names.nearest(suffix, SUFFIXES)
        guess = f" Did you mean +{near}?" if near and near != suffix else ""
        raise InputError(
            f"model: +{suffix[:40]} is not available with {model.matrix}.{guess} There are +F, "
            f"+FO, +FQ, +I, +ASC, and +G and +R with 2 to {MAX_CATEGORIES} categories; for one "
            "protein matrix also +C10 to +C60, and +PMSF."
        )
    _numbers(f"+{suffix}", numbers, 0)
    return replace(model, **changes[suffix])  # type: ignore[arg-type]


def _with_categories(model: Substitution, kind: str, count: int, text: str | None) -> Substitution:
    own = (model.n_categories, "GR"[model.free_rates])
    if model.n_categories > 1 and own != (count, kind):
        raise InputError(f"model: {model.matrix} has its own +{own[1]}4. Give no other rates.")
    if kind == "G":
        shape = _numbers("+G", text, 1, least=0.01)
        return replace(model, n_categories=count, shape=shape[0] if shape else None)
    pairs = _numbers(
        f"+R{count}", text and text.replace("}{", ","), 2 * count, least=1e-12, most=1e8
    )
    if pairs and "}{" in str(text):  # RAxML-NG lists the rates, and then the weights.
        pairs = tuple(x for place in range(count) for x in (pairs[count + place], pairs[place]))
    return replace(model, n_categories=count, free_rates=True, categories=pairs)


def _completed(model: Substitution, text: str, weights: str | None) -> Substitution:
    """Add what the suffixes imply, and refuse those that do not go together.

    ``weights`` are those given to a mixture of profiles.
    """
    mixture = model.mixture
    if model.conditioned and (model.invariant != 0 or model.by_site):
        raise InputError(f"model: in {text!r}, +ASC goes with neither +I nor +PMSF. Leave one out.")
    if model.by_site and (model.n_states != 20 or (mixture and mixture.exchanges)):
        raise InputError("model: +PMSF needs one protein matrix, as in LG+C20+F+G4+PMSF.")
    if mixture and mixture.exchanges:
        if model.frequency_suffix:
            raise InputError(f"model: {model.matrix} has its own frequencies. Leave out +F.")
        return model
    mixture = mixture or (published_profiles("C20") if model.by_site else None)
    if not mixture:
        return model
    if model.frequency_suffix:
        own = 1 / (len(mixture.weights) + 1)
        mixture = replace(
            mixture, weights=(own, *mixture.weights), is_fixed=False, is_published=False
        )
    given = _numbers(f"+{mixture.name}", weights, len(mixture.weights), least=0, most=1)
    if given:
        mixture = replace(
            mixture,
            weights=tuple(max(each, 1e-12) for each in given),
            is_fixed=True,
            is_published=False,
        )
    model = replace(model, mixture=mixture)
    return model if model.n_categories > 1 else _with_suffix(model, "G4", None)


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
