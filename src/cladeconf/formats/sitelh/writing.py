"""Writes site log-likelihoods in TREE-PUZZLE's layout, which CONSEL reads."""

from cladeconf.arrays import Floats


def format_site_likelihoods(values: Floats) -> str:
    """Return the file's text. Trees are numbered, as a name with a blank would break it."""
    rows = (
        f"tr{number}\t" + " ".join(map("{:.9f}".format, row.tolist()))
        for number, row in enumerate(values, start=1)
    )
    return "\n".join(["{} {}".format(*values.shape), *rows, ""])
