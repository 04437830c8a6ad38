"""Hierarchical clustering, with the support of each cluster."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

import numpy as np

from cladeconf import options
from cladeconf.analyses.clades.carriers import Units, find_carriers
from cladeconf.analyses.clades.doubts import find_doubts
from cladeconf.analyses.clades.measuring import measure_clades
from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.counts import dominance_notes, logged
from cladeconf.analyses.inputs.exclusions import listed_names
from cladeconf.analyses.inputs.groups import requested_groups
from cladeconf.analyses.inputs.settings import Plan, Settings
from cladeconf.analyses.running import Checkpoints, running
from cladeconf.arrays import Floats
from cladeconf.builders.clustering.dendrograms import Dendrograms, largest_scale, memory_needed
from cladeconf.caveats import Alarm
from cladeconf.data.measurements import Measurements
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError, name_some
from cladeconf.execution.memory import within_memory
from cladeconf.execution.runner import Progress, Runner
from cladeconf.formats.tables import looks_like_distances, read_table
from cladeconf.measures import Need, Use, needing
from cladeconf.resampling.samplers import Rows
from cladeconf.resampling.schemes import Scheme
from cladeconf.results.cluster import ClusterResult

DISTANCE_ALIASES = {
    "pearson": "correlation",
    "absolute": "abscor",
    "uncentred": "uncentered",
    "cosine": "uncentered",
    "cityblock": "manhattan",
    "chebyshev": "maximum",
    "bray": "bray-curtis",
    "braycurtis": "bray-curtis",
    "binary": "jaccard",
}
LINKAGE_ALIASES: dict[str, options.Linkage] = {
    "upgma": "average",
    "ward": "ward.D2",
    "mcquitty": "weighted",
}
CORRELATIONS = ("correlation", "abscor", "spearman")
FEW_UNITS = 30
WHICH_WARD = (
    "The linkage 'ward' is taken as ward.D2, which is Ward's criterion and SciPy's 'ward'. In "
    "pvclust and R's hclust, 'ward' means ward.D: name that linkage to get their clusters."
)


@dataclass(frozen=True)
class ClusterSettings(Settings):
    """The options of `cluster_support`."""

    plan: Plan
    items: options.Items
    distance: Any
    linkage: options.Linkage
    transform: options.Transform
    standardize: bool
    clade: Any
    level: float
    au_asked: bool
    exclude: Any


def cluster_support(
    table: Any,
    *,
    items: options.Items = "columns",
    distance: options.Distance | Callable[..., Any] = "correlation",
    linkage: options.Linkage = "average",
    transform: options.Transform = "none",
    standardize: bool = False,
    exclude: Any = None,
    clade: Any = None,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: options.Scales = "wide",
    fit: options.Fitting = "ml",
    acceleration: options.Acceleration = "groups",
    level: float = options.DEFAULT_LEVEL,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: Checkpoints = None,
    progress: Progress | None = None,
) -> ClusterResult:
    """Cluster the columns or the rows of a table, and say how far each cluster can be trusted.

    The other axis holds the *units*, which are resampled, and so must be a sample of many
    independent ones. A value near 1 says that ever more such units would give the cluster.

    Parameters
    ----------
    table
        A CSV, TSV or xlsx file, a data frame, or an array. NaN is a missing value.
    items
        Cluster the ``columns`` or the ``rows``.
    distance
        ``correlation``, ``abscor``, ``uncentered``, ``spearman``, ``euclidean``, ``manhattan``,
        ``canberra``, ``maximum``, ``bray-curtis`` or ``jaccard``. Or a function of two vectors, or
        of a matrix with a row for each item, such as SciPy's ``pdist``.
    linkage
        ``average``, ``complete``, ``single``, ``ward.D2``, ``ward.D``, ``weighted``, ``centroid``
        or ``median``.
    transform
        ``log`` first replaces each value x by log(1 + x), so that the largest counts do not decide
        everything. Negative values are refused.
    standardize
        Then give each column of the table a mean of 0 and a standard deviation of 1.
    exclude
        Leave out these rows and columns: names with commas, a list, or a file of names.
    clade
        Also report this group of items, or each of a list of groups.
    measures
        Any of ``bp bayes au au2 si efron dbp dau tbe``. By default ``bp au si``. AU is shown for
        a cluster of the dendrogram only if it is asked for here, or the scales are ``narrow``.
    level
        A cluster is picked if its support reaches 1 - level.
    replicates
        For each scale. By default 10,000, or down to 1000 for a large input.
    scales, fit, acceleration
        The ``wide`` or ``narrow`` grid; fitting by ``ml`` or ``wls``; and Efron's a from three
        ``groups`` of replicates or from boundary ``points``.
    seed, threads, scheduler, checkpoint, progress
        The random seed, the cores or cluster to use, a folder to resume from, and a callback; see
        `topology_test`.

    Examples
    --------
    >>> result = cladeconf.cluster_support("examples/simulated.csv", replicates=1000, seed=1)
    >>> "liver1,liver2,liver3" in result
    True
    """
    chosen = checks.measure_list(measures, Use.CLUSTER)
    if not callable(distance):
        spelled = DISTANCE_ALIASES.get(str(distance).lower(), distance)
        distance = cast(Any, checks.choice("distance", spelled, get_args(options.Distance)))
    elif refused := needing(Need.REAL_WEIGHTS, chosen):
        raise InputError(f"measures: {name_some(refused)} cannot be had with a distance function.")
    settings = ClusterSettings(
        plan=Plan(chosen, replicates, scales, fit, acceleration),
        items=items,
        distance=distance,
        linkage=LINKAGE_ALIASES.get(str(linkage).lower(), linkage),
        transform=transform,
        standardize=bool(standardize),
        clade=clade,
        exclude=exclude,
        level=checks.significance_level(level),
        au_asked=measures is not None and "au" in chosen,
    )
    request = {"analysis": "cluster", "table": table, **settings.flat()}
    with running(seed, threads, progress, scheduler, checkpoint, request) as runner:
        result = _cluster(table, settings, runner)
    is_unsure = str(linkage).lower() == "ward"
    return replace(result, notes=[WHICH_WARD, *result.notes]) if is_unsure else result


def _cluster(table: Any, settings: ClusterSettings, runner: Runner) -> ClusterResult:
    listed = listed_names(settings.exclude)
    is_typed = isinstance(settings.exclude, str | tuple)
    excluded = {
        name for item in listed for name in (checks.name_list(item) if is_typed else [item])
    }
    data, files, distance = read_table(table, excluded), checks.paths_in(table), settings.distance
    values, names = _items_of(data, name_some(files) or "table", settings)
    runner = within_memory(runner, memory_needed(values))
    builder, taxa = Dendrograms(values, names, distance, settings.linkage), TaxonSet(names)
    requested, group_names = requested_groups(settings.clade, taxa)
    if any(not 1 < group.bit_count() < len(taxa) for group in requested):
        raise InputError("clade: name at least two items, and leave out at least one.")
    as_pvclust = settings.plan.scales == "narrow"
    if not as_pvclust:
        builder.largest_scale = largest_scale(values)
    fitted = builder.estimate(runner)
    plan, fewer = settings.plan.within_budget(fitted.replicator.cost)
    runner = within_memory(runner, fitted.replicator.memory)
    clusters = ReportedClades(fitted.tree, taxa, names, requested, rooted=True, as_splits=False)
    sampler = Rows(len(values)) if callable(distance) else Scheme(np.ones(len(values), np.int64))
    measured = measure_clades(fitted, sampler, clusters, plan, runner)
    by_column = settings.items == "columns"
    unit_names = data.row_names if by_column else data.column_names
    units = Units("row" if by_column else "column", lambda unit: [unit_names[unit]])
    carriers = find_carriers(fitted, sampler, units, clusters, measured, plan, runner)
    doubts = find_doubts(clusters, fitted, measured, carriers, short={})
    if as_pvclust:
        doubts = doubts.as_warnings()
    could_log = settings.transform == "none" and not (data.values < 0).any()

    merges = builder.linkage_matrix()
    groups, heights = [1 << item for item in range(len(names))], {}
    for first, second, height, _ in merges:
        groups.append(groups[int(first)] | groups[int(second)])
        heights[groups[-1]] = height
    return ClusterResult(
        settings={
            "items": settings.items,
            "distance": getattr(distance, "__name__", "function")
            if callable(distance)
            else distance,
            "linkage": settings.linkage,
            "transform": settings.transform,
            "standardize": settings.standardize,
            **plan.describe(),
            **group_names,
            "au_asked": settings.au_asked,
            "level": settings.level,
            "seed": runner.seed,
        },
        input={
            "files": files,
            "format": data.source,
            "n_items": len(names),
            "n_units": len(values),
            "n_missing": int(np.isnan(values).sum()),
            "set_aside": list(data.set_aside),
            **({"rows_set_aside": list(data.rows_aside)} if data.rows_aside else {}),
        },
        clades=doubts.rows(are_found=not as_pvclust, heights=heights),
        tree=clusters.newick(measured.counts, measured.size),
        rooted=True,
        names=list(names),
        merges=merges,
        notes=[
            *data.notes,
            *_table_notes(data, len(values), settings.items),
            *(dominance_notes(values, unit_names, units.noun, distance) if could_log else []),
            *fewer,
            *measured.notes,
        ],
        diagnostics=measured.diagnostics,
    )


def _items_of(
    data: Measurements, where: str, settings: ClusterSettings
) -> tuple[Floats, Sequence[str]]:
    """Return the values with a column for each item, and the items' names."""
    items, distance = settings.items, settings.distance

    def refuse(faulty: Any, names: Sequence[str], fault: str) -> None:
        if np.any(faulty):
            raise InputError(f"{where}: {fault}: {name_some(np.array(names)[faulty])}.")

    if looks_like_distances(data):
        raise InputError(
            f"{where}: this looks like a matrix of distances or correlations. The bootstrap "
            "resamples the observations that they were computed from, so give that table."
        )
    values, names = data.values, data.column_names if items == "columns" else data.row_names
    if settings.transform == "log":
        values = logged(data, where)
    if settings.standardize:
        refuse(
            _are_constant(values),
            data.column_names,
            "remove the constant columns, which cannot be standardised",
        )
        values = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0, ddof=1)
    values = values if items == "columns" else values.T
    if not 3 <= len(names) <= options.MAX_ITEMS or len(values) < 2:
        raise InputError(
            f"{where}: there are {len(names):,} {items} to cluster and {len(values):,} units to "
            f"resample. Give from 3 to {options.MAX_ITEMS:,} items and at least 2 units; --items "
            "chooses the axis."
        )
    copies = Counter(names)
    refuse(
        [copies[name] > 1 or not name for name in names],
        names,
        f"give each of the {items} its own name, not",
    )
    refuse(np.isnan(values).all(axis=0), names, f"remove the {items} that have no value")
    if distance in CORRELATIONS:
        refuse(
            _are_constant(values),
            names,
            f"a constant has no correlation, so choose another distance or remove these {items}",
        )
    if distance == "uncentered":
        refuse(
            ~np.nan_to_num(values).any(axis=0),
            names,
            f"remove the {items} that are all 0, which have no direction",
        )
    if distance == "bray-curtis":
        refuse(
            (values < 0).any(axis=0),
            names,
            "Bray-Curtis is for abundances, and there are negative values in",
        )
    return values, names


def _are_constant(values: Floats) -> Any:
    return ~(np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0))


def _table_notes(data: Measurements, n_units: int, items: str) -> list[str]:
    units = "rows" if items == "columns" else "columns"
    notes = {
        f"These columns are set aside: {name_some(data.set_aside, 20)}.": data.set_aside,
        f"These rows are set aside: {name_some(data.rows_aside, 20)}.": data.rows_aside,
        f"{Alarm.FEW_UNITS} {n_units} {units} to resample, all values are rough. They mean "
        f"something only if the {units} are a sample from many such.": n_units < FEW_UNITS,
    }
    return [note for note, applies in notes.items() if applies]
