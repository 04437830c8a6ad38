"""Runs a command, and reads what it shows as a user or another program would."""

import csv
import html
import io
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from Bio import Phylo

import cladeconf
from tests.genes import run
from tests.truth.world import TAXA, side

QUICK = ("--seed", 1, "--replicates", 200, "--threads", 1)
# With few replicates, a sure clade may get only a bound that is too loose to support it.
DECISIVE = ("--seed", 1, "--replicates", 2000, "--threads", 1)


def command(folder, *arguments, figures=True):
    """Run a command into a folder. Figures are slow, so most modes do without them."""
    done = run(*arguments, *(("--out", folder) if figures else ("--format", "json")))
    assert done.exit_code == 0, done.stderr
    if figures:
        return Output(folder, done.stdout)
    printed = folder.with_suffix(".json")
    printed.write_text(done.stdout)
    result = cladeconf.load_result(printed)
    result.save(folder, figures=False)
    return Output(folder, result.to_text())


class Label(NamedTuple):
    text: str
    x: float
    y: float


@dataclass
class Output:
    folder: Path
    terminal: str

    @cached_property
    def json(self):
        return json.loads(self.file("result.json"))

    @property
    def prose(self):
        """The terminal's text, with its lines joined again."""
        return " ".join(self.terminal.split())

    @property
    def report_prose(self):
        return _plain(re.sub(r"(?s)<(script|style|svg|table)\b.*?</\1>", "", self._report))

    @cached_property
    def _report(self):
        return self.file("report.html")

    def file(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def tsv(self, name):
        return tsv_rows(self.file(f"{name}.tsv"))

    def table(self, first, *headings):
        """Return some columns of the terminal's table with that first heading, by row label."""
        rows = defaultdict(dict)
        # A wide table goes on in a second block, under the same first heading.
        for block in re.findall(rf"(?m)^{first}\b.*  .*(?:\n.+)+", self.terminal):
            header, *lines = block.splitlines()
            for label, line in _labelled(header, lines):
                rows[label] |= {h: _cell(header, line, h)[0] for h in headings if _span(header, h)}
        return dict(rows)

    def clade(self, label):
        """Return the one clade that a label stands for: by all its members, or by its span."""
        is_absent = "not in the tree" in label
        rows = (row for row in self.json["clades"] if row.get("in_tree", True) != is_absent)
        if "trees" in self.json and (spanning := re.search(r"\)(?: in (\S+))?", label)):
            tree = spanning[1] or min(self.json["trees"], key=lambda row: row["delta"])["name"]
            rows = (row for row in rows if tree in row["trees"])
        clades = {frozenset(row["members"]) for row in rows}
        words = [word.replace("…", ".*") for word in re.findall(r"[\w…]+", label)]
        named = {n for clade in clades for n in clade if any(re.fullmatch(w, n) for w in words)}
        groups = self.json["settings"].get("groups", {})
        named = named.union(*map(groups.get, named_in(label, groups)))
        spanned, begun = re.search(r" to \S+ \((\d+)\)", label), re.search(r"and (\d+) more", label)
        size = int(spanned[1]) if spanned else int(begun[1]) + 2 if begun else len(named)
        [clade] = (clade for clade in clades if named <= clade and len(clade) == size)
        return clade

    def report_table(self, first):
        """Return the report's table with that first heading, by row label."""
        for table in re.findall(r"(?s)<table.*?</table>", self._report):
            header, *rows = (
                list(map(_plain, re.findall(r"(?s)<t[hd]\b.*?</t[hd]>", row)))
                for row in re.findall(r"(?s)<tr.*?</tr>", table)
            )
            if header[0] == first:
                return {row[0]: dict(zip(header, row, strict=True)) for row in rows}
        raise AssertionError(f"The report has no table of {first!r}.")

    def figure(self, name):
        """Return the texts of a figure, each with its place."""
        labels = []
        for text in ElementTree.fromstring(self.file(f"figures/{name}.svg")).findall(".//{*}text"):
            place = text.get("x"), text.get("y")
            if None in place:
                place = re.search(r"translate\((\S+) (\S+)\)", text.get("transform")).groups()
            labels.append(Label(_bare(text.text), *map(float, place)))
        return labels

    def figure_rows(self, name):
        """Return the lines of a figure: the texts that stand level with each leftmost one."""
        labels = sorted(self.figure(name), key=lambda label: label.x)
        lines = ([b.text for b in labels if abs(a.y - b.y) < 3] for a in labels)
        return {first: rest for first, *rest in lines}

    def figure_verdicts(self):
        words = {"kept", "rejected", "supported"}
        rows = self.figure_rows("p-values")
        return {label: cell for label, cells in rows.items() for cell in words.intersection(cells)}

    def drawn_supports(self, groups):
        """Return the first number at each node of the figure, by the least group around it."""
        labels = self.figure("tree")
        tips = {label.text: label.y for label in labels if label.text in frozenset().union(*groups)}
        spans = {}
        for group in sorted(groups, key=len):
            spans[group] = top, bottom = min(map(tips.get, group)), max(map(tips.get, group))
            assert {name for name, y in tips.items() if top <= y <= bottom} == group
        return {
            group: label.text.split("/")[0]
            for label in labels
            if re.fullmatch(r"[<>]?[\d.]+(/\S+)?", label.text)
            for group in [g for g, (top, bottom) in spans.items() if top < label.y < bottom][:1]
        }


def _span(header, heading):
    return re.search(rf"(?<= ){re.escape(heading)}(?= |$)", header)


def _cell(header, line, heading):
    start, end = _span(header, heading).span()
    return next(w for w in re.finditer(r"\S+", line) if w.start() < end and w.end() > start)


def _labelled(header, lines):
    """Return each row's label, and its line of cells."""
    first_column = header.partition("  ")[2].split()[0]
    lines = takewhile(
        lambda line: not re.match(r"\.\.\.|Not testable|Each gene|\(\w+: ", line), lines
    )
    return [(line[: _cell(header, line, first_column).start()].strip(), line) for line in lines]


def _bare(text):
    """Drop the mark of a note, and the word that is put before a tree's name."""
    return re.sub(r"\b[Tt]ree ", "", text).rstrip("†")


def _plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def tsv_rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def number(cell):
    """Return a printed value, or the bound that stands for it."""
    return float(cell.lstrip("<>'"))


def named_in(label, names=TAXA):
    return frozenset(re.findall(r"\w+", label)).intersection(names)


def nodes(newick):
    """Return Biopython's inner nodes of a tree, but for its root, by the tips below them."""
    tree = Phylo.read(io.StringIO(newick), "newick")
    inner = tree.get_nonterminals()[1:]
    return {frozenset(tip.name for tip in node.get_terminals()): node for node in inner}


def splits(newick):
    """Return the clades of a tree of the true taxa, wherever it is rooted."""
    return informative(map(side, nodes(newick)))


def informative(sides):
    return {each for each in sides if 1 < len(each) < len(TAXA) - 1}


def arranged(label, groups):
    """Return the clades that a label such as ``((a,b),c),d`` stands for."""
    assert "…" not in label, "An arrangement cannot be read without its middle."
    written = re.search(r"\(.*\)[^ ]*", label)[0]
    inner = (frozenset().union(*map(groups.get, names)) for names in nodes(f"({written});"))
    return informative(map(side, [*inner, *groups.values()]))
