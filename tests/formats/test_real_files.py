"""Real programs' files, against the shapes and totals that their README states."""

import re

import pytest

from cladeconf.formats.partitions import read_partitions
from cladeconf.formats.sitelh import read_site_likelihoods
from cladeconf.formats.trees import read_trees


def described(shared, *patterns):
    """Yield each matching file with its README row and the two numbers of its shape."""
    data = shared / "data"
    rows = (data / "README.md").read_text().splitlines()
    for pattern in patterns:
        paths = sorted(data.glob(pattern))
        assert paths
        for path in paths:
            (row,) = (row for row in rows if row.startswith(f"| `{path.parent.name}/{path.name}`"))
            yield path, row, tuple(map(int, re.search(r"(\d+) \w+ x (\d+)", row).groups()))


def test_site_likelihoods(shared):
    for path, row, shape in described(shared, "sitelh/*", "mam15/*.lnf", "mam15/*.mt*"):
        totals = [float(total) for total in re.findall(r"-\d+\.\d+", row.split("(totals")[1])]
        result = read_site_likelihoods([path])
        assert result.values.shape == shape, path
        assert result.values.sum(axis=1)[: len(totals)] == pytest.approx(totals, abs=6e-4), path
        assert result.in_site_order == (path.parent.name != "mam15" and path.suffix != ".lnf")


def test_trees(shared):
    for path, _, (n_trees, n_taxa) in described(shared, "trees/*", "mam15/*.tpl"):
        trees = read_trees(path)
        assert (len(trees), len(trees[0].taxa)) == (n_trees, n_taxa), path
        assert all(set(tree.taxa) == set(trees[0].taxa) for tree in trees), path
        assert not any(taxon.isdigit() for taxon in trees[0].taxa), path


def test_partitions(shared):
    for path, _, (n_genes, n_sites) in described(shared, "partitions/*"):
        assert len(read_partitions(path, n_sites).names) == n_genes, path
