"""Writes a result's files."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from cladeconf.errors import InputError, name_some

FIGURES = (
    "tree",
    "tree-full",
    "p-values",
    "best-trees",
    "arrangements",
    "genes",
    "sites",
    "scaling",
    "region",
    "rejection",
    "summary",
    "models",
)
FIGURE_FORMATS = ("svg", "pdf", "png")
# These cannot be made again from result.json.
COMPANION_FILES = ("replicates.nwk", "sites.sitelh")
# By these another run's files are known, to refuse its folder or to clear it.
RESULT_FILES = (
    "result.json",
    "report.html",
    "trees.tsv",
    "clades.tsv",
    "genes.tsv",
    "constraints.tsv",
    "by_model.tsv",
    "hypotheses.tsv",
    "summary.tsv",
    "gene-trees.nwk",
    "tree.nwk",
    "tree-si.nwk",
    "tree.nex",
    "consensus.nwk",
    "labels.tsv",
    "models.tsv",
    "parts.tsv",
    "best_scheme.nex",
    *COMPANION_FILES,
    *(f"figures/{name}.{form}" for name in FIGURES for form in FIGURE_FORMATS),
)


def check_output_folder(
    folder: str | os.PathLike[str], *, force: bool, names: Iterable[str] = ()
) -> None:
    """Refuse a folder that cannot be written, or that holds another run's files."""
    path = Path(folder)
    existing = next(parent for parent in (path, *path.absolute().parents) if parent.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{folder}: {existing} is not a folder that can be written. Name another.")
    taken = [name for name in dict.fromkeys([*RESULT_FILES, *names]) if (path / name).exists()]
    if taken and not force:
        raise InputError(
            f"{folder} already has {name_some(taken)}. Name another folder, or replace them "
            "with --force."
        )


def write_files(
    folder: str | os.PathLike[str], files: Mapping[str, Iterable[str] | bytes], *, force: bool
) -> None:
    """Write all the files or, if that fails, none. Files of another result are removed."""
    check_output_folder(folder, force=force, names=files)
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=path))
        try:
            for name, content in files.items():
                for parent in ((staging / name).parent, (path / name).parent):
                    parent.mkdir(exist_ok=True)
                with (staging / name).open("wb") as file:
                    for piece in [content] if isinstance(content, str | bytes) else content:
                        file.write(piece.encode() if isinstance(piece, str) else piece)
            redrawn = any((path / name).exists() for name in COMPANION_FILES) and _same_run(
                path / "result.json", staging / "result.json"
            )
            # result.json moves last, so that its presence marks a whole result.
            for name in reversed(dict.fromkeys([*RESULT_FILES, *files])):
                if name in files:
                    (staging / name).replace(path / name)
                elif (path / name).exists() and not (redrawn and name in COMPANION_FILES):
                    (path / name).unlink()
        finally:
            shutil.rmtree(staging)
    except OSError as error:
        raise InputError(f"{folder}: cannot write the result: {error.strerror}.") from error


def _same_run(old: Path, new: Path) -> bool:
    """Say whether two files hold one run, though opening the old one may have changed its words."""
    try:
        first, second = (json.loads(file.read_bytes()) for file in (old, new))
        keys = ("version", "settings", "input", "tree", "diagnostics")
        return all(first.get(key) == second.get(key) for key in keys)
    except (OSError, ValueError, AttributeError):
        return False
