"""Partition files: NEXUS charsets, and RAxML's lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Ints
from cladeconf.data.genes import Genes
from cladeconf.errors import InputError, name_some
from cladeconf.formats.model_labels import models_in, type_in
from cladeconf.formats.nexus import Command, Statement, read_commands, read_statements
from cladeconf.formats.site_sets import Definition, SiteSets, definition_in
from cladeconf.formats.substitution import OUTER_COMMA
from cladeconf.formats.text import FilePath, check_readable, excerpt, located, open_text

_NEXUS_LINE = re.compile(r"\s*(#nexus|begin\s+\w+\s*;|charset\s)", re.IGNORECASE)
# IQ-TREE lets a charset start with an alignment file and a data type.
_FILE_AND_TYPE = re.compile(
    r"\s*+(?:([^:]+):)?\s*+(?:(DNA|AA|BIN|MORPH|(?:CODON|NT2AA)\d*)\s*,)?", re.IGNORECASE
)
_NOT_SETS = re.compile(r"^\s*>|begin\s+(data|characters)\s*;", re.IGNORECASE)
_REMAINDER = re.compile(r"\bremainder\b", re.IGNORECASE)
_PARAMETERS = re.compile(r"\{[^{}]*\}")


class PartitionFile(NamedTuple):
    """The genes, any model for each, the types declared, and the line of any excluding command.

    A site that is in no gene has the gene -1.
    """

    partitions: Genes
    models: list[str | None]
    data_types: set[str]
    excluding_line: int


class LinkedGene(NamedTuple):
    """A gene that has its own file. ``sites`` says which it has, given how many there are."""

    name: str
    file: str
    model: str | None
    data_type: str | None
    sites: Callable[[int], Ints]


def read_linked_genes(path: FilePath) -> list[LinkedGene]:
    """Return the genes of a NEXUS file that has no matrix, but charsets that name files."""
    with open_text(path) as text:
        lines = list(takewhile(lambda line: not _NOT_SETS.search(line), text))
        if next(text, None) is not None or not any(map(_NEXUS_LINE.match, lines)):
            return []
        commands = list(read_commands(read_statements(lines)))
        charsets = {c.name.lower(): prefix for c, prefix in _charsets(commands)}
        if not any(prefix.file for prefix in charsets.values()):
            return []
        labelled = _nexus_genes(commands, SiteSets(0))
        labels, names = [label for label, _ in labelled], [gene.name for _, gene in labelled]
        genes = []
        for (_, gene), model in zip(labelled, models_in(labels, names, is_nexus=True), strict=True):
            file, kind = charsets.get(gene.name.lower(), _Prefix("", ""))
            if not file:
                raise InputError(
                    f"gene {gene.name} names no file, as others do. Write it as "
                    "'charset name = file.fasta: *;'."
                )
            sites = partial(_linked_sites, path, gene)
            genes.append(LinkedGene(gene.name, file, model, type_in(kind, None), sites))
        return genes


def _linked_sites(path: FilePath, gene: Definition, n_sites: int) -> Ints:
    with located(f"{path}: line {gene.sites.line}, gene {gene.name}"):
        return SiteSets(n_sites).sites(gene) if gene.sites.text.strip() else np.arange(n_sites)


def read_partitions(path: FilePath, n_sites: int) -> Genes:
    """Read the genes of ``n_sites`` sites, in the order they are defined."""
    partitions, *_, excluding_line = read_partition_file(path, np.ones(n_sites, dtype=bool))
    if excluding_line:
        raise InputError(
            f"{path}: line {excluding_line} excludes sites, so it is unclear which sites the "
            "ranges count. Remove that command, and give ranges of the sites that are in the data."
        )
    return partitions


def read_partition_file(path: FilePath, kept: Bools) -> PartitionFile:
    """Read the genes of the ``kept`` sites. The file's ranges count the excluded sites too."""
    with open_text(path) as text:
        sets = SiteSets(len(kept))
        labelled, commands = _labelled_genes(list(text), sets)
        if len({prefix.file for _, prefix in _charsets(commands)}) > 1:
            raise InputError(
                "the charsets count sites in different alignment files. Give this file in place "
                "of the alignment, or give ranges in the concatenated one."
            )
        genes = _assign([gene for _, gene in labelled], sets, kept)
        labels = [label for label, _ in labelled]
        models = models_in(labels, [gene.name for _, gene in labelled], is_nexus=bool(commands))
        types = {
            *map(type_in, labels, models),
            *(type_in(p.kind, None) for _, p in _charsets(commands)),
        }
        by_name = {gene.name: model for (_, gene), model in zip(labelled, models, strict=True)}
        return PartitionFile(
            genes,
            [by_name[name] for name in genes.names],
            set(filter(None, types)),
            next((command.rest.line for command in commands if _excludes(command)), 0),
        )


