"""The commands that each run one analysis."""

from typing import Any, get_args

import click

import cladeconf
from cladeconf import options
from cladeconf.cli import shared
from cladeconf.cli.output import run_analysis
from cladeconf.measures import Use


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--trees", metavar="FILE", help="The topologies, in any site likelihoods' order.")
@shared.hypotheses
@shared.likelihood
@click.option("--compare-models", metavar="MODEL", multiple=True, help="Test under this one too.")
@shared.data_type
@click.option("--save-sitelh", is_flag=True, help="Write the site likelihoods into --out.")
@shared.measures(Use.TEST)
@shared.multiscale
@shared.genes
@shared.merge
@shared.exclusions
@shared.save_alignment
@shared.site_order
@click.option("--outgroup", metavar="NAMES", help="Name each clade by the side without these.")
@shared.level
@shared.verdict
@shared.running
@shared.output
def test(files: tuple[str, ...], **settings: Any) -> None:
    """Test which trees, and which of their clades, the data reject.

    FILES is an alignment, or a folder or several files of genes. Or it is site log-likelihoods
    from IQ-TREE, RAxML, RAxML-NG, TREE-PUZZLE, PAML, PhyML (a file for each tree), PAUP* or CONSEL,
    or a plain table of them.

    The verdict is that of ASH, an adaptive SH test that keeps its level where many trees tie
    (Hansen 2005). AU (Shimodaira 2002, 2008) stands beside it.
    """
    run_analysis(lambda **given: cladeconf.topology_test(files, **given), settings)


@click.command()
@click.argument("alignment", nargs=-1, required=True)
@shared.builder
@click.option(
    "--searches", type=int, help="For rell: the replicates to search. [default: 128 to 400]"
)
@shared.data_type
@click.option("--tree", metavar="FILE", help="Report this tree's clades, not the estimated tree's.")
@shared.clades
@click.option("--constraint", metavar="FILE", help="Hold every search to this tree's splits.")
@shared.measures(Use.SUPPORT)
@shared.multiscale
@shared.genes
@shared.merge
@shared.exclusions
@shared.save_alignment
@shared.rooting
@shared.choice("--consensus", options.ConsensusRule, "The rule of the consensus tree.")
@click.option("--save-replicates", is_flag=True, help="Write the replicates' trees into --out.")
@shared.running
@shared.output
def support(alignment: tuple[str, ...], **settings: Any) -> None:
    """Estimate a tree, and say how far each clade can be trusted.

    ALIGNMENT is a file in FASTA, PHYLIP, NEXUS or another usual format. A folder or several files
    are genes, which are joined by the names of their taxa.

    A clade of the estimated tree is shown with BP (Felsenstein 1985), SI (Shimodaira & Terada
    2019) and, under likelihood, the SH-like aLRT (Guindon et al. 2010). One that you name also has
    AU (Shimodaira 2002), as all do if --measures lists it.
    """
    run_analysis(lambda **given: cladeconf.clade_support(alignment, **given), settings)


@click.command()
@click.argument("alignment", nargs=-1, required=True)
@shared.choice("--criterion", options.Criterion, "What ranks the models.")
@click.option(
    "--candidates",
    metavar="A,B,...",
    multiple=True,
    help="Only these matrices or whole models; or mixtures to add to the usual ones.",
)
@shared.partitions
@shared.merge
@shared.exclusions
@shared.save_alignment
@click.option("--tree", metavar="FILE", help="Compare the models on this tree, not a quick one.")
@shared.data_type
@shared.running
@shared.output
def models(alignment: tuple[str, ...], **settings: Any) -> None:
    """Choose the model of substitution, or one for each gene.

    ALIGNMENT is a file in FASTA, PHYLIP, NEXUS or another usual format. A folder or several files
    are genes, which are joined by the names of their taxa.

    The candidates are those of ModelFinder (Kalyaanamoorthy et al. 2017). The other commands make
    the same choice by themselves, unless they are given a --model.
    """
    run_analysis(lambda **given: cladeconf.select_model(alignment, **given), settings)


@click.command()
@click.argument("trees", nargs=-1, required=True)
@click.option("--onto", metavar="FILE", help="Report this tree's clades, not the consensus's.")
@shared.clades
@shared.choice("--rule", options.ConsensusRule, "The consensus.")
@click.option("--measures", metavar="bp,tbe,gcf", help="[default: bp; with --onto, bp,tbe]")
@click.option(
    "--burn-in", "--burnin", type=float, help="Trees to skip in each file, or their share."
)
@shared.rooting
@shared.output
def consensus(trees: tuple[str, ...], **settings: Any) -> None:
    """Summarise the replicate trees of another program.

    TREES are Newick or NEXUS files, from a bootstrap or from MCMC.

    TBE is the transfer bootstrap of Lemoine et al. (2018). gCF is the gene concordance factor of
    Minh et al. (2020), for gene trees, which may lack taxa.
    """
    run_analysis(lambda progress, **given: cladeconf.consensus(trees, **given), settings)


@click.command()
@click.argument("table")
@shared.choice("--items", options.Items, "What is clustered; the other axis is resampled.")
@click.option("--distance", help=f"{', '.join(get_args(options.Distance))}. [default: correlation]")
@click.option("--linkage", help=f"{', '.join(get_args(options.Linkage))}. [default: average]")
@shared.choice("--transform", options.Transform, "log takes log(1 + x) first, as for counts.")
@click.option("--standardize", is_flag=True, help="Then scale each column to mean 0 and sd 1.")
@click.option("--exclude", metavar="NAMES|FILE", multiple=True, help="Leave out rows or columns.")
@shared.clades
@shared.measures(Use.CLUSTER)
@shared.multiscale
@shared.level
@shared.running
@shared.output
def cluster(table: str, **settings: Any) -> None:
    """Cluster a table, and say which clusters are real.

    TABLE is a CSV, TSV or xlsx file of observations, not of distances.

    The method is that of pvclust (Suzuki & Shimodaira 2006). Clusters are picked by SI
    (Shimodaira & Terada 2019). AU is shown for those that you name, or if --measures lists it.
    """
    run_analysis(lambda **given: cladeconf.cluster_support(table, **given), settings)
