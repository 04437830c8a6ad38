"""The `cladeconf` command."""

from typing import Any

import click

import cladeconf
from cladeconf import options
from cladeconf.cli import shared
from cladeconf.cli.output import run_analysis
from cladeconf.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="cladeconf")
def main() -> None:
    """How far a tree, a clade or a cluster can be trusted."""


@main.command()
@click.argument("sitelh", nargs=-1, required=True)
@click.option("--trees", metavar="FILE", help="The topologies, in the same order. Adds clades.")
@shared.measures(options.TEST_MEASURES, options.TEST_DEFAULT_MEASURES)
@shared.multiscale
@shared.genes
@click.option("--outgroup", metavar="NAMES", help="Name each clade by the side without these.")
@shared.level
@shared.running
@shared.output
def test(sitelh: tuple[str, ...], **settings: Any) -> None:
    """Test which trees, and which of their clades, the data reject.

    SITELH holds site log-likelihoods from IQ-TREE, RAxML, RAxML-NG, TREE-PUZZLE, PAML, PhyML (a
    file for each tree), PAUP* or CONSEL, or a plain table.

    The verdict is that of the AU test (Shimodaira 2002, 2008).
    """
    run_analysis(lambda **given: cladeconf.topology_test(sitelh, **given), settings)
