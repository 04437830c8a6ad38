import os
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from Bio import AlignIO, SeqIO

from cladeconf.errors import InputError
from cladeconf.formats.alignments import looks_like_alignment, read_alignment

ROWS = {"ant": "ACGTACGTAC-T", "bee": "ACGTRCGTACGT", "cat": "ACCTACGTNCGA", "dog": "TCGTACGAACGT"}
FASTA = "".join(f">{name}\n{row[:8]}\n{row[8:]}\n" for name, row in ROWS.items())
PHYLIP = "4 12\n" + "".join(f"{name} {row}\n" for name, row in ROWS.items())


def lines(template):
    return "".join(template.format(n=n, a=row[:8], b=row[8:]) + "\n" for n, row in ROWS.items())


def nexus(matrix, settings="datatype=dna", ntax=2, nchar=4):
    return (
        f"#NEXUS\nbegin data;\ndimensions ntax={ntax} nchar={nchar};\nformat {settings};\n"
        f"matrix\n{matrix}\n;\nend;\n"
    )


def cells(alignment):
    """For each taxon, the states that each site allows, or "?"."""
    words = [
        "".join(state for index, state in enumerate(alignment.states) if bits >> index & 1)
        for bits in alignment.state_sets.tolist()
    ]
    words[len(alignment.states)] = "?"
    rows = alignment.codes[:, alignment.pattern_of_site]
    return {t: " ".join(words[c] for c in row) for t, row in zip(alignment.taxa, rows, strict=True)}


