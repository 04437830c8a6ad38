"""How far a phylogenetic tree, a clade, a cluster or any selected hypothesis can be trusted."""

import importlib
from typing import TYPE_CHECKING, Any

from cladeconf.errors import InputError
from cladeconf.version import __version__

if TYPE_CHECKING:
    from cladeconf import regions as regions
    from cladeconf import theory as theory
    from cladeconf.analyses.batch.run import batch as batch
    from cladeconf.analyses.cluster import cluster_support as cluster_support
    from cladeconf.analyses.consensus import consensus as consensus
    from cladeconf.analyses.models import select_model as select_model
    from cladeconf.analyses.region.run import region_test as region_test
    from cladeconf.analyses.support import clade_support as clade_support
    from cladeconf.analyses.test.run import topology_test as topology_test
    from cladeconf.confidence.efron import efron_confidence as efron_confidence
    from cladeconf.results.batch import BatchResult as BatchResult
    from cladeconf.results.cluster import ClusterResult as ClusterResult
    from cladeconf.results.loading import load_result as load_result
    from cladeconf.results.models import ModelsResult as ModelsResult
    from cladeconf.results.region import RegionResult as RegionResult
    from cladeconf.results.rows import CladeRow as CladeRow
    from cladeconf.results.rows import GeneRow as GeneRow
    from cladeconf.results.rows import TestedCladeRow as TestedCladeRow
    from cladeconf.results.rows import TreeRow as TreeRow
    from cladeconf.results.support import ConsensusResult as ConsensusResult
    from cladeconf.results.support import SupportResult as SupportResult
    from cladeconf.results.topology import TopologyResult as TopologyResult

# Names load on first use, so that `cladeconf --help` does not wait for NumPy and Numba.
_SUBPACKAGES = ("regions", "theory")
_HOMES = {
    "BatchResult": "results.batch",
    **dict.fromkeys(("CladeRow", "GeneRow", "TestedCladeRow", "TreeRow"), "results.rows"),
    "ClusterResult": "results.cluster",
    "ConsensusResult": "results.support",
    "ModelsResult": "results.models",
    "RegionResult": "results.region",
    "SupportResult": "results.support",
    "TopologyResult": "results.topology",
    "batch": "analyses.batch.run",
    "clade_support": "analyses.support",
    "cluster_support": "analyses.cluster",
    "consensus": "analyses.consensus",
    "efron_confidence": "confidence.efron",
    "load_result": "results.loading",
    "region_test": "analyses.region.run",
    "select_model": "analyses.models",
    "topology_test": "analyses.test.run",
}

__all__ = ["InputError", "__version__"]
__all__ += [*_SUBPACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"cladeconf.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'cladeconf' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cladeconf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
