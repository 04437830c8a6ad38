"""Small genes, for the tests of batches, checkpoints and schedulers."""

from pathlib import Path

import numpy as np
from click.testing import CliRunner

from cladeconf.cli.main import main
from cladeconf.formats.sitelh.writing import format_site_likelihoods

EXAMPLES = Path(__file__).parent.parent / "examples"
ALIGNMENT, SITELH = EXAMPLES / "simulated.fasta", EXAMPLES / "simulated.sitelh"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_likelihoods(folder, count, seed=0):
    """Write genes of three trees, of which the first tends to be best."""
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(seed)
    files = [folder / f"g{number:03}.sitelh" for number in range(count)]
    for file in files:
        values = rng.normal([[-3], [-3.01], [-3.03]], 0.1, size=(3, 100))
        file.write_text(format_site_likelihoods(values))
    return files


def write_alignment(file, without=(), empty=()):
    """Write the example alignment, less some taxa, and with only gaps for others."""
    records = (record.split() for record in ALIGNMENT.read_text().split(">")[1:])
    rows = {name: "-" * len(row) if name in empty else row for name, row in records}
    file.write_text(
        "".join(f">{name}\n{row}\n" for name, row in rows.items() if name not in without)
    )
    return file


class Stopped(Exception):
    pass


def stop_after(count):
    """Return a progress callback that ends a run once it has been called so often."""
    calls = iter(range(count))

    def progress(*_):
        if next(calls, None) is None:
            raise Stopped

    return progress