DOTTED = "ant ACGTACGTAC-T\nbee ....R.....G.\ncat ..C.....N.GA\ndog T......A..G.\n"
BLOCKS = lines("{n} {a}") + "\n" + lines("{n} {b}")
FILES = {
    "fasta": FASTA,
    "fasta, lower-case rna": lines(">{n}\n{a} {b}").replace("T", "u"),
    "fasta, positions": lines(">{n}\n; a comment\n 1 {a} 8\n 9 {b}\t12"),
    "fasta, dots": ">" + DOTTED.replace("\n", "\n>").replace(" ", "\n")[:-1],
    "fasta, dots as gaps": FASTA.replace("-", "."),
    "relaxed": PHYLIP,
    "tabs": PHYLIP.replace(" ", "\t"),
    "strict, wrapped": " 4 12\n" + lines("{n:10}{a}\n{b}"),
    "interleaved": "4 12\n" + lines("{n} {a}") + "\n" + lines("    {b}"),
    "interleaved, names repeated": "4 12\n" + BLOCKS,
    "interleaved, positions": "4 12\n" + lines("{n} {a} 8") + lines("{b} 12"),
    "paml, notes": "4 12\n" + lines("{n}\n{a}\n{b}") + "Data of Smith et al. (1990).\n",
    "paml, dots": "4 12 GC\n" + DOTTED + "//\nACGT\n",
    "paml, genes": "4 12 G\nG 2\n111111\n222222\n" + lines("{n}  {a}{b}"),
    "paml, interleaved": "4 12 I\n" + lines("{n}") + "1\n" + lines("{a}") + "9\n" + lines("{b}"),
    "nexus": nexus(lines("'{n}' {a}[x;]{b}").replace("R", "{A G}"), ntax=4, nchar=12),
    "nexus, wrapped": nexus(lines("{n}\n{a}\n{b}").replace("R", "(A, G)"), ntax=4, nchar=12),
    "nexus, one line": nexus(lines("{n} {a} {b}").replace("\n", " "), ntax=4, nchar=12),
    "nexus, interleaved": nexus(BLOCKS, "DataType = RNA Interleave", 4, 12),
    "nexus, symbols": nexus(
        DOTTED.replace(".", "!").replace("-", "#").replace("R", "z"),
        "datatype=dna matchchar=! gap='#' equate=\"z={AG}\"",
        4,
        12,
    ),
    "nexus, numbered taxa": "#nexus\nbegin taxa; taxlabels ant bee cat dog; end;\n"
    "begin characters; dimensions nchar=12; matrix\n"
    + "".join(f"{number} {row}\n" for number, row in enumerate(ROWS.values(), 1))
    + "; end;\n",
    "clustal": "CLUSTAL W\n\n" + lines("{n} {a} 8") + "     * * :\n\n" + lines("{n} {b} 12"),
    "stockholm": "# STOCKHOLM 1.0\n#=GF ID x\n" + BLOCKS.replace("-", ".") + "//\n",
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_every_format_gives_the_same_alignment(text, write, resave):
    path = write(resave(text))
    alignment = read_alignment(path)
    assert (alignment.data_type, alignment.taxa) == ("dna", tuple(ROWS))
    assert cells(alignment) == cells(read_alignment(ROWS))
    assert looks_like_alignment(path)


@pytest.mark.parametrize(
    ("row", "data_type", "expected"),
    [
        ("acgtUACGTRYB-?~NX", "dna", "A C G T T A C G T AG CT CGT ? ? ? ? ?"),
        ("ELPQnBZJX*UO?-", "protein", "E L P Q N ND QE IL ? ? ? ? ? ?"),
        ("0125?-", "discrete", "0 1 2 5 ? ?"),
        ("019Ab", "discrete", "0 1 9 A B"),
        ("RYRYR", "dna", "AG CT AG CT AG"),
    ],
)
def test_letters_show_the_type_and_the_states(row, data_type, expected):
    alignment = read_alignment({"a": row})
    assert (alignment.data_type, cells(alignment)) == (data_type, {"a": expected})


def test_a_given_type_beats_a_declared_one_which_beats_the_letters(write):
    path = write(nexus("a ACGT\nb ACGN", "datatype=protein"))
    assert cells(read_alignment(path))["b"] == "A C G N"
    assert cells(read_alignment(path, "dna"))["b"] == "A C G ?"
    assert read_alignment(path, "discrete").states == "ACGNT"


def test_patterns_come_in_site_order_whatever_the_order_of_taxa():
    letters = np.random.default_rng(1).choice(list("ACGT-N"), (3, 1500))
    rows = {f"t{index}": "".join(row) for index, row in enumerate(letters)}
    forward, backward = read_alignment(rows), read_alignment(dict(reversed(rows.items())))
    assert forward.codes.flags.c_contiguous
    assert forward.codes.shape == (3, 5**3)
    assert cells(forward)["t1"] == " ".join(rows["t1"]).replace("-", "?").replace("N", "?")
    assert np.array_equal(forward.pattern_of_site, backward.pattern_of_site)
    assert np.array_equal(forward.codes, backward.codes[::-1])


@pytest.mark.parametrize(
    ("headers", "names"),
    [
        (["Homo sapiens", "Pan troglodytes"], None),
        (["s1 left", "s1 right"], None),
        (["Émile|x/1", "O'Brien"], None),
        (["AB12.1 Homo sapiens cytb", "outgroup"], ["AB12.1", "outgroup"]),
    ],
)
def test_fasta_names(headers, names, write):
    path = write("".join(f">{header}\nACGT\n" for header in headers))
    with path.open(encoding="utf-8") as text:
        records = list(SeqIO.parse(text, "fasta"))
    assert read_alignment(path).taxa == read_alignment(records).taxa == tuple(names or headers)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("2 4\nSquir MonkACGT\nJpn Macaq ACGA\n", ("Squir Monk", "Jpn Macaq")),
        ("2 4\nHomo sapiens sapiens  ACGT\nPan  ACGA\n", ("Homo sapiens sapiens", "Pan")),
        ("2 6\nLEA PEA   LEAPEA\nALE LEAP  PEELLA\n", ("LEA PEA", "ALE LEAP")),
        ("2 4\n1 0101\n2 0 1 1 1\n", ("1", "2")),
        (nexus("'it''s (a)' ACGT\nb_(2) ACGA"), ("it's (a)", "b_(2)")),
    ],
)
def test_names_come_out_as_they_went_in(text, names, write):
    assert read_alignment(write(text)).taxa == names


