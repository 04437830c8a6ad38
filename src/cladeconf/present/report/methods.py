"""The methods paragraph, ready to paste, and the papers that it cites."""

import re
from collections import Counter
from collections.abc import Iterator

from cladeconf.builders.registry import METHODS
from cladeconf.caveats import Caveat
from cladeconf.errors import name_some
from cladeconf.formats.substitution import AUTOMATIC, split_models
from cladeconf.measures import MEASURES, heading
from cladeconf.present.report.model_papers import MODEL_PAPERS, cited
from cladeconf.present.report.papers import PAPERS
from cladeconf.present.views.base import SCHEME_WORDS
from cladeconf.present.views.tree import preparation
from cladeconf.results.base import Result
from cladeconf.results.models import ModelsResult
from cladeconf.results.support import SupportResult, TreeResult
from cladeconf.results.topology import TopologyResult
from cladeconf.wording import count_of

CANDIDATES = {
    "clades": "Each named clade was tested on the trees that searches with and without it found.",
    "constraints": "Each constraint was tested on the trees found with and without it.",
    "groups": "The candidates were the best trees found for each arrangement of the named groups.",
}
CONSENSUS_RULES = {"majority": "majority-rule", "extended": "extended majority-rule"}
DATA_TYPES = {"dna": "nucleotide ", "protein": "amino-acid ", "discrete": "discrete "}
FITS = {"ml": "maximum likelihood", "wls": "weighted least squares"}
SELECTION = {
    "bic": "the Bayesian information criterion (Schwarz 1978)",
    "aic": "Akaike's information criterion (Akaike 1974)",
    "aicc": "the corrected Akaike information criterion (Hurvich & Tsai 1989)",
}
MERGED = "Genes were merged greedily while the criterion improved (Lanfear et al. 2012)."
SHARED = "Their branch lengths were proportional."
MOST_MODELS = 10
_PARAMETERS = re.compile(r"\{[^}]*\}")
RELL = "resampling estimated log-likelihoods (RELL; Kishino et al. 1990)"


def methods_paragraph(result: Result) -> str:
    """Return what was done, with the settings, the seed and the version."""
    opening = {"test": _test, "support": _support, "consensus": _consensus, "cluster": _cluster}
    opening |= {"region": _region, "batch": _batch, "models": _models}
    settings = result.settings
    sentences = [
        *opening[result.analysis](result),
        *_left_out(result),
        *([_measures(result)] if result.measures else []),
    ]
    sentences += _resampling(result) if result.diagnostics.get("scales") else []
    sentences += _of_found_clades(result) if isinstance(result, TreeResult) else []
    if isinstance(result, TopologyResult) and (test := result.deciding_measure):
        tested = settings["candidates"].title() if result.trees_are_searched else "Trees"
        sentences.append(
            f"{tested} were tested by {heading(test)} at the {100 * settings['level']:g}% level."
        )
    if result.analysis != "test" and settings.get("outgroup"):
        sentences.append(f"The tree was rooted on {name_some(settings['outgroup'], 10)}.")
    elif settings.get("root"):
        sentences.append(f"The tree was rooted by the {settings['root']} method.")
    seed = f", with the random seed {settings['seed']}" if "seed" in settings else ""
    return " ".join([*sentences, f"The analysis used cladeconf {result.version}{seed}."])


def papers_cited(paragraph: str) -> list[str]:
    """Return the full references of the papers that a paragraph cites."""
    return [
        paper
        for short, paper in sorted((PAPERS | MODEL_PAPERS).items())
        if f"({short}" in paragraph or f"; {short}" in paragraph
    ]


def _left_out(result: Result) -> Iterator[str]:
    for kind in ("genes", "taxa"):
        if names := result.input.get(f"excluded_{kind}") or result.settings.get(f"excluded_{kind}"):
            yield f"These {kind} were left out: {name_some(names, 10)}."


def _sites(result: Result) -> str:
    kind = DATA_TYPES.get(result.input.get("data_type", ""), "")
    genes = result.input.get("n_genes")
    return f"{result.input['n_units']:,} {kind}sites" + (
        f" in {count_of(genes, 'gene')}" if genes else ""
    )


def _named(model: str) -> str:
    models = list(dict.fromkeys(split_models(_PARAMETERS.sub("", model))))
    listed = name_some(models, MOST_MODELS)
    named = f"the models {listed}" if len(models) > 1 else f"the {listed} model"
    return named + cited(models[:MOST_MODELS])


