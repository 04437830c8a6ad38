"""Options that mean the same in every command. One that is not given takes the API's default."""

from collections.abc import Callable
from functools import reduce
from typing import Any, get_args

import click

from cladeconf import options
from cladeconf.builders.registry import METHODS, MethodName
from cladeconf.measures import Use, defaults, offered

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda done, add: add(done), reversed(decorators), command)


def choice(name: str, literal: object, text: str) -> Decorator:
    """Return an option with fixed values, of which the first is the default."""
    allowed = list(METHODS) if literal is MethodName else get_args(literal)
    return click.option(name, metavar="|".join(allowed), help=f"{text} [default: {allowed[0]}]")


def measures(use: Use, usual: Use | None = None) -> Decorator:
    """Return the --measures option of a command."""
    text = f"Any of {', '.join(offered(use))}. [default: {','.join(defaults(usual or use))}]"
    return click.option("--measures", metavar="A,B,...", help=text)


multiscale = _together(
    click.option("--replicates", type=int, help="For each scale. [default: 10000, fewer if slow]"),
    choice("--scales", options.Scales, "narrow is the grid and fit of CONSEL and pvclust."),
    choice("--fit", options.Fitting, "Fit AU by maximum likelihood or by least squares."),
    choice("--acceleration", options.Acceleration, "How efron finds its acceleration."),
)
likelihood = _together(
    click.option(
        "--model", help="Such as HKY+G4 or LG+C20+F+G4. [default: the partitions', or auto]"
    ),
    click.option(
        "--refit", is_flag=True, help="Fit the model on each tree, not on the best for all."
    ),
    choice(
        "--polytomies", options.Polytomies, "Test a multifurcating tree's best resolution, or it."
    ),
)
builder = _together(
    choice("--method", MethodName, "The tree builder."),
    click.option(
        "--model",
        help="Such as GTR+G4; or a distance, such as hamming. [default: auto; TN93, Poisson]",
    ),
    choice("--bootstrap", options.Bootstrap, "For ml: search some replicates, or all."),
)
site_order = click.option(
    "--site-order",
    metavar="|".join(get_args(options.SiteOrder)),
    help="How site likelihoods are listed. [default: by IQ-TREE's scheme file beside them]",
)
partitions = click.option(
    "--partitions", metavar="FILE", help="The genes, as NEXUS or RAxML partitions."
)
genes = _together(
    partitions,
    choice("--resample", options.Resample, "What is drawn with replacement."),
)
exclusions = _together(
    click.option("--exclude-genes", metavar="NAMES|FILE", multiple=True, help="Leave these out."),
    click.option("--exclude-taxa", metavar="NAMES|FILE", multiple=True, help="Leave these out."),
)
save_alignment = click.option(
    "--save-alignment", is_flag=True, help="Write the matrix and its partitions into --out."
)
hypotheses = _together(
    click.option(
        "--clade", metavar="A,B,C|FILE", multiple=True, help="Or search for and against this group."
    ),
    click.option("--groups", metavar="FILE", help="Or test every arrangement of these groups."),
    click.option("--constraint", metavar="FILE", help="Or these constraints, which may lack taxa."),
)
merge = click.option("--merge", is_flag=True, help="Let genes share a model where they are alike.")
rooting = _together(
    click.option("--outgroup", metavar="NAMES", help="Root the tree on these taxa."),
    click.option("--root", metavar="|".join(get_args(options.Root)), help="Or estimate the root."),
)
clades = click.option(
    "--clade", metavar="A,B,C|FILE", multiple=True, help="Also report this group. May be repeated."
)
data_type = click.option(
    "--data-type", metavar="|".join(get_args(options.DataType)), help="[default: by the letters]"
)
level = click.option("--level", type=float, help="The level of the tests. [default: 0.05]")
verdict = choice("--verdict", options.Verdict, "The test that decides; au is the classical rule.")
running = _together(
    click.option("--seed", type=int, help="Drawn and recorded if absent."),
    click.option("--threads", type=int, help="[default: all available cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Or a Dask cluster: tcp://host:8786."),
)
output = _together(
    click.option(
        "--format",
        type=click.Choice(["table", "tsv", "json"], case_sensitive=False),
        default="table",
        help="The form of standard output.",
        show_default=True,
    ),
    click.option("--out", metavar="DIR", help="Write the result here, and resume from here."),
    click.option("--force", is_flag=True, help="Replace another run's files in --out."),
)