def test_nexus_discrete_and_mixed_data(write):
    plain = read_alignment(
        write(nexus("a 0(01)2x\nb 1{12}?0", 'symbols="0~2 x" datatype=standard'))
    )
    assert cells(plain) == {"a": "0 01 2 X", "b": "1 12 ? 0"}
    mixed = read_alignment(write(nexus("a 13TR\nb 3?NA", "datatype=mixed(Standard:1-2, DNA:3-.)")))
    assert (mixed.data_type, mixed.states) == ("discrete", "0123")
    assert cells(mixed) == {"a": "0 1 3 02", "b": "1 ? ? 0"}


def test_an_ambiguous_phylip_file_is_settled_by_its_header(write):
    body = "\nAA CC\nGG TT\nAC GT\nCA TG\n"
    with pytest.raises(InputError, match=r"ambiguous.*sequential.*interleaved.*save it as FASTA"):
        read_alignment(write("2 6" + body))
    assert cells(read_alignment(write("2 6 S" + body)))["AC"] == "G T C A T G"
    assert cells(read_alignment(write("2 6 I" + body)))["GG"] == "T T C A T G"


def random_phylip(rng):
    """Return names and rows, and the lines of a file that holds them in some dialect."""
    n_sites, width = rng.randint(8, 90), rng.choice([10, 30, 60])
    letters = rng.choice(["ACGT-", "ARNDCQEGHILKMFPSTWYV", "012"])
    stem, layout = rng.choice(["t", "Taxon_", "Mus sp"]), rng.choice(["{:10}", "{}  ", "{}\n"])
    rows = {
        f"{stem}{i}": "".join(rng.choices(letters, k=n_sites)) for i in range(rng.randint(4, 7))
    }
    grid = [
        [(layout.format(n) if not i else "") + row[i : i + width] for i in range(0, n_sites, width)]
        for n, row in rows.items()
    ]
    if "\n" not in layout and rng.random() < 0.5:
        grid = zip(*grid, strict=True)
    return rows, "".join(f"{line}\n" for group in grid for line in group)


def test_random_phylip_files_are_read_and_wrong_headers_never_are(write):
    rng = random.Random(2)
    for _ in range(300):
        rows, body = random_phylip(rng)
        n_taxa, n_sites = len(rows), len(next(iter(rows.values())))
        found = read_alignment(write(f"{n_taxa} {n_sites}\n{body}"))
        assert cells(found) == cells(read_alignment(rows))
        for header in (f"{n_taxa - 1} {n_sites}", f"{n_taxa} {n_sites - rng.randint(1, 7)}"):
            with pytest.raises(InputError):
                read_alignment(write(f"{header}\n{body}"))


