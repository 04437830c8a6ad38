"""Gathers the genes' rows into one table, with q-values across genes and a summary."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from cladeconf.analyses.batch.gene import FAILED, TESTED, Outcome, Study
from cladeconf.analyses.batch.listing import Gene
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import LOWER, NONE, UPPER
from cladeconf.confidence.false_discovery import q_values
from cladeconf.measures import MEASURES, Kind, Value, with_support
from cladeconf.results.row_file import RowFile
from cladeconf.results.rows import BatchRow, GeneTreeRow, SummaryRow

MAX_ERRORS = 5
SAID = ("selected", "preferred", "supported", "rejected", "rejected_fdr")


class Gathering:
    """Takes the genes in order. Only their p-values stay in memory.

    Attributes
    ----------
    errors
        The messages of the first genes that failed.
    seen
        The typed names that some gene has.
    """

    def __init__(self, study: Study) -> None:
        self.study, self.measures = study, study.settings.plan.measures
        self.tests = [name for name in self.measures if MEASURES[name].decides]
        self.trees, self.seen = RowFile(GeneTreeRow), set[str]()
        self.n_failed, self.errors = 0, list[str]()
        self._rows, self._resolves = RowFile(BatchRow), False
        self._ranges: dict[tuple[Any, str], array[float]] = defaultdict(lambda: array("d"))
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, gene: Gene, outcome: Outcome) -> None:
        """Add a gene's rows."""
        self.seen.update(outcome.get("seen", ()))
        if tree := outcome.get("tree"):
            self.trees.append({"gene": gene.name, "tree": tree})
        for found in outcome["rows"]:
            row = BatchRow(**found, **outcome["common"], gene=gene.name, file=gene.file)
            self._rows.append(vars(row))
            self._resolves |= row.topology is not None
            if row.status == FAILED:
                self.n_failed += 1
                if self.n_failed <= MAX_ERRORS:
                    self.errors.append(f"{gene.name}: {row.error}")
            for test in self.tests if _in_family(row) else ():
                self._ranges[row.hypothesis, test].extend(self._range(row, test))

    def finish(self) -> tuple[RowFile[BatchRow], list[SummaryRow]]:
        """Return the rows with their q-values, and the summary."""
        families = {key: _q_values(ranges) for key, ranges in self._ranges.items()}
        rows, deciding = RowFile(BatchRow), self.study.deciding_measure
        blank = {name: _blank(name) for name in self._fields()}
        for row in self._rows:
            fields = {name: row.get(name, default) for name, default in blank.items()}
            for test in self.tests if _in_family(row) else ():
                q = next(families[row.hypothesis, test])
                fields[f"{test}_q"], _, fields[f"{test}_q_status"] = q
                if test == deciding:
                    fields["rejected_fdr"] = row.rejected and q.is_below(self.study.level)
            rows.append(fields)
            if row.hypothesis is not None:
                said = [name for name in SAID if fields.get(name) or row.get(name)]
                said += ["tied"] if row.best and not row.preferred else []
                self._counts[row.hypothesis].update([row.status, *said])
        return rows, self._summary(deciding)

    def _range(self, row: BatchRow, test: str) -> tuple[float, float]:
        """Return the least and the most that a p-value may be."""
        p, _, status = row.value(test)
        # The gene still counts: leaving out those that gave no evidence would favour the rest.
        if p is None or (p < 0.5 and {Caveat.OFFSET, Caveat.FEW_SITES} & {*row.caveats}):
            return 1, 1
        return 0 if status == UPPER else p, 1 if status == LOWER else p

    def _fields(self) -> list[str]:
        fields = ["gene", "hypothesis", "status", "n_taxa", "n_sites"]
        fields += ["lnl", "delta"] if self.study.is_test else ["length"]
        fields += ["best", "preferred"]
        for measure in with_support(self.measures):
            fields += [measure, f"{measure}_se", f"{measure}_status"]
            if measure in self.tests:
                fields += [f"{measure}_q", f"{measure}_q_status"]
        if self.tests:
            fields += ["rejected", "rejected_fdr", "supported"]
        if self.study.deciding_measure == "ash":
            fields.append("doubtful")
        if self.study.clades or not self.study.is_test:
            fields.append("members")
        if self._resolves:
            fields.append("topology")
        return [*fields, "tied_with", "model", "note", "caveats", "gene_note", "error", "file"]

    def _summary(self, deciding: str | None) -> list[SummaryRow]:
        fields = ["tested", "untestable", "preferred", "tied"]
        if deciding and (deciding == "ash" or MEASURES[deciding].kind is Kind.CORRECTION):
            fields.append("supported")
        items = list(self._counts.items())
        if items and all(counts["selected"] for _, counts in items):
            items.sort(key=lambda item: (-item[1]["preferred"], item[0]))
            fields = [field for field in fields if field in ("preferred", "supported")]
        elif deciding:
            fields += ["rejected", "rejected_fdr"]
        return [SummaryRow(hypothesis=name, **{f: own[f] for f in fields}) for name, own in items]


def _in_family(row: BatchRow) -> bool:
    """A clade that is listed because the gene's tree has it was not put to the other genes."""
    return row.status == TESTED and not row.get("selected")


def _q_values(ranges: "array[float]") -> Iterator[Value]:
    found = q_values(*np.frombuffer(ranges).reshape(-1, 2).T)
    return map(found.__getitem__, range(len(found)))


def _blank(field: str) -> Any:
    default = getattr(BatchRow, field, NONE if field.endswith("_status") else None)
    return list(default) if isinstance(default, tuple) else default
