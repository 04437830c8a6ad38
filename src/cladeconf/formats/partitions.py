"""Partition files: NEXUS charsets, and RAxML's lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.errors import InputError, name_some
from cladeconf.formats.nexus import Statement, read_commands, read_statements
from cladeconf.formats.text import FilePath, excerpt, located, open_text
from cladeconf.model.partitions import Partitions

_NEXUS_LINE = re.compile(r"\s*(#nexus|begin\s+\w+\s*;|charset\s)", re.IGNORECASE)
_DEFINITION = re.compile(r"\s*(\*?)\s*([^=(]+?)\s*(\([^=]*\))?\s*=(.*)", re.DOTALL)
_RANGE_OR_WORD = re.compile(
    r"(\d+|\.)(?:\s*[-\u2013]\s*(\d+|\.))?(?:\s*[\\/]\s*(\d+))?(?![^\s,])|[^\s,]+", re.ASCII
)
# IQ-TREE lets a charset start with an alignment file and a data type.
_FILE_AND_TYPE = re.compile(
    r"\s*(?:([^:]+):)?\s*(?:(?:DNA|AA|BIN|MORPH|(?:CODON|NT2AA)\d*)\s*,)?", re.IGNORECASE
)


class _Gene(NamedTuple):
    name: str
    sites: Statement


def read_partitions(path: FilePath, n_sites: int) -> Partitions:
    """Read genes that hold each of ``n_sites`` sites once, in the order they are defined."""
    with open_text(path) as text:
        lines = list(text)
        if any(map(_NEXUS_LINE.match, lines)):
            genes, charsets = _nexus_genes(lines)
        else:
            genes, charsets = list(_raxml_genes(lines)), {}
        if not genes:
            raise InputError(
                "it defines no genes. Give NEXUS charsets ('charset gene1 = 1-500;') or "
                "RAxML's lines ('DNA, gene1 = 1-500')."
            )
        return _assign(genes, charsets, n_sites)


def _raxml_genes(lines: list[str]) -> Iterator[_Gene]:
    started = False
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        model_and_name, equals, sites = line.rpartition("=")
        name = model_and_name.rpartition(",")[2].strip()
        if name:
            started = True
            yield _Gene(name, Statement(sites.strip().rstrip(";"), number))
        elif started or equals:
            raise InputError(
                f"line {number}: {excerpt(line)} is not a gene. Write it as: DNA, gene1 = 1-500"
            )


def _nexus_genes(lines: list[str]) -> tuple[list[_Gene], dict[str, _Gene]]:
    """Return the genes, and the charsets that they may refer to, by lower-case name."""
    charsets: dict[str, _Gene] = {}
    schemes: dict[str, tuple[str, Statement]] = {}
    files, chosen = set(), ""
    for _, command, rest in read_commands(read_statements(lines)):
        with located(f"line {rest.line}"):
            if command == "set" and (use := re.search(r"(?i)\bpartition\s*=\s*(\S+)", rest.text)):
                chosen = rest.unquote(use[1]).lower()
            if command not in ("charset", "charpartition", "partition"):
                continue
            definition = _DEFINITION.match(rest.text)
            if not definition or "vector" in (definition[3] or "").lower():
                raise InputError(f"this {command} cannot be read. Write it as: name = ranges;")
            name, rest.text = rest.unquote(definition[2]), definition[4]
            if command != "charset":
                schemes[name.lower()] = command, rest
                chosen = name.lower() if definition[1] else chosen
                continue
            if prefix := _FILE_AND_TYPE.match(rest.text):
                files.add(prefix[1] and rest.unquote(prefix[1]))
                rest.text = rest.text[prefix.end() :]
            if len(files) > 1:
                raise InputError(
                    "the charsets count sites in different alignment files. "
                    "Give ranges in the concatenated alignment."
                )
            if charsets.setdefault(name.lower(), _Gene(name, rest)).sites.words() != rest.words():
                raise InputError(f"charset {name} is defined twice. Rename or remove one.")
    if not schemes:
        return list(charsets.values()), charsets
    if len(schemes) > 1 and chosen not in schemes:
        raise InputError(
            f"it has several partitions ({name_some(schemes)}). Keep one, or mark one with a "
            "star, as in 'charpartition * name = ...'."
        )
    command, scheme = schemes.get(chosen) or next(iter(schemes.values()))
    with located(f"line {scheme.line}"):
        genes = list(_scheme_genes(command, scheme, charsets))
    # IQ-TREE writes its sites charset after charset, whatever the charpartition's order.
    rank = {name: position for position, name in enumerate(charsets)}
    return sorted(genes, key=lambda gene: rank.get(gene.name.lower(), len(rank))), charsets


def _scheme_genes(command: str, scheme: Statement, charsets: dict[str, _Gene]) -> Iterator[_Gene]:
    """Yield the parts of 'label: sites, ...', or of MrBayes's 'count: sites, ...'."""
    text = re.sub(r"\{[^}]*\}", "", scheme.text)  # IQ-TREE's parameters, with commas in them.
    if command == "partition":
        text = text.partition(":")[2]
    parts = [part.rpartition(":") for part in text.split(",") if part.strip()]
    labels = [scheme.unquote(label) for label, _, _ in parts]
    for number, (label, (_, _, listed)) in enumerate(zip(labels, parts, strict=True), 1):
        sites = Statement(listed, scheme.line, scheme.quoted)
        words = sites.words()
        if len(words) == 1 and words[0].lower() in charsets:
            yield charsets[words[0].lower()]
        elif label and labels.count(label) == 1:
            yield _Gene(label, sites)
        else:
            named = all(word.lower() in charsets for word in words)
            yield _Gene("+".join(words) if named else f"part{number}", sites)


