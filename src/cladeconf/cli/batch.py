"""The commands that run one analysis on many genes."""

from typing import Any

import click

import cladeconf
from cladeconf import options
from cladeconf.cli import shared
from cladeconf.cli.output import run_analysis
from cladeconf.measures import Use

SOME_GENES_FAILED = 3

_files = click.argument("files", nargs=-1)
_by_gene = click.option("--by-gene", is_flag=True, help="Take one alignment's parts as the genes.")
_manifest = click.option(
    "--manifest", metavar="FILE", help="A table of genes: file, and gene, trees or model if wanted."
)


@click.group()
def batch() -> None:
    """Analyse many genes, into one table.

    FILES are a file for each gene, folders of them, or a manifest. A gene that fails becomes a row
    with its error, and the exit status is then 3. Q-values are from Benjamini & Hochberg (1995).
    """


def _run(analysis: options.Batch, files: tuple[str, ...], settings: dict[str, Any]) -> None:
    result = run_analysis(lambda **given: cladeconf.batch(analysis, files, **given), settings)
    if result.input["n_failed"]:
        raise click.exceptions.Exit(SOME_GENES_FAILED)


@batch.command()
@_files
@_manifest
@_by_gene
@shared.partitions
@shared.exclusions
@click.option("--trees", metavar="FILE", help="The topologies, pruned to each gene's taxa.")
@shared.hypotheses
@shared.likelihood
@shared.site_order
@shared.data_type
@shared.measures(Use.TEST, Use.BATCH_TEST)
@shared.multiscale
@shared.level
@shared.verdict
@shared.running
@shared.output
def test(files: tuple[str, ...], **settings: Any) -> None:
    """Test the same trees, clades, arrangements or constraints in each gene.

    FILES hold alignments or site log-likelihoods, one for each gene. Or give folders of them, or a
    manifest.
    """
    _run("test", files, settings)


@batch.command()
@_files
@_manifest
@_by_gene
@shared.partitions
@shared.exclusions
@shared.builder
@shared.data_type
@click.option("--tree", metavar="FILE", help="Report this tree's clades, not each gene's own.")
@click.option("--clade", metavar="A,B,C|FILE", multiple=True, help="Or this group, or both.")
@shared.measures(Use.SUPPORT)
@shared.multiscale
@click.option("--outgroup", metavar="NAMES", help="Root each tree on those of these that it has.")
@shared.level
@shared.running
@shared.output
def support(files: tuple[str, ...], **settings: Any) -> None:
    """Estimate each gene's tree, and the support that it gives to clades.

    FILES hold alignments, one for each gene. Or give folders of them, or a manifest.
    """
    _run("support", files, settings)
