"""Runs an analysis for a command: progress and notes to standard error, the result to output."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cladeconf.errors import InputError

if TYPE_CHECKING:
    from cladeconf.results.base import Result


class Refusal(click.ClickException):
    """Bad input, reported in one message."""

    exit_code = 2


def run_analysis(analysis: Callable[..., "Result"], settings: dict[str, Any]) -> "Result":
    """Call an analysis with the options that were given, and deliver its result."""
    from cladeconf.analyses.resuming import check_folder, deliver
    from cladeconf.cli.progress import progress_display
    from cladeconf.execution.checkpoint import Folder
    from cladeconf.present.files import check_output_folder
    from cladeconf.present.text import paragraph

    for name, value in settings.items():
        if name.startswith("save_") and value and settings["out"] is None:
            flag = name.replace("_", "-")
            raise click.UsageError(f"--{flag} writes into a folder; name one with --out.")
    form, folder, force = settings.pop("format"), settings.pop("out"), settings.pop("force")
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    # The commands that resample, and so take a seed, can be resumed.
    resumed = Folder(folder, force) if folder is not None and "seed" in settings else None
    try:
        if resumed:
            given["checkpoint"] = check_folder(resumed)
        elif folder is not None:
            check_output_folder(folder, force=force)
        with progress_display(sys.stderr, "reading the data") as progress:
            result = analysis(progress=progress, **given)
        forms = {"table": result.to_text, "tsv": result.to_tsv, "json": result.to_json}
        # Printed first and saved regardless, so neither a full disk nor a closed pipe loses it.
        try:
            _print(forms[form]().rstrip("\n"))
            # A log gets every note, and a screen does not need the warning twice.
            said = result.warning() if form == "table" and sys.stdout.isatty() else ""
            for note in (note for note in result.notes if note != said):
                click.echo("\n" + paragraph(f"Note: {note}"), err=True)
        finally:
            with progress_display(sys.stderr, "writing the report"):
                if resumed:
                    deliver(result, resumed)
                elif folder is not None:
                    result.save(folder, force=force)
        if folder is not None:
            report = Path(folder, "report.html")
            click.echo(f"\nThe report is {report}, beside the other files.", err=True)
    except InputError as error:
        raise Refusal(str(error)) from error
    except MemoryError as error:
        raise Refusal(
            "The analysis ran out of memory. Use fewer threads, replicates or data, or more memory."
        ) from error
    return result


def _print(text: str) -> None:
    try:
        # UTF-8, like the files, as the locale's encoding may not hold the names.
        click.echo(text.encode(errors="backslashreplace"))
    except BrokenPipeError:
        raise  # Click ends quietly.
    except OSError as error:
        # Otherwise Python would try to write the rest as it exits, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from None
