import gzip
import os

import pytest

from cladeconf.errors import InputError
from cladeconf.formats.partitions import read_partitions
from cladeconf.formats.sitelh import read_site_likelihoods
from cladeconf.formats.text import open_text
from cladeconf.formats.trees import read_trees

READERS = [lambda p: read_site_likelihoods([p]), read_trees, lambda p: read_partitions(p, 9)]
# These bytes are in the names of tests, which all workers must agree on.
ZIPPED = gzip.compress(b"some text\n" * 50, mtime=0)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty|no tree|no genes"),
        (bytes(100), "not UTF-8"),
        (bytes(range(256)), "not UTF-8"),
        ("2 2".encode("utf-16"), "not UTF-8"),
        (ZIPPED[:-12], "gzip"),
        (ZIPPED[:10] + b"\xff" * 30, "gzip"),
    ],
)
def test_unreadable_content(write, read, content, cause):
    with pytest.raises(InputError, match=f"input.txt: .*({cause})"):
        read(write(content))


@pytest.mark.parametrize("read", READERS)
def test_missing_file_and_directory(tmp_path, read):
    with pytest.raises(InputError, match="absent: No such file"):
        read(str(tmp_path / "absent"))
    with pytest.raises(InputError, match="directory"):
        read(tmp_path)


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_pipe(encode):
    reading, writing = os.pipe()
    os.write(writing, encode(b"a\r\nb\n"))
    os.close(writing)
    with open_text(f"/dev/fd/{reading}") as text:
        assert list(text) == ["a\n", "b\n"]
    os.close(reading)
