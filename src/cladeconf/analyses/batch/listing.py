"""Finds the genes of a batch, and reads their files."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.checks import paths_in
from cladeconf.analyses.inputs.gene_files import files_in, found_from
from cladeconf.analyses.inputs.sequences import load_sequences
from cladeconf.analyses.inputs.settings import DataSettings
from cladeconf.analyses.inputs.site_order import scheme_beside
from cladeconf.analyses.resuming import fingerprint
from cladeconf.data.alignment import Alignment
from cladeconf.errors import InputError, name_some
from cladeconf.execution.checkpoint import KEY_BYTES
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.manifest import looks_like_manifest, read_manifest
from cladeconf.formats.sitelh.files import file_labels
from cladeconf.formats.substitution import matrix_file


class Gene(NamedTuple):
    """A gene's name and file, and what a manifest gives it in place of the shared options.

    A ``part`` of an alignment is analysed in place of the file, which is then the whole one.
    """

    name: str
    file: str
    trees: str | None = None
    model: str | None = None
    partitions: str | None = None
    part: Alignment | None = None

    def changed(self, fields: Mapping[str, Any]) -> "Gene":
        return self._replace(**fields)

    @property
    def paths(self) -> dict[str, str]:
        """Its files, by field. Trees may be written out instead."""
        named = {"file": None if self.part else self.file, "partitions": self.partitions}
        named["trees"] = None if _is_newick(self.trees or "") else self.trees
        named["model"] = matrix_file(self.model)
        return {field: path for field, path in named.items() if path}


class Job(NamedTuple):
    """A gene with the bytes of its files, so that a worker needs no shared disk."""

    gene: Gene
    paths: dict[str, str]
    contents: dict[str, bytes]
    error: str = ""


def read_job(gene: Gene) -> tuple[bytes, Job]:
    """Return a gene's job, under a key that changes with anything in it."""
    contents, error = {}, ""
    paths = gene.paths
    if gene.partitions and (scheme := scheme_beside(gene.file)):
        paths["scheme"] = scheme
    for field, path in paths.items():
        try:
            contents[field] = Path(path).read_bytes()
        except OSError as cause:
            error = f"{path}: {cause.strerror}. Give the path of a readable file."
    digests = {field: hashlib.sha256(content).hexdigest() for field, content in contents.items()}
    # A file may move, but the rows name the model as it was typed.
    typed = gene.changed(dict.fromkeys(paths.keys() - {"model", "scheme"}, ""))
    if part := gene.part:
        arrays = part.codes, part.state_sets, part.pattern_of_site
        digests["part"] = fingerprint([ascii(part.taxa), part.states.encode(), *arrays])
        typed = typed._replace(file="", part=None)
    key = hashlib.sha256(ascii([*typed, digests, error]).encode()).digest()
    return key[:KEY_BYTES], Job(gene, paths, contents, error)


def find_genes(
    files: Any, manifest: checks.Path | None, others: Iterable[str]
) -> tuple[list[Gene], list[str]]:
    """Return the genes, and notes. ``others`` are files that are no genes, even in a folder."""
    listed = [files] if isinstance(files, str | os.PathLike) else list(files or ())
    paths = paths_in(listed)
    if len(paths) != len(listed):
        raise InputError("A batch takes paths: of files, of folders or of a manifest.")
    if bool(paths) == (manifest is not None):
        raise InputError("Give either the genes' files or folders, or --manifest.")
    if len(paths) == 1 and Path(paths[0]).is_file() and looks_like_manifest(paths[0]):
        manifest = paths[0]
    if manifest is not None:
        genes, notes = _of_manifest(manifest)
    else:
        skipped = set(map(os.path.realpath, others))
        found = [file for path in paths for file in _files_in(path, skipped)]
        genes, notes = list(map(Gene, file_labels(found), found)), []
    _check_distinct(genes)
    return genes, notes


def parts_as_genes(files: Any, settings: DataSettings) -> tuple[list[Gene], list[str]]:
    """Return the parts of one alignment as genes, and notes."""
    data = load_sequences(files, settings, model_by_gene=False)
    parts = zip(data.gene_names, data.gene_models, data.of_each_gene(), strict=True)
    source = name_some(data.files)
    return [
        Gene(name, source, None, model, None, part) for name, model, part in parts
    ], data.reading_notes


def taxa_of(genes: Iterable[Gene], data_type: str | None) -> list[str]:
    """Return the names in the genes that can be read. The others will fail in their turn."""
    names: dict[str, None] = {}
    for gene in genes:
        with suppress(InputError):
            names |= dict.fromkeys(read_alignment(gene.part or gene.file, data_type).taxa)
    return list(names)


def _files_in(path: str, skipped: set[str]) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    if not (files := [file for file in files_in(path) if os.path.realpath(file) not in skipped]):
        raise InputError(f"{path}: this folder has no files. Give one with a file for each gene.")
    return files


def _of_manifest(path: checks.Path) -> tuple[list[Gene], list[str]]:
    rows, unused = read_manifest(path)
    home = Path(path).parent if Path(path).is_file() else Path()
    labels = file_labels([row["file"] for row in rows])
    genes = []
    for row, label in zip(rows, labels, strict=True):
        gene = Gene(row.pop("gene", label), "").changed(row)
        # A model is a file only if that exists, so it has been found already.
        cells = {field: cell for field, cell in gene.paths.items() if field != "model"}
        genes.append(gene.changed({f: found_from(home, cell) for f, cell in cells.items()}))
    note = f"These columns of {os.fspath(path)} are not used: {name_some(unused)}."
    return genes, [note] if unused else []


def _is_newick(cell: str) -> bool:
    return cell.startswith("(") and "," in cell


def _check_distinct(genes: list[Gene]) -> None:
    """Refuse a gene that would be counted twice, or confused with another."""
    names, sources = set(), set()
    for gene in genes:
        source = gene._replace(name="", file=os.path.realpath(gene.file))
        if source in sources:
            raise InputError(f"{gene.file} is given twice, and would count twice. Give it once.")
        if gene.name in names:
            raise InputError(
                f"Two genes are named {gene.name!r}. Give each its own name, in a manifest's "
                "column 'gene'."
            )
        names.add(gene.name)
        sources.add(source)
