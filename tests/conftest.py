import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and peers' answers, which is not part of the project."""
    folder = os.environ.get("CLADECONF_TEST_DATA")
    if not folder or not (Path(folder) / "data").is_dir():
        pytest.skip("CLADECONF_TEST_DATA does not name a folder of test data")
    return Path(folder)
