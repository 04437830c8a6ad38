"""The command that redraws a saved result."""

from typing import Any

import click

import cladeconf
from cladeconf.cli import shared
from cladeconf.cli.output import run_analysis


@click.command()
@click.argument("result")
@shared.output
def report(result: str, **settings: Any) -> None:
    """Print a saved result again, and redraw its figures and report.html.

    RESULT is a result.json, or the folder that holds one. Nothing is resampled, and the data are
    not needed.
    """
    run_analysis(lambda progress: cladeconf.load_result(result), settings)
