import importlib
import sys
import tempfile
from pathlib import Path

SUITES = (
    "topology",
    "regions",
    "support",
    "cluster",
    "search",
    "models",
    "ufboot",
    "study",
    "likelihood",
    "parsimony",
    "shapes",
    "figures",
    "batch",
)

for suite in sys.argv[1:] or SUITES:
    print(f"\n## {suite}")
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{suite}").run(Path(scratch))
