"""The `cladeconf` command."""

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
