"""Opens a saved result."""

import json
import math
import os
from pathlib import Path
from typing import Any

from cladeconf.errors import InputError
from cladeconf.formats.text import open_text
from cladeconf.results.base import FORMAT_VERSION, Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.models import ModelsResult
from cladeconf.results.region import RegionResult
from cladeconf.results.support import ConsensusResult, SupportResult
from cladeconf.results.topology import TopologyResult

KINDS: dict[str, type[Result]] = {
    kind.analysis: kind
    for kind in (
        BatchResult,
        ClusterResult,
        ConsensusResult,
        ModelsResult,
        RegionResult,
        SupportResult,
        TopologyResult,
    )
}
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def load_result(path: str | os.PathLike[str]) -> Result:
    """Return the result in a result.json, or in the folder that holds one."""
    file = Path(path) / "result.json" if Path(path).is_dir() else Path(path)
    with open_text(file) as text:
        saved = text.read()
        try:
            content = json.loads(saved, parse_constant=_finite, parse_float=_finite)
            version = content.pop("format_version")
            if version <= FORMAT_VERSION:
                _drop_unreliable_labels(content)
                kind = KINDS[content.pop("analysis")]
                tables = {
                    name: [row_type(**row) for row in content[name]]
                    for name, row_type in kind.row_types.items()
                    if name in content
                }
                result = kind(**content | tables)
                result.to_text()  # Finds a missing field now, and not halfway through a report.
                return result
        except _DAMAGE as error:
            raise InputError(
                f"this is not a whole result.json of cladeconf ({error!r}). Give the file as it "
                "was saved."
            ) from error
        raise InputError(
            f"it has format_version {version}, and this cladeconf reads up to {FORMAT_VERSION}. "
            "Upgrade cladeconf."
        )


def _drop_unreliable_labels(content: dict[str, Any]) -> None:
    trees = content["trees"] if content["analysis"] == "test" else []
    if content["version"] == "0.1.0" and any("arrangement" in row for row in trees):
        for row in trees:
            del row["arrangement"]
        content["notes"].append(
            "The labels of the arrangements are not shown, because cladeconf 0.1.0 often put them "
            "on the wrong trees. Each tree's topology and numbers, and the clades, are right. Run "
            "the test again to get the labels."
        )


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number