def _of_model(result: Result) -> Iterator[str]:
    """Say how the model was chosen, and what its parts share."""
    settings, parts = result.settings, getattr(result, "details", {}).get("parts")
    if criterion := settings.get("model_selection"):
        yield f"{'Each' if parts else 'The'} model was chosen by {SELECTION[criterion]}."
    if settings.get("merge"):
        yield MERGED
    if "{" in settings.get("model", ""):
        yield "Some of its parameters were given, and held fixed."
    if parts:
        yield f"Each of the {len(parts):,} parts had its own parameters and rate. {SHARED}"


def _models(result: Result) -> Iterator[str]:
    assert isinstance(result, ModelsResult)
    settings, tree = result.settings, "given" if result.settings["given_tree"] else "likelihood"
    yield (
        f"We compared models of substitution for {result.input['n_items']:,} taxa and "
        f"{_sites(result)} by {SELECTION[settings['criterion']]}, on a {tree} tree."
    )
    if settings["merge"]:
        yield MERGED
    if result.parts:
        yield f"The {len(result.parts):,} parts got {_named(result.model)}. {SHARED}"
    else:
        yield f"The best was {_named(result.model)}."


def _test(result: Result) -> Iterator[str]:
    settings = result.settings
    yield f"We compared {result.input['n_trees']:,} trees on {_sites(result)} by {RELL}."
    if settings.get("candidates") in CANDIDATES:
        yield CANDIDATES[settings["candidates"]]
    if settings.get("polytomies") and any(row.get("constraint") for row in result.table("trees")):
        yield "Each multifurcating tree was replaced by the best resolution that a search found."
    if model := settings.get("model"):
        yield f"Site log-likelihoods (Felsenstein 1981) were computed under {_named(model)}."
        yield from _of_model(result)
        yield (
            "Branch lengths were optimised on each tree, and the model parameters on "
            f"{'each' if settings.get('refit') else 'the best'} tree."
        )
        if others := list(dict.fromkeys(row["model"] for row in result.table("by_model")))[1:]:
            yield f"The test was repeated under {_named(', '.join(others))}."
    else:
        yield "The site log-likelihoods were computed beforehand [name the program and the model]."


def _support(result: Result) -> Iterator[str]:
    assert isinstance(result, SupportResult)
    settings, details = result.settings, result.details
    method = METHODS[settings["method"]]
    model = settings["model"]
    how = method.description.format(_named(model) if method.models_each_gene else model)
    how += "" if method.models_each_gene or method.counts_changes else cited([model])
    data = f"{result.input['n_items']:,} taxa and {_sites(result)}"
    if settings.get("given_tree"):
        yield f"The clades of a given tree were assessed on {data}, by {how}."
    else:
        yield f"The tree of {data} was inferred by {how}."
    yield from _of_model(result)
    if result.score is not None and not method.counts_changes:
        yield f"Its log-likelihood was {result.score:.3f}."
    elif result.score is not None:
        indices = "".join(
            f", its {name} index {details[f'{name}_index']:.3f}"
            for name in ("consistency", "retention")
            if details.get(f"{name}_index") is not None
        )
        yield f"Its length was {result.score:,.0f} steps{indices}."
    if "constraint" in settings:
        yield "Every search was held to a constraint tree."
    if result.gene_trees:
        yield f"The trees of {len(result.gene_trees):,} genes were inferred by the same method."
    if not result.consensus:
        return
    if searches := settings.get("searches"):
        yield (
            f"A tree was searched for on each of {searches:,} bootstrap replicates, under the "
            f"fitted model. Further replicates chose among the trees found by {RELL}; they served "
            "as a control variate for the bootstrap proportions, and gave the slopes of the "
            "scaling laws."
        )
    elif settings.get("bootstrap") == "rell":
        yield (
            f"The bootstrap was approximated by {RELL} of candidate trees, without a new search "
            "for each replicate."
        )
    else:
        yield "A tree was inferred anew from each replicate."


def _of_found_clades(result: TreeResult) -> Iterator[str]:
    if "si" in result.measures and not result.settings.get("given_tree"):
        yield f"The {result.noun}s that were found in the data were judged by SI."
    if any(row.carriers and Caveat.FEW_UNITS_KEPT not in row.caveats for row in result.clades):
        yield (
            f"Corrections of BP were withheld from {result.noun}s that rest on few of the "
            "resampled units, as found by the jackknife after the bootstrap (Efron 1992)."
        )