def read_ranges(path: FilePath, n_sites: int) -> list[Ints]:
    """Return the sites of each range, gene after gene, which is the order that IQ-TREE keeps."""
    with open_text(path) as text:
        sets = SiteSets(n_sites)
        genes = [gene for _, gene in _labelled_genes(list(text), sets)[0]]
        _assign(genes, sets, np.ones(n_sites, dtype=bool))
        ranges = [sites for gene in genes for sites in sets.ranges(gene)]
        if (n_listed := sum(map(len, ranges))) != n_sites:
            raise InputError(
                f"its genes list {n_listed:,} sites, and so do not give the order of these "
                f"{n_sites:,}. List each site once."
            )
        return ranges


def _labelled_genes(
    lines: list[str], sets: SiteSets
) -> tuple[list[tuple[str, Definition]], list[Command]]:
    """Return the genes with their labels, and all the commands if the file is NEXUS."""
    is_nexus = any(map(_NEXUS_LINE.match, lines))
    commands = list(read_commands(read_statements(lines))) if is_nexus else []
    labelled = _nexus_genes(commands, sets) if is_nexus else list(_raxml_genes(lines))
    if not labelled:
        raise InputError(
            "it defines no genes. Give NEXUS charsets ('charset gene1 = 1-500;') or "
            "RAxML's lines ('DNA, gene1 = 1-500')."
        )
    check_readable(gene.name for _, gene in labelled)
    return labelled, commands


class _Prefix(NamedTuple):
    """The file and the type of data that a charset names, or ""."""

    file: str
    kind: str


def _charsets(commands: list[Command]) -> Iterator[tuple[Definition, _Prefix]]:
    return (_charset(command.rest) for command in commands if command.name == "charset")


def _charset(rest: Statement) -> tuple[Definition, _Prefix]:
    defined = definition_in("charset", rest)
    prefix = _FILE_AND_TYPE.match(defined.sites.text)
    assert prefix
    defined.sites.text = defined.sites.text[prefix.end() :]
    return defined, _Prefix(rest.unquote(prefix[1] or ""), prefix[2] or "")


def _excludes(command: Command) -> bool:
    text = command.rest.text.strip()
    return command.name == "exclude" or (
        command.name == "exset" and text.startswith("*") and not text.endswith("=")
    )


def _raxml_genes(lines: list[str]) -> Iterator[tuple[str, Definition]]:
    """Yield each line's model or type of data, and its gene."""
    started = False
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        model_and_name, equals, sites = line.rpartition("=")
        model, _, name = model_and_name.rpartition(",")
        if name.strip():
            started = True
            yield model, Definition(name.strip(), Statement(sites.strip().rstrip(";"), number))
        elif started or equals:
            raise InputError(
                f"line {number}: {excerpt(line)} is not a gene. Write it as: DNA, gene1 = 1-500"
            )


