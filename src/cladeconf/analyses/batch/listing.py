"""Finds the genes of a batch, and reads their files."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.checks import paths_in
from cladeconf.analyses.inputs.site_order import scheme_beside
from cladeconf.errors import InputError, name_some
from cladeconf.execution.checkpoint import KEY_BYTES
from cladeconf.formats.manifest import looks_like_manifest, read_manifest
from cladeconf.formats.sitelh.files import file_labels
from cladeconf.formats.substitution import matrix_file


class Gene(NamedTuple):
    """A gene's name and file, and what a manifest gives it in place of the shared options."""

    name: str
    file: str
    trees: str | None = None
    model: str | None = None
    partitions: str | None = None

    @property
    def paths(self) -> dict[str, str]:
        """Its files, by field. Trees may be written out instead."""
        named = {"file": self.file, "partitions": self.partitions}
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
    typed = gene._replace(**dict.fromkeys(paths.keys() - {"model", "scheme"}, ""))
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


def _files_in(path: str, skipped: set[str]) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    try:
        with os.scandir(path) as entries:
            files = [e.path for e in entries if not e.is_dir() and not e.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give a folder that can be read.") from None
    if not (files := sorted(file for file in files if os.path.realpath(file) not in skipped)):
        raise InputError(f"{path}: this folder has no files. Give one with a file for each gene.")
    return files


def _of_manifest(path: checks.Path) -> tuple[list[Gene], list[str]]:
    rows, unused = read_manifest(path)
    home = Path(path).parent if Path(path).is_file() else Path()
    labels = file_labels([row["file"] for row in rows])
    genes = []
    for row, label in zip(rows, labels, strict=True):
        gene = Gene(row.pop("gene", label), **row)
        # A model is a file only if that exists, so it has been found already.
        cells = {field: cell for field, cell in gene.paths.items() if field != "model"}
        genes.append(gene._replace(**{f: _found(home, cell) for f, cell in cells.items()}))
    note = f"These columns of {os.fspath(path)} are not used: {name_some(unused)}."
    return genes, [note] if unused else []


def _found(home: Path, cell: str) -> str:
    """Look beside the manifest, and only then in the working directory."""
    path = os.path.expanduser(cell)  # noqa: PTH111 (Path's raises on an unknown user)
    return path if not (home / path).exists() and Path(path).exists() else str(home / path)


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
