"""Joins the alignments of genes into one."""

from collections.abc import Sequence

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.alignment import (
    DATA_TYPES,
    DISCRETE_STATES,
    Alignment,
    code_sets,
    distinct_columns,
)
from cladeconf.errors import InputError


def concatenate(genes: Sequence[Alignment]) -> Alignment:
    """Return the genes end to end, matched by name. A taxon has missing data where it is absent."""
    names = dict.fromkeys(name for gene in genes for name in gene.taxa)
    rows = {name: row for row, name in enumerate(names)}
    types = np.concatenate([_types(gene) for gene in genes])
    is_mixed = bool(np.ptp(types))
    if is_mixed:
        states = DISCRETE_STATES[: max(len(gene.states) for gene in genes)]
    elif genes[0].data_type == "discrete":
        states = "".join(sorted({state for gene in genes for state in gene.states}))
    else:
        states = genes[0].states
    # In mixed data, a state is known by its place among those of its own part.
    own_sets = [_sets(gene, gene.states if is_mixed else states) for gene in genes]
    sets = code_sets(len(states), (bits for each in own_sets for bits in each))
    if len(states) > len(DISCRETE_STATES) or len(sets) > 256:
        raise InputError("the genes have too many states in all. Recode them as at most 32.")
    ends = np.cumsum([0, *(gene.codes.shape[1] for gene in genes)])
    codes = np.full((len(rows), ends[-1]), len(states), dtype=np.uint8)
    for gene, own, start, end in zip(genes, own_sets, ends, ends[1:], strict=False):
        table = np.array([sets.index(bits) if bits else len(states) for bits in own], np.uint8)
        codes[[rows[name] for name in gene.taxa], start:end] = table[gene.codes]
    codes, merged = distinct_columns(codes)
    of_site = [gene.pattern_of_site + start for gene, start in zip(genes, ends, strict=False)]
    return Alignment(
        tuple(rows),
        "discrete" if is_mixed else genes[0].data_type,
        states,
        codes,
        np.array(sets, np.uint32),
        merged[np.concatenate(of_site)],
        ", ".join(dict.fromkeys(gene.source for gene in genes)),
        types if is_mixed else None,
    )


def _types(gene: Alignment) -> Ints:
    if gene.type_of_site is not None:
        return gene.type_of_site
    return np.full(gene.n_sites, DATA_TYPES.index(gene.data_type), dtype=np.int8)


def _sets(gene: Alignment, states: str) -> list[int]:
    """Return what each of a gene's codes allows among some states; 0 for missing data."""
    sets: list[int] = gene.state_sets.tolist()
    sets[len(gene.states)] = 0
    if states == gene.states:
        return sets
    bits = [1 << states.index(state) for state in gene.states]
    return [sum(bit for own, bit in enumerate(bits) if each >> own & 1) for each in sets]
