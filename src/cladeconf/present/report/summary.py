"""The words with which the report and the notebook view begin and end."""

from cladeconf.present.report.markup import Html, tag
from cladeconf.results.base import Result
from cladeconf.results.topology import TopologyResult


def reading(result: Result) -> Html:
    """Return the plain reading."""
    all_tied = isinstance(result, TopologyResult) and not result.diagnostics["scales"]
    sentences = result.to_text().splitlines() if all_tied else result.reading()
    return tag("p", " ".join(sentences), class_="reading")


def introduction(result: Result) -> Html:
    """Return what was done."""
    return tag("p", " ".join(result.introduction()), class_="quiet")


def sentence(remark: str) -> str:
    """Return a row's remark as a sentence."""
    return f"{remark[0].upper()}{remark[1:]}."
