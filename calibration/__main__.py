import importlib
import sys
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

SUITES = (
    "verdicts",
    "sequences",
    "regions",
    "trees",
    "clades",
    "clusters",
    "supports",
    "likelihood",
    "parsimony",
    "black_box",
    "figure",
)

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"unknown suite {', '.join(sorted(unknown))}; there are {', '.join(SUITES)}")
for suite in sys.argv[1:] or SUITES:
    print(f"\n## {suite}\n")
    module = importlib.import_module(f"calibration.{suite}")
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        module.run(Path(scratch))
