"""How far a phylogenetic tree, a clade, a cluster or any selected hypothesis can be trusted."""

import importlib
from typing import TYPE_CHECKING, Any

from cladeconf.errors import InputError
from cladeconf.version import __version__

if TYPE_CHECKING:
    from cladeconf.analyses.topology import topology_test
    from cladeconf.results.loading import load_result
    from cladeconf.results.topology import TopologyResult

# Names load on first use, so that `cladeconf --help` does not wait for NumPy and Numba.
_HOMES = {
    "TopologyResult": "results.topology",
    "load_result": "results.loading",
    "topology_test": "analyses.topology",
}

__all__ = ["InputError", "TopologyResult", "__version__", "load_result", "topology_test"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cladeconf' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cladeconf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