BAD_FILES = [
    ("", "is empty"),
    ("(a,b,c);\n", "line 1: .* no known format"),
    (FASTA.replace("ACGTR", "ACGTE"), "'bee' has 'E' at site 5, .* DNA"),
    (FASTA.replace("ACGTR", "ACGT\u2013"), "'bee' has '\u2013' at site 5"),
    (FASTA.replace("AC-T", "ACT"), "'ant' has 11 sites, but others have 12"),
    (FASTA.replace("cat", "ant"), "2 sequences are named 'ant'"),
    (FASTA.replace("cat", ""), "sequence 3 has no name"),
    (FASTA[1:], "line 3: .* no '>' line"),
    (">a\n0101\n>b\n01O1\n", "'b' has 'O' at site 3"),
    (">a\n..T.\n>b\nACGT\n", "dots in sequence 'a'"),
    (">a\nDHVB\n", "Give the data type"),
    (f">a\n{'ACGT' * 10}\n>b\n{'ELPQ' * 10}\n", "'a' seems to be DNA"),
    (PHYLIP.replace("ACGTR", "ACGT"), "line 3: sequence 'bee' has 11 sites"),
    (PHYLIP.replace("ACGTR", "ACGT5"), "'bee' has '5' at site 5"),
    (FILES["interleaved"].replace("NCGA", "NCG"), "'cat' has 11 sites"),
    (FILES["strict, wrapped"].replace("ACGTR", "ACGT"), "'bee' has 11 sites"),
    (FILES["interleaved"].replace("4 12", "4 8"), "line 7: .* follows the 4 sequences of 8"),
    (PHYLIP.replace("4 12", "3 12"), "line 5: .* follows the 3 sequences"),
    (PHYLIP.replace("4 12", "4 6"), "'ant' has 12 sites"),
    (PHYLIP.replace("4 12", "1000000000 12"), "1000000000 sequences, but only 4 lines"),
    (PHYLIP.replace("4 12", "4 1000000000"), "'ant' has 12 sites"),
    (PHYLIP.replace("4 12", "4 12 P"), "option P"),
    (PHYLIP * 2, "line 6: a second alignment"),
    (FILES["clustal"] * 2, "a second alignment"),
    (FILES["clustal"].replace("cat", "bee"), "'bee' is on 4 lines"),
    (FILES["stockholm"] * 2, "a second alignment"),
    (FILES["stockholm"][:-3], "cut short"),
    (nexus("a ACGT\nb ACGT") * 2, "a second alignment"),
    (nexus("a ACGT\nb ACG"), "'b' has 3 sites, but nchar is 4"),
    (nexus("a AC\nG\nbee AC\nGT"), "'a' has 3 sites"),
    (nexus("a ACGT\nb ACGT", ntax=10**9), "1000000000 sequences, but 2"),
    (nexus("a ACGT\na ACGT"), "named 'a'"),
    (nexus("a ACGT\nb AC{AE}T"), "'b' has '{AE}' at site 3"),
    (nexus("a 0101\nb 0121", 'symbols="01"'), "'b' has '2' at site 3"),
    (nexus("a aAaA\nb aAaA", 'respectcase symbols="aA"'), "differ only in case"),
    (nexus("a ACGT\nb ACGT", "transpose"), "'transpose' is not supported"),
    (nexus("a 1.5\nb 2.5", "datatype=continuous"), "'continuous' is not supported"),
    (nexus("a 01AC\nb 01AC", "datatype=mixed(standard:1-2,dna:2-4)"), "one type"),
    (nexus("a ACGT\nb ACGT")[:-8], "cut short"),
    ("#NEXUS\nbegin trees; tree t = (a,b); end;", "no matrix"),
]


@pytest.mark.parametrize(("text", "message"), BAD_FILES, ids=[case[1] for case in BAD_FILES])
def test_a_bad_file_is_refused_with_its_cause(text, message, write):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_alignment(write(text))


def test_objects(write):
    expected = cells(read_alignment(ROWS))
    path = write(FASTA)
    with path.open() as text:
        records = AlignIO.read(text, "fasta")
    for source in (
        records,
        iter(records),
        SeqIO.to_dict(records),
        {name: list(row) for name, row in ROWS.items()},
        {name: row.encode() for name, row in ROWS.items()},
    ):
        assert cells(read_alignment(source)) == expected


@pytest.mark.parametrize("source", [{}, 7, ["ACGT"], {"a": None}, {"a": [10, 1]}])
def test_other_objects_are_refused(source):
    with pytest.raises(InputError):
        read_alignment(source)


def test_an_unknown_data_type_is_refused():
    with pytest.raises(InputError, match="'codon' is not a data type"):
        read_alignment(ROWS, "codon")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[PHYLIP], daemon=True).start()
    assert read_alignment(pipe).taxa == tuple(ROWS)


def test_site_likelihoods_do_not_look_like_an_alignment(write):
    assert not looks_like_alignment(write("2 2\nTree1 -1.5 -2.5\nTree2 -1.25 -2.75\n"))


def test_reading_imports_no_heavy_library():
    code = "import sys, cladeconf.formats.alignments; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"Bio", "numba", "pandas", "scipy"}.intersection(loaded)