def _sites(listed: Statement, charsets: dict[str, _Gene], n_sites: int) -> Ints:
    """Return the sites, counted from 0, of a list of ranges and charsets."""
    found: list[Ints] = [np.empty(0, np.intp)]
    for item in _RANGE_OR_WORD.finditer(listed.text):
        if item[1]:
            found.append(_range(item, n_sites))
            continue
        word = listed.unquote(item[0])
        if word.lower() in charsets:
            others = charsets.copy()  # Less this one, so that a circular definition ends.
            found.append(_sites(others.pop(word.lower()).sites, others, n_sites))
        elif word.lower() in ("all", "*"):
            found.append(np.arange(n_sites))
        else:
            raise InputError(
                f"{excerpt(word)} is neither a range nor another charset. Write ranges as 1-500 "
                "or 1-500\\3, and end each NEXUS command with ';'."
            )
    return np.concatenate(found)


def _range(item: re.Match[str], n_sites: int) -> Ints:
    first, last = (n_sites if end == "." else int(end) for end in (item[1], item[2] or item[1]))
    stride = int(item[3] or 1)
    if max(first, last) > n_sites:
        raise InputError(
            f"{item[0]} runs past the last site, {n_sites}. Give the partitions of these data "
            "(with a codon model, a site is a codon)."
        )
    if not 1 <= first <= last or stride < 1:
        raise InputError(f"{item[0]} is not a range. Count sites upwards, from 1.")
    return np.arange(first - 1, last, min(stride, n_sites))


def _assign(genes: list[_Gene], charsets: dict[str, _Gene], n_sites: int) -> Partitions:
    gene_of_site = np.full(n_sites, -1)
    names: dict[str, int] = {}
    for index, (name, listed) in enumerate(genes):
        with located(f"line {listed.line}, gene {name}"):
            if names.setdefault(name, index) != index:
                raise InputError("the name is used twice. Give each gene its own.")
            sites = _sites(listed, charsets, n_sites)
            if not len(sites):
                raise InputError("it has no sites. Give its ranges, or remove it.")
            taken = np.unique(sites[gene_of_site[sites] >= 0])
            if len(taken):
                others = name_some(genes[other].name for other in np.unique(gene_of_site[taken]))
                raise InputError(
                    f"it overlaps {others} at sites {_as_ranges(taken)}. Put each site in one "
                    "gene; in NEXUS, a charpartition can choose among the charsets."
                )
            gene_of_site[sites] = index
    uncovered = np.flatnonzero(gene_of_site < 0)
    if len(uncovered):
        raise InputError(
            f"no gene holds sites {_as_ranges(uncovered)} ({len(uncovered)} of {n_sites}). "
            "Add a gene for them, or give the partitions of these data."
        )
    return Partitions(tuple(names), gene_of_site)


def _as_ranges(sites: Ints) -> str:
    runs = np.split(sites + 1, np.flatnonzero(np.diff(sites) > 1) + 1)
    return name_some(f"{run[0]}-{run[-1]}" if len(run) > 1 else run[0] for run in runs)
