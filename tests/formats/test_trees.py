import random

import dendropy
import numpy as np
import pytest

from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import iter_trees, read_trees

FIRST, SECOND = "((A,B),C,D);", "((A,C),B,D);"
TRANSLATED = "#NEXUS\nbegin trees;\ntranslate 1 A, 2 'B',\n3 C, 4 D;\n"
FILES = {
    "newick": (f"{FIRST}\n{SECOND}\n", ["", ""]),
    "one line": (FIRST + SECOND, ["", ""]),
    "several lines": (f"(\n (A,\n B) 95/0.9,\nC , D)root\n;\n# it's (so);\n{SECOND}", ["", ""]),
    "comments": (f"[a [nested;] 'one\n]((A[&x={{1,2}}],B)'(;',C,D[&&NHX:S=1]);{SECOND}", ["", ""]),
    "iqtree": (f"[ tree 1 lh=-2.5 ]{FIRST}\n[ tree 2 lh=-3 ]{SECOND}\n", ["", ""]),
    "named": (f"ml {FIRST}\nalt = {SECOND}\n", ["ml", "alt"]),
    "tpl": (f"2\n\n{FIRST} t1\n{SECOND} t2\n", ["t1", "t2"]),
    "tpl with numbers": (f"2\n{FIRST} 0.0\n{SECOND} 47.5\n", ["", ""]),
    "tpl with repeats": (f"2\n{FIRST} t\n{SECOND} t\n", ["", ""]),
    "paml": (f" 4 2\n{FIRST}\n{SECOND}\n\n// end of file\nIt is (a note);\n", ["", ""]),
    "mrbayes": (f"{TRANSLATED}tree a = ((1,2),3,4);\ntree b=((1,3),2,D);\n", ["a", "b"]),
    "two blocks": (
        f"{TRANSLATED}TREE * 'a b' [&lnP=-1] = [&R] ((1,2),3,4);\nEND;\n"
        "begin taxa; taxlabels D C B A; end;\nBEGIN TREES; utree c=((4,2),3,1); endblock;\n",
        ["a b", "c"],
    ),
}


@pytest.mark.parametrize(("text", "names"), FILES.values(), ids=FILES)
def test_dialects(write, resave, text, names):
    for source in (write(resave(text)), text):
        trees = read_trees(source)
        assert [format_newick(tree) for tree in trees] == [FIRST, SECOND]
        assert [tree.name for tree in trees] == names


def test_arrays():
    (tree,) = read_trees("((a_b:1,'c ''d':[&r=1]2e-1)9:0.5,O'Brien, E coli :3):7")
    assert tree.taxa == ("a_b", "c 'd", "O'Brien", "E coli")
    assert tree.parent.tolist() == [4, 4, 5, 5, 5, -1]
    np.testing.assert_array_equal(tree.lengths, [1, 0.2, np.nan, 3, 0.5, 7])
    assert format_newick(tree, {4: "95"}) == (
        "((a_b:1.0,'c ''d':0.2)95:0.5,'O''Brien','E coli':3.0):7.0;"
    )


def test_weights():
    trees = read_trees([f"[&W 1/4] {FIRST}", f"[&U][&w 0.5]{FIRST}", FIRST])
    assert [tree.weight for tree in trees] == [0.25, 0.5, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{FIRST}\n((A,B),C", "line 2, tree 2: the brackets do not balance"),
        (f"{FIRST}\n((A,B),C)", "tree 2: no ';'"),
        (f"{FIRST} A,B);\n", "tree 2: .* not a Newick tree"),
        ("(A,B)\n(C,D);", "more follows"),
        ("(A,B),C;", "more follows"),
        ("((A,B)(C,D));", "no comma"),
        ("(A(B,C),D);", "follows 'A'"),
        ("(A,B,A);", "named A"),
        ("(A,,B);", "leaf 2 has no name"),
        ("(A\nB,C);", "spans lines"),
        ("('A' 'B',C);", "follows a quoted name"),
        ("(A:x,B);", "not a number"),
        ("(A:1:2,B);", "two ':'"),
        ("(A:0,1,B:0,25);", "decimal commas"),
        ("(A,\n'B);", "line 2: a quote never ends"),
        ("(A[,B);", "comment never ends"),
        ("[&W 1/0](A,B);", "not a weight"),
        (f"3\n{FIRST}\n{SECOND}\n", "announces 3 trees, but there are 2"),
        (f"{TRANSLATED}tree a = ((1,2),3,5);", "line 5, tree 1: leaf 5"),
        (f"{TRANSLATED}tree a = ((1,2),3,4);\ntree b = ((1,", "line 6: .* cut short"),
        ("#NEXUS\nbegin trees; translate 1 A 2 B; end;", "translate entry"),
        ("#NEXUS\nbegin taxa; taxlabels A B; end;", "no tree"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_trees(write(text))


def test_trees_are_streamed(write):
    trees = iter_trees(write(f"{FIRST}\n{SECOND}\n((("))
    assert format_newick(next(trees)) == FIRST
    with pytest.raises(InputError):
        list(trees)


def test_deep_ladder():
    text = "(" * 19_999 + "t0" + "".join(f",t{i})" for i in range(1, 20_000)) + ";"
    assert format_newick(read_trees(text)[0]) == text


def test_any_name_survives():
    taxa = ("a_b", "a b", "it's", "'0'", " x ", "(a,b):1;", "[c]", "Ærø", '"q"', "a=b", "#1", "1")
    star = Tree(taxa, np.array([len(taxa)] * len(taxa) + [-1]), np.full(len(taxa) + 1, np.nan))
    text = format_newick(star)
    assert read_trees(text)[0].taxa == taxa
    oracle = dendropy.Tree.get(data=text, schema="newick", preserve_underscores=True)
    assert tuple(leaf.taxon.label for leaf in oracle.leaf_node_iter()) == taxa


def test_random_trees_agree_with_dendropy():
    rng = random.Random(1)
    for _ in range(50):
        clades = [f"t{i}" for i in range(rng.randint(2, 30))]
        while len(clades) > 1:
            rng.shuffle(clades)
            size = rng.randint(1, 4)
            joined = ",".join(f"{clade}:{rng.random()}" for clade in clades[:size])
            clades[:size] = [f"({joined})"]
        (tree,) = read_trees(clades)
        oracle = dendropy.Tree.get(data=clades[0] + ";", schema="newick")
        nodes = [*oracle.leaf_node_iter(), *oracle.postorder_internal_node_iter()]
        assert tree.taxa == tuple(leaf.taxon.label for leaf in oracle.leaf_node_iter())
        assert tree.parent[:-1].tolist() == [nodes.index(node.parent_node) for node in nodes[:-1]]
        assert tree.lengths[:-1].tolist() == [node.edge.length for node in nodes[:-1]]
