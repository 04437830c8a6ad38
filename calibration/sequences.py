"""The verdicts end to end: sequences are simulated, and every tree is found and fitted again."""

from itertools import combinations

from benchmarks.simulate import evolve
from calibration.sampling import new_seed, stream
from calibration.scoring import MEASURES, REPLICATES, Score, report
from cladeconf import topology_test

N_DATA_SETS, N_SITES = 1200, 500
TIPS = {"A": 0.05, "B": 0.2, "C": 0.1, "D": 0.15, "E": 0.1}
TRUE_CLADES, FALSE_CLADE = ({"A", "B"}, {"C", "D"}), {"A", "C"}
INNER_BRANCHES = {"Star": 0, "Short branches": 0.01}
# The true tree comes first.
TREES = [
    f"(({a},{b}),({c},{d}),{''.join(TIPS.keys() - {a, b, c, d})});"
    for (a, b), (c, d) in sorted(
        combinations(combinations(TIPS, 2), 2), key=lambda pairs: pairs != (("A", "B"), ("C", "D"))
    )
    if len({a, b, c, d}) == 4
]
QUESTIONS = {
    "--trees": {"trees": TREES},
    "--groups": {"groups": {name.lower(): [name] for name in TIPS}},
    "--clade": {"clade": [sorted(TRUE_CLADES[0]), sorted(FALSE_CLADE)]},
}


def run(scratch):
    rows = {}
    for shape, inner in INNER_BRANCHES.items():
        for option, question in QUESTIONS.items():
            case = f"{shape}, `{option}`"
            rejections, supports = score(case, inner, question)
            rows |= {f"{case}: rejection": [rejections], f"{case}: support": [supports]}
    report(rows)


def score(case, inner, question):
    """On a star every tree ties for best, so none may be rejected and no clade supported."""
    rng, rejections, supports = stream(case), Score([case]), Score([case])
    pairs = [([(name, TIPS[name]) for name in sorted(clade)], inner) for clade in TRUE_CLADES]
    for _ in range(N_DATA_SETS):
        sequences = evolve(rng, [*pairs, ("E", TIPS["E"])], N_SITES)
        settings = {"measures": MEASURES, "replicates": REPLICATES, "seed": new_seed(rng)}
        result = topology_test(sequences, model="JC", threads=1, **settings, **question)
        true = [row for row in result.clades if side_of(row) in TRUE_CLADES]
        false = [row for row in result.clades if side_of(row) == FALSE_CLADE]
        supports.add_supports(false, true if inner else [])
        if "clade" in question:
            rejections.add_rejections(*true, false if inner else [])
        else:
            [name] = set(true[0].trees) & set(true[1].trees)
            [own] = (row for row in result.trees if row.name == name)
            others = [row for row in result.trees if row is not own]
            rejections.add_rejections(own, others if inner else [])
    return rejections.done(), supports


def side_of(row):
    members = set(row.members)
    return members if len(members) == 2 else TIPS.keys() - members
