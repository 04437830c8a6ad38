"""The tree of each gene alone, by the method that the whole alignment has."""

from functools import partial

import numpy as np

from cladeconf.analyses.inputs.sequences import Sequences
from cladeconf.builders.base import Request
from cladeconf.builders.registry import METHODS
from cladeconf.data.alignment import Alignment
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.formats.newick import format_newick
from cladeconf.formats.substitution import AUTOMATIC, data_type_of
from cladeconf.formats.text import located
from cladeconf.resampling.schemes import Scheme

Job = tuple[str, Alignment, str | None]


def gene_trees(data: Sequences, method: str, model: str | None, runner: Runner) -> dict[str, str]:
    """Return, in Newick form, the tree of each gene that has data for four taxa or more."""
    jobs: list[Job] = []
    for name, gene, named in zip(
        data.gene_names, data.of_each_gene(), data.gene_models, strict=True
    ):
        own = model
        if METHODS[method].models_each_gene:
            own = named if model is None else None if AUTOMATIC.fullmatch(model) else model
            if own and data.alignment.type_of_site is not None:
                own = own if data_type_of(own) == gene.data_type else None
        if np.sum(has_data := gene.has_data) >= 4:
            jobs.append((name, gene.subset(taxa=has_data), own))
    trees = runner.map(Stage.GENE_TREES, partial(_gene_tree, method), jobs)
    return {name: tree for (name, *_), tree in zip(jobs, trees, strict=True)}


def _gene_tree(method: str, rng: np.random.Generator, job: Job) -> str:
    name, gene, model = job
    scheme = Scheme(gene.counts, "sites", None)
    with located(f"gene {name}"):
        request = Request(gene, scheme, None, (), (), method, model, None, resamples=False)
        fitted = METHODS[method].builder(request).estimate(Runner(int(rng.integers(2**63))))
    return format_newick(fitted.tree)
