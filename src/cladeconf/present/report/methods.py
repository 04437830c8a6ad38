"""The methods paragraph, ready to paste, and the papers that it cites."""

from collections.abc import Iterator

from cladeconf.builders.registry import METHODS
from cladeconf.caveats import Caveat
from cladeconf.errors import name_some
from cladeconf.measures import MEASURES, heading
from cladeconf.present.report.papers import PAPERS
from cladeconf.present.views.base import SCHEME_WORDS
from cladeconf.present.views.tree import preparation
from cladeconf.results.base import Result
from cladeconf.results.support import SupportResult, TreeResult
from cladeconf.results.topology import TopologyResult
from cladeconf.wording import count_of

CANDIDATES = {
    "clades": "Each named clade was tested on the trees that searches with and without it found.",
    "groups": "The candidates were the best trees found for each arrangement of the named groups.",
}
CONSENSUS_RULES = {"majority": "majority-rule", "extended": "extended majority-rule"}
DATA_TYPES = {"dna": "nucleotide ", "protein": "amino-acid ", "discrete": "discrete "}
FITS = {"ml": "maximum likelihood", "wls": "weighted least squares"}
RELL = "resampling estimated log-likelihoods (RELL; Kishino et al. 1990)"


def methods_paragraph(result: Result) -> str:
    """Return what was done, with the settings, the seed and the version."""
    opening = {"test": _test, "support": _support, "consensus": _consensus, "cluster": _cluster}
    opening |= {"region": _region, "batch": _batch}
    settings = result.settings
    sentences = [*opening[result.analysis](result), _measures(result)]
    sentences += _resampling(result) if result.diagnostics.get("scales") else []
    sentences += _of_found_clades(result) if isinstance(result, TreeResult) else []
    if isinstance(result, TopologyResult) and (test := result.deciding_measure):
        tested = "Clades" if result.tests_named_clades else "Trees"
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
        for short, paper in PAPERS.items()
        if f"({short}" in paragraph or f"; {short}" in paragraph
    ]


def _sites(result: Result) -> str:
    kind = DATA_TYPES.get(result.input.get("data_type", ""), "")
    genes = result.input.get("n_genes")
    return f"{result.input['n_units']:,} {kind}sites" + (
        f" in {count_of(genes, 'gene')}" if genes else ""
    )


def _test(result: Result) -> Iterator[str]:
    settings = result.settings
    yield f"We compared {result.input['n_trees']:,} trees on {_sites(result)} by {RELL}."
    if settings.get("candidates") in CANDIDATES:
        yield CANDIDATES[settings["candidates"]]
    if any(row.get("constraint") for row in result.table("trees")):
        yield "Each multifurcating tree was replaced by the best resolution that a search found."
    if model := settings.get("model"):
        copies = ", with a copy for each gene" if result.input.get("n_genes") else ""
        yield (
            f"Site log-likelihoods (Felsenstein 1981) were computed under the {model} model"
            f"{copies}. Branch lengths were optimised on each tree, and the model parameters on "
            f"{'each' if settings.get('refit') else 'the best'} tree."
        )
    else:
        yield "The site log-likelihoods were computed beforehand [name the program and the model]."


def _support(result: Result) -> Iterator[str]:
    assert isinstance(result, SupportResult)
    settings, details = result.settings, result.details
    method = METHODS[settings["method"]]
    how = method.description.format(details.get("model") or settings["model"])
    data = f"{result.input['n_items']:,} taxa and {_sites(result)}"
    if settings.get("given_tree"):
        yield f"The clades of a given tree were assessed on {data}, by {how}."
    else:
        yield f"The tree of {data} was inferred by {how}."
    if result.score is not None and not method.counts_changes:
        yield f"Its log-likelihood was {result.score:.3f}."
    elif result.score is not None:
        indices = "".join(
            f", its {name} index {details[f'{name}_index']:.3f}"
            for name in ("consistency", "retention")
            if details.get(f"{name}_index") is not None
        )
        yield f"Its length was {result.score:,.0f} steps{indices}."
    if settings.get("bootstrap") == "rell":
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
    else:
        how = METHODS[settings["method"]].description.format(settings.get("model", "default"))
        yield f"We inferred the tree of each of {genes} by {how}, and resampled its sites."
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