def _nexus_genes(commands: list[Command], sets: SiteSets) -> list[tuple[str, Definition]]:
    """Return the genes with their labels, and put the charsets into ``sets``."""
    charsets = sets.named
    schemes: dict[str, tuple[str, Statement]] = {}
    chosen = ""
    for _, command, rest in commands:
        with located(f"line {rest.line}"):
            if command == "set" and (use := re.search(r"(?i)\bpartition\s*=\s*(\S+)", rest.text)):
                chosen = rest.unquote(use[1]).lower()
            if command not in ("charset", "charpartition", "partition"):
                continue
            defined = _charset(rest)[0] if command == "charset" else definition_in(command, rest)
            name, sites = defined.name.lower(), defined.sites
            if command != "charset":
                if defined.vector:
                    raise InputError("a partition in vector form cannot be read. Give ranges.")
                schemes[name] = command, sites
                chosen = name if defined.starred else chosen
                continue
            if charsets.setdefault(name, defined).sites.words() != sites.words():
                raise InputError(f"charset {defined.name} is defined twice. Rename or remove one.")
    if not schemes:
        return [("", charset) for charset in charsets.values()]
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
    return sorted(genes, key=lambda gene: rank.get(gene[1].name.lower(), len(rank)))


def _scheme_genes(
    command: str, scheme: Statement, charsets: dict[str, Definition]
) -> Iterator[tuple[str, Definition]]:
    """Yield the parts of 'label: sites, ...', or of MrBayes's 'count: sites, ...'."""
    text = scheme.text.partition(":")[2] if command == "partition" else scheme.text
    parts = [part.rpartition(":") for part in OUTER_COMMA.split(text) if part.strip()]
    labels = [scheme.unquote(label) for label, _, _ in parts]
    uses = Counter(labels)
    for number, (label, (_, _, listed)) in enumerate(zip(labels, parts, strict=True), 1):
        sites = Statement(_PARAMETERS.sub("", listed), scheme.line, scheme.quoted)
        words = sites.words()
        if len(words) == 1 and words[0].lower() in charsets:
            yield label, charsets[words[0].lower()]
        elif label and uses[label] == 1:
            yield label, Definition(_PARAMETERS.sub("", label), sites)
        else:
            named = all(word.lower() in charsets for word in words)
            yield label, Definition("+".join(words) if named else f"part{number}", sites)


def _assign(genes: list[Definition], sets: SiteSets, kept: Bools) -> Genes:
    if any(_REMAINDER.search(gene.sites.text) for gene in genes):
        sets.remainder, rest = np.empty(0, np.intp), np.ones(len(kept), dtype=bool)
        for gene in genes:
            with located(f"line {gene.sites.line}, gene {gene.name}"):
                rest[sets.sites(gene)] = False
        sets.remainder = np.flatnonzero(rest)
    gene_of_site = np.full(len(kept), -1)
    names: dict[str, int] = {}
    for gene in genes:
        with located(f"line {gene.sites.line}, gene {gene.name}"):
            if gene.name in names:
                raise InputError("the name is used twice. Give each gene its own.")
            sites = sets.sites(gene)
            if not len(sites):
                raise InputError("it has no sites. Give its ranges, or remove it.")
            sites = sites[kept[sites]]
            taken = sites[gene_of_site[sites] >= 0]
            if len(taken):
                others = name_some(np.array(list(names))[np.unique(gene_of_site[taken])])
                raise InputError(
                    f"it overlaps {others} at sites {as_ranges(taken)}. Put each site in one "
                    "gene; in NEXUS, a charpartition can choose among the charsets."
                )
            if len(sites):
                gene_of_site[sites] = names[gene.name] = len(names)
    return Genes(tuple(names), gene_of_site[kept])


def as_ranges(sites: Ints) -> str:
    """Return the first runs of some sites, for a message."""
    runs = np.split(sites + 1, np.flatnonzero(np.diff(sites) > 1) + 1)
    return name_some(f"{run[0]}-{run[-1]}" if len(run) > 1 else run[0] for run in runs)
