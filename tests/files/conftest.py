import pytest

from stagger_sym._files import text
from tests.files.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Write a file, and give its typed columns as lists. Unless told otherwise, `y` is the target."""

    def write_and_read(content, name="data.csv", **request):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **{"target": "y", **request})

    return write_and_read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "FIRST_BLOCK_BYTES", 64)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