def _consensus(result: Result) -> Iterator[str]:
    settings, data = result.settings, result.input
    rule = CONSENSUS_RULES.get(settings["consensus"], settings["consensus"])
    target = "a given tree" if settings["given_tree"] else f"their {rule} consensus"
    trees = count_of(data["n_units"], "tree")
    yield f"We summarised {trees} of {data['n_items']:,} taxa on {target}."
    if burn_in := settings["burn_in"]:
        dropped = f"{100 * burn_in:g}%" if burn_in < 1 else f"{burn_in:,.0f} trees"
        yield f"The first {dropped} of each file had been discarded."
    yield "[Say how the trees were made. For a posterior sample, BP is the posterior probability.]"


def _cluster(result: Result) -> Iterator[str]:
    settings, data = result.settings, result.input
    yield (
        f"We clustered the {data['n_items']:,} {settings['items']} of a table of "
        f"{data['n_units']:,} {_units(result)} by {settings['distance']} distance and "
        f"{settings['linkage']} linkage{preparation(settings)}, and assessed the clusters by the "
        "bootstrap (Suzuki & Shimodaira 2006)."
    )


def _region(result: Result) -> Iterator[str]:
    data = result.input
    if data["model"] == "normal":
        yield (
            f"We tested whether the mean of a normal observation in "
            f"{count_of(data['n_items'], 'dimension')} lies in a region (Efron & Tibshirani 1998)."
        )
    else:
        yield "We treated an estimator's outcome as a problem of regions (Efron & Tibshirani 1998)."


def _batch(result: Result) -> Iterator[str]:
    settings, genes = result.settings, count_of(result.input["n_genes"], "gene")
    if settings["command"] == "test":
        yield f"We tested the same hypotheses in each of {genes}, by {RELL}."
        if settings.get("groups") or settings.get("constraints"):
            yield "Each stood as the best tree found under it in that gene (Arcila et al. 2017)."
    else:
        method = METHODS[settings["method"]]
        model = "its own model" if method.models_each_gene else settings.get("model", "default")
        how = method.description.format(model)
        yield f"We inferred the tree of each of {genes} by {how}, and resampled its sites."
    if settings["command"] == "test" or METHODS[settings["method"]].models_each_gene:
        models = Counter(row["model"] for row in result.table("genes") if row.get("model"))
        names = dict.fromkeys(
            name for each, _ in models.most_common() for name in split_models(each)
        )
        if names:
            yield f"The genes had {_named(', '.join(names))}."
        # Release 0.1.0 had a fixed default.
        if (
            names
            and result.version != "0.1.0"
            and AUTOMATIC.fullmatch(settings.get("model", "auto"))
        ):
            yield f"Those that were not named were chosen by {SELECTION['bic']}."
    if test := result.deciding_measure:
        yield (
            f"Hypotheses were tested by {heading(test)} at the {100 * settings['level']:g}% level, "
            "with q-values across genes (Benjamini & Hochberg 1995)."
        )


def _units(result: Result) -> str:
    if result.analysis == "cluster":
        return "rows" if result.settings["items"] == "columns" else "columns"
    return SCHEME_WORDS.get(result.settings.get("resample", ""), "rows")


def _measures(result: Result) -> str:
    named = []
    for measure in map(MEASURES.__getitem__, result.measures):
        is_classical = measure.name == "au" and result.settings["scales"] == "narrow"
        papers = MEASURES["au2"].papers if is_classical else measure.papers
        named.append(
            f"the {measure.meaning} ({'; '.join(filter(None, [measure.heading, papers]))})"
        )
    *first, last = named
    return f"We computed {', '.join(first)}{' and ' if first else ''}{last}."


def _resampling(result: Result) -> Iterator[str]:
    settings, scales = result.settings, result.diagnostics["scales"]
    sources = {"normal": "from the normal model", "parametric": "from a parametric model"}
    source = sources.get(result.input.get("model", ""), f"by resampling {_units(result)}")
    drawn = f"We drew {settings['replicates']:,} replicates {source}"
    if len(scales) == 1:
        yield f"{drawn}."
    else:
        span = f"from n/m = {min(scales):.2g} to {max(scales):.2g}"
        yield f"{drawn} at each of {len(scales)} scales, {span}."
        fit = FITS[settings["fit"]]
        if settings["scales"] == "narrow":
            yield f"A linear scaling law was fitted by {fit}."
        else:
            yield (
                f"Polynomial and singular scaling laws were fitted by penalised {fit}, "
                f"extrapolated with {count_of(settings['au_terms'], 'term')} and averaged by "
                "Akaike weights."
            )
    if "efron" in settings["measures"] and settings["acceleration"] == "groups":
        yield "The acceleration of the two-level bootstrap was estimated from groups of replicates."
