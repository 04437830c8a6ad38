"""Tells one run from another, so that a checkpoint serves only the run that made it."""

import hashlib
import logging
import os
import pickle
import shutil
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cladeconf.execution.checkpoint import VERSION, Checkpoint, Folder
from cladeconf.present.files import check_output_folder
from cladeconf.results.base import Result
from cladeconf.version import __version__

log = logging.getLogger("cladeconf")


class Unrecognisable(Exception):
    """An argument could change unnoticed: a pipe, an iterator or a function."""


def open_checkpoint(
    place: str | os.PathLike[str] | Folder | None,
    request: Mapping[str, Any],
    seed: int,
    *,
    drawn: bool,
) -> Checkpoint | None:
    """Return the checkpoint of the run with these arguments, if it is to have one."""
    if place is None:
        return None
    folder = place if isinstance(place, Folder) else Folder(place)
    run = {VERSION: __version__, "NumPy version": np.__version__}
    try:
        run |= {name: fingerprint(value) for name, value in request.items()}
    except Unrecognisable:
        log.warning("This run cannot be resumed: it reads a pipe, an iterator or a function.")
        # Matching no earlier run, it is refused or forced past their checkpoints like any other.
        Checkpoint(folder, {VERSION: __version__, "input": ""}, seed, drawn=drawn).close()
        return None
    return Checkpoint(folder, run, seed, drawn=drawn)


def check_folder(folder: Folder) -> Folder:
    """Refuse a folder with a result, unless that is forced or an interrupted run was writing it."""
    check_output_folder(folder.path, force=folder.force or folder.delivering)
    return folder


def deliver(result: Result, folder: Folder) -> None:
    """Save a result in place of its checkpoint, which stays if there are genes to try again."""
    force = check_folder(folder).force or folder.delivering
    if folder.delivering:
        for unfinished in Path(folder.path).glob(".partial-*"):
            shutil.rmtree(unfinished, ignore_errors=True)
    with folder.delivery(keep=bool(result.input.get("n_failed"))):
        result.save(folder.path, force=force)


def fingerprint(value: Any) -> str:
    """Return a digest of an argument, in which a file counts by its content."""
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(b"%d:" % len(piece) + piece)
    return digest.hexdigest()[:32]


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, str | os.PathLike):
        yield _of_file(os.fspath(value)) or ascii(os.fspath(value)).encode()
    elif value is None or isinstance(value, int | float):
        yield repr(value).encode()
    elif isinstance(value, list | tuple | Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        yield b"("
        for item in sorted(items) if isinstance(items, set | frozenset) else items:
            yield from _pieces(item)
        yield b")"
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype.str}{value.shape}".encode()
        yield hashlib.sha256(np.ascontiguousarray(value).data).digest()
    elif callable(value) or isinstance(value, Iterator):
        raise Unrecognisable
    else:
        try:
            yield pickle.dumps(value)
        except (pickle.PicklingError, AttributeError, TypeError):
            raise Unrecognisable from None


def _of_file(name: str) -> bytes | None:
    try:
        mode = Path(name).stat().st_mode
        if stat.S_ISREG(mode):
            with Path(name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    except (OSError, ValueError):
        return None
    if not stat.S_ISDIR(mode):
        raise Unrecognisable
    return None
