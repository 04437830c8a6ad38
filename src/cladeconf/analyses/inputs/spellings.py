"""Names that may mean one taxon: in the files of different genes, or in a tree and its data."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

# Shorter names differ by one letter without being slips.
LEAST_LETTERS = 5


def _genes_of(genes: Sequence[Sequence[str]]) -> dict[str, int]:
    """Return the bit set of the genes that have each name."""
    found: dict[str, int] = defaultdict(int)
    for number, names in enumerate(genes):
        for name in names:
            found[name] |= 1 << number
    return found


def same_taxa(genes: Sequence[Sequence[str]]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the usual spelling of each name, and the pairs that differ.

    Names are one if they differ only in case or in blanks for underscores, and share no gene.
    """
    present, alike = _genes_of(genes), defaultdict(list)
    for name in sorted(present, key=lambda name: (-present[name].bit_count(), name)):
        alike[name.replace("_", " ").casefold()].append(name)
    usual = {name: name for name in present}
    for names in alike.values():
        if not any(present[a] & present[b] for a, b in combinations(names, 2)):
            usual |= dict.fromkeys(names, names[0])
    return usual, sorted((own, name) for name, own in usual.items() if own != name)


def near_misses(genes: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """Return the names that share no gene, and differ by punctuation or by one letter."""
    present, alike = _genes_of(genes), defaultdict(list)
    for name in sorted(present):
        for key in set(_slips(name)):
            alike[key].append(name)
    pairs = {pair for names in alike.values() for pair in combinations(names, 2)}
    return sorted((a, b) for a, b in pairs if not present[a] & present[b])


def _slips(name: str) -> Iterator[str]:
    """Yield a name's letters and digits, and those less any one letter."""
    yield (plain := re.sub(r"[\W_]", "", name.casefold()))
    if sum(map(str.isalpha, plain)) >= LEAST_LETTERS:
        yield from (plain[:at] + plain[at + 1 :] for at, char in enumerate(plain) if char.isalpha())


def renamed(names: Collection[str], originals: Collection[str]) -> dict[str, str]:
    """Pair the names that one side has from the other by a cut at a blank, or by underscores.

    That is what IQ-TREE makes of them. A pair counts only if neither has another partner.
    """
    by_form = defaultdict(list)
    for original in originals:
        for form, is_cut in _forms(original):
            by_form[form].append((original, is_cut))
    pairs = {
        (name, original)
        for name in names
        for form, is_cut in _forms(name)
        for original, also_cut in by_form.get(form, ())
        if not (is_cut and also_cut)
    }
    ours, theirs = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    return {name: other for name, other in sorted(pairs) if ours[name] == theirs[other] == 1}


def _forms(name: str) -> list[tuple[str, bool]]:
    """Return a name, and its first word if it has several, with underscores for punctuation."""
    first, *rest = name.split() or [""]
    forms = [(name, False), *[(first, True)] * bool(rest)]
    return [(re.sub(r"[^A-Za-z\d]+", "_", form), is_cut) for form, is_cut in forms]
