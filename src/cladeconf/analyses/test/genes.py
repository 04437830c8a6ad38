"""What each gene contributes to the differences between trees."""

import shlex
from collections.abc import Sequence

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.caveats import MIN_SAMPLE_SIZE, Alarm
from cladeconf.data.genes import Genes
from cladeconf.errors import name_some
from cladeconf.results.rows import GeneRow
from cladeconf.wording import tree_called

# In standard deviations of the genes' leads: from what the others give, and from no lead.
STANDS_OUT, TAKES_SIDES = 4, 2
MAD_TO_SD = 1.4826


def gene_rows(genes: Genes, values: Floats, best: int, trees: Sequence[str]) -> list[GeneRow]:
    """Return, for each gene, how far each tree's log-likelihood is behind the best's."""
    leads = np.column_stack([np.bincount(genes.gene_of_site, values[best] - row) for row in values])
    return [
        GeneRow(name=name, n_sites=int(size), best=trees[lead.argmin()], delta=lead.tolist())
        for name, size, lead in zip(
            genes.names, np.bincount(genes.gene_of_site), leads, strict=True
        )
    ]


def deciding_genes(
    genes: Genes,
    site_leads: Floats,
    winner: str,
    rival: str,
    excluded: Sequence[str] = (),
    resample: str = "sites",
) -> list[str]:
    """Return notes on the genes that stand out against the winner, or to which it owes its lead.

    Each gives the option that leaves them out, beside any that are ``excluded`` already.
    """
    if len(genes.names) < 3:
        return []
    lead: Floats = np.bincount(genes.gene_of_site, site_leads).astype(np.float64)
    net, winner, rival = lead.sum(), tree_called(winner), tree_called(rival)
    excess, spread = _excess(genes.gene_of_site, site_leads)

    def listed(some: Sequence[int]) -> str:
        named = name_some(f"{genes.names[gene]} {lead[gene]:+.1f}" for gene in some)
        return f"{len(some)} of {len(lead)} ({named})"

    def advice(some: Sequence[int]) -> str:
        names = shlex.quote(",".join([*excluded, *(genes.names[gene] for gene in some)]))
        could_resample = resample in ("sites", "within-genes") and len(lead) >= MIN_SAMPLE_SIZE
        check = "Check their alignments" + ", and compare with --resample genes" * could_resample
        return (
            f"{check}. To test without them{' too' * bool(excluded)}, give --exclude-genes {names}"
        )

    notes, ranked = [], np.argsort(lead, kind="stable").tolist()
    opposed = (excess < -STANDS_OUT * spread) & (lead < -TAKES_SIDES * spread)
    if against := [gene for gene in ranked if opposed[gene]]:
        notes.append(
            f"{Alarm.OUTLYING_GENES}: {listed(against)} strongly prefer {rival}. "
            f"Without them {winner} would lead it by {net - lead[against].sum():+.1f}, not by "
            f"{net:+.1f}. {advice(against)}"
        )
    deciding = _enough_to_reverse(lead, ranked[::-1])
    # Where outliers have cancelled the lead, any ordinary gene would seem to decide it.
    if deciding and (not against or np.all((excess > STANDS_OUT * spread)[deciding])):
        notes.append(
            f"{Alarm.FEW_GENES}: {listed(deciding)} give {lead[deciding].sum():+.1f} of "
            f"the net {net:+.1f} by which {winner} leads {rival}, which the others together "
            f"prefer. {advice(deciding)}"
        )
    return notes


def _excess(genes: Ints, site_leads: Floats) -> tuple[Floats, Floats]:
    """Return each gene's lead less that of a typical gene of its size, and how much that varies."""
    sizes, lead = np.bincount(genes), np.bincount(genes, site_leads)
    excess = lead - sizes * np.median(lead / sizes)
    between = MAD_TO_SD * np.median(np.abs(excess) / np.sqrt(sizes))
    # A few genes may agree by chance more closely than the sampling of their sites allows.
    within = np.sqrt(np.median(np.bincount(genes, site_leads**2) / sizes))
    return excess, max(between, within) * np.sqrt(sizes)


def _enough_to_reverse(lead: Floats, strongest_first: list[int]) -> list[int]:
    """Return the genes without which the rest prefer the rival, if a tenth of them or one do."""
    few = max(1, round(len(lead) / 10))
    for count in range(1, few + 1):
        if lead[strongest_first[count:]].sum() < 0:
            each_enough = np.count_nonzero(lead > lead.sum())
            return strongest_first[: min(few, max(count, int(each_enough)))]
    return []
