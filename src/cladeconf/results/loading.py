"""Opens a saved result."""

import json
import os
from pathlib import Path

from cladeconf.errors import InputError
from cladeconf.results.base import FORMAT_VERSION, Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.region import RegionResult
from cladeconf.results.rows import Row
from cladeconf.results.support import ConsensusResult, SupportResult
from cladeconf.results.topology import TopologyResult

KINDS: dict[str, type[Result]] = {
    kind.analysis: kind
    for kind in (
        BatchResult,
        ClusterResult,
        ConsensusResult,
        RegionResult,
        SupportResult,
        TopologyResult,
    )
}


def load_result(path: str | os.PathLike[str]) -> Result:
    """Return the result in a result.json, or in the folder that holds one."""
    file = Path(path) / "result.json" if Path(path).is_dir() else Path(path)
    try:
        content = json.loads(file.read_bytes())
        version = content.pop("format_version")
        if version <= FORMAT_VERSION:
            kind = KINDS[content.pop("analysis")]
            tables = {name: list(map(Row, content[name])) for name in kind.table_names}
            result = kind(**content | tables)
            result.sections()  # Finds a missing field now, and not halfway through a report.
            return result
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Name a saved result.json.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{file} is not a whole result.json of cladeconf ({error!r}).") from error
    raise InputError(
        f"{file} has format_version {version}, and this cladeconf reads up to {FORMAT_VERSION}. "
        "Upgrade cladeconf."
    )
