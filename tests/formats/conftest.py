import gzip

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file and return its path."""

    def write(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


RESAVED = {
    "as is": lambda text: text,
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last line break": lambda text: text.rstrip("\n"),
    "title": lambda text: "The results of our second run in 2024\n" + text,
}


@pytest.fixture(params=RESAVED.values(), ids=RESAVED)
def resave(request):
    """A change to a file that must not change what is read from it."""
    return request.param
