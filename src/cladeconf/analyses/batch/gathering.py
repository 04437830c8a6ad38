"""Gathers the genes' rows into one table, with q-values across genes and a summary."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from cladeconf.analyses.batch.gene import FAILED, TESTED, Outcome, Study
from cladeconf.analyses.batch.listing import Gene
from cladeconf.analyses.test import verdicts
from cladeconf.confidence.estimates import LOWER, NONE, UPPER
from cladeconf.confidence.false_discovery import q_values
from cladeconf.results.row_file import RowFile
from cladeconf.results.rows import Row
from cladeconf.results.topology import DECIDING_MEASURES, TWO_SIDED_MEASURES, deciding_measure

MAX_ERRORS = 5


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
        self.study, self.measures = study, study.options["measures"]
        self.tests = [name for name in self.measures if name in DECIDING_MEASURES]
        self.trees, self.seen = RowFile(), set[str]()
        self.n_failed, self.errors = 0, list[str]()
        self._rows, self._resolves = RowFile(), False
        self._ranges: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, gene: Gene, outcome: Outcome) -> None:
        """Add a gene's rows."""
        self.seen.update(outcome.get("seen", ()))
        if tree := outcome.get("tree"):
            self.trees.append({"gene": gene.name, "tree": tree})
        for found in outcome["rows"]:
            row = Row(found, **outcome["common"], gene=gene.name, file=gene.file)
            self._rows.append(row)
            self._resolves |= "topology" in row
            if row.status == FAILED:
                self.n_failed += 1
                self.errors += [f"{gene.name}: {row.error}"] * (self.n_failed <= MAX_ERRORS)
            for test in self.tests if _in_family(row) else ():
                self._ranges[row.hypothesis, test].extend(self._range(row, test))

    def finish(self) -> tuple[RowFile, list[Row]]:
        """Return the rows with their q-values, and the summary."""
        families = {key: _q_cells(ranges) for key, ranges in self._ranges.items()}
        rows, fields, deciding = RowFile(), self._fields(), deciding_measure(self.measures)
        for row in self._rows:
            if _in_family(row) and deciding:
                for test in self.tests:
                    row[f"{test}_q"], row[f"{test}_q_status"] = next(families[row.hypothesis, test])
                row["rejected_fdr"] = row.rejected and row.is_below(
                    f"{deciding}_q", self.study.level
                )
            rows.append({field: row.get(field, _blank(field)) for field in fields})
            if row.get("hypothesis") is not None:
                self._count(row)
        return rows, self._summary(deciding)

    def _range(self, row: Row, test: str) -> tuple[float, float]:
        """Return the least and the most that a p-value may be, with the cautions of its verdict."""
        status, value = row[f"{test}_status"], row[test]
        # The gene still counts: leaving out those that gave no evidence would favour the rest.
        if status == NONE or (verdicts.OFFSET in row.note and value < 0.5):
            return 1, 1
        least, most = 0 if status == UPPER else value, 1 if status == LOWER else value
        if test in TWO_SIDED_MEASURES and verdicts.FEW_SITES in row.note:
            known = self.study.level if row.rejected else 1
            most = max(most, known if row.get("wsh") is None else row.wsh)
        return least, most

    def _fields(self) -> list[str]:
        fields = ["gene", "hypothesis", "status", "n_taxa", "n_sites"]
        is_test = self.study.analysis == "test"
        fields += ["lnl", "delta"] if is_test else ["length"]
        fields += ["best", "preferred"]
        for measure in self.measures:
            ends = ("", "_se", "_status") + ("_q", "_q_status") * (measure in self.tests)
            fields += [measure + end for end in ends]
        fields += ["rejected", "rejected_fdr", "supported"] * bool(self.tests)
        fields += ["members"] * (not is_test or bool(self.study.clades))
        fields += ["topology"] if self._resolves else []
        return [*fields, "tied_with", "model", "note", "gene_note", "error", "file"]

    def _count(self, row: Row) -> None:
        counts = self._counts[row.hypothesis]
        counts[row.status] += 1
        counts["tied"] += bool(row.get("best") and not row.preferred)
        counts["selected"] += bool(row.get("selected"))
        for field in ("preferred", "supported", "rejected", "rejected_fdr"):
            counts[field] += bool(row.get(field))

    def _summary(self, deciding: str | None) -> list[Row]:
        fields = ["tested", "untestable", "preferred", "tied"]
        fields += ["supported"] * (deciding in TWO_SIDED_MEASURES)
        items = list(self._counts.items())
        if items and all(counts["selected"] for _, counts in items):
            items.sort(key=lambda item: (-item[1]["preferred"], item[0]))
            fields = [field for field in fields if field in ("preferred", "supported")]
        elif deciding:
            fields += ["rejected", "rejected_fdr"]
        return [Row(hypothesis=name, **{f: counts[f] for f in fields}) for name, counts in items]


def _in_family(row: Row) -> bool:
    """A clade that is listed because the gene's tree has it was not put to the other genes."""
    return row.status == TESTED and not row.get("selected")


def _q_cells(ranges: "array[float]") -> Iterator[tuple[float, str]]:
    found = q_values(*np.frombuffer(ranges).reshape(-1, 2).T)
    return zip(map(float, found.value), map(str, found.status), strict=True)


def _blank(field: str) -> Any:
    if field.endswith("_status"):
        return NONE
    return {"tied_with": [], "members": [], "note": "", "gene_note": "", "error": ""}.get(field)
