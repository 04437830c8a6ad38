"""What one thread needs to fit trees or to search, and the refusal of a job that needs too much."""

import numpy as np

from cladeconf.execution.memory import within_memory
from cladeconf.execution.runner import Runner
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.climbing import SPARE_ROWS
from cladeconf.likelihood.gradient import MOST_SHARES, ROW_SIZE
from cladeconf.likelihood.lanes import LANES
from cladeconf.likelihood.layout import block_size, part_records, row_size, squares

ONE_PROFILE = " Or add +PMSF to the model, which gives each site one profile in place of a mixture."


def fitting_bytes(data: ModelledAlignment) -> int:
    """Return the most that a `Fitter` takes, with its sweeps in both precisions."""
    parts, n = part_records(data, data.n_patterns), len(data.taxa)
    n_lanes = (parts["end_block"] - parts["first_block"]) * LANES
    # A matrix is held as it was decomposed, as it is being packed, and packed.
    matrices = np.where(parts["by_site"], 3 * n_lanes * parts["size"], squares(parts))
    layout = n_lanes.sum() * (5 * n + 200) + 24 * matrices @ (parts["size"] + 3)
    n_classes = parts["end_class"] - parts["first_class"]
    most = max(group.parameters.start.shape[1] for group in data.groups)
    scores = n_lanes @ (
        24 * most + n_classes * (8 + most // 2) * np.dtype(data.precision).itemsize // 4
    )
    free = any(group.parameters.has_free_matrices for group in data.groups)
    per_taxon = 3 * max(ROW_SIZE, block_size(parts).max()) + squares(parts).max() * (4 + 32 * free)
    return int(2 * layout + scores + 12 * n * per_taxon + 8 * MOST_SHARES * squares(parts).sum())


def searching_bytes(data: ModelledAlignment) -> int:
    """Return the most that an `Engine` and a `Fitter` take together."""
    parts, n = part_records(data, data.n_patterns), len(data.taxa)
    n_numbers = (2 * n + SPARE_ROWS + 2) * row_size(parts) + 4 * n * squares(parts).sum()
    return int(np.dtype(data.precision).itemsize * n_numbers + fitting_bytes(data))


def _advice(data: ModelledAlignment) -> str:
    mixtures = (group.parameters.mixture for group in data.groups)
    return ONE_PROFILE if any(each and not each.exchanges for each in mixtures) else ""


def for_fits(data: ModelledAlignment, runner: Runner, shared: int = 0) -> Runner:
    """Return a runner with no more threads than have room to fit trees, or refuse the job."""
    return within_memory(runner, fitting_bytes(data), shared, _advice(data))


def for_searches(data: ModelledAlignment, runner: Runner, shared: int = 0) -> Runner:
    """Return a runner with no more threads than have room to search, or refuse the job."""
    return within_memory(runner, searching_bytes(data), shared, _advice(data))
