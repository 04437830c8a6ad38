"""A table whose columns fall into three known clusters."""

import numpy as np
import pandas as pd

LIVER = frozenset({"liver_b", "hepatic_a", "bile_duct"})
BRAIN = frozenset({"pons_z", "cortex_y"})
MUSCLE = frozenset({"soleus_1", "atrium_2", "masseter_3"})
TISSUES = (LIVER, BRAIN, MUSCLE)
SAMPLES = [
    "soleus_1",
    "liver_b",
    "pons_z",
    "atrium_2",
    "bile_duct",
    "masseter_3",
    "cortex_y",
    "hepatic_a",
]


def expression(n_genes=120):
    """Return genes by samples. Only noise tells the samples of one tissue apart."""
    rng = np.random.default_rng(0)
    profiles = {tissue: rng.normal(size=n_genes) for tissue in TISSUES}
    columns = {
        name: profiles[tissue] + rng.normal(scale=0.4, size=n_genes)
        for name in SAMPLES
        for tissue in TISSUES
        if name in tissue
    }
    return pd.DataFrame(columns, index=[f"gene_{number}" for number in range(n_genes)])
