import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def one_thread_unless_asked():
    """The tests already run side by side, one on each core."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cladeconf.analyses.running.usable_cores", lambda: 1)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and peers' answers, which is not part of the project."""
    folder = os.environ.get("CLADECONF_TEST_DATA")
    if not folder or not (Path(folder) / "data").is_dir():
        pytest.skip("CLADECONF_TEST_DATA does not name a folder of test data")
    return Path(folder)
