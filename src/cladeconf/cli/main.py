"""The `cladeconf` command."""

import atexit
import gc

import click

from cladeconf.cli import analyses, batch, report
from cladeconf.cli.interrupts import Interruptible
from cladeconf.version import __version__


@click.group(
    cls=Interruptible,
    commands=[
        analyses.test,
        analyses.support,
        analyses.models,
        analyses.consensus,
        analyses.cluster,
        batch.batch,
        report.report,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="cladeconf")
def main() -> None:
    """How far a tree, a clade or a cluster can be trusted."""
    # Numba's and SciPy's many objects all live to the end, so collecting among them is lost time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
