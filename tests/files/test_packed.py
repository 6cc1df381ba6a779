import gzip
import io
import zipfile

import pytest

from stagger_sym import StaggerError
from tests.files.tables import read_table
from tests.files.test_formats import READING, WRITERS

TABLE = "x,y\n1,yes\n2,no\n"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_is_read_from_a_zip(tmp_path, name):
    WRITERS[name](tmp_path / name)
    litter = {"export/": "", f"__MACOSX/export/._{name}": "\0", "export/.DS_Store": "\0"}
    (tmp_path / "all.ZIP").write_bytes(zipped({**litter, f"export/{name}": (tmp_path / name).read_bytes()}))
    assert read_table(tmp_path / "all.ZIP", target="y", time="when") == READING


def test_gzipped_parquet(tmp_path, read):
    WRITERS["data[1].parquet"](tmp_path / "plain")
    assert read(gzip.compress((tmp_path / "plain").read_bytes()), "data.parquet.gz", time="when") == READING


def test_notes_beside_the_table_are_passed_over(read):
    assert read(zipped({"README.txt": "Sales", "sales.csv": TABLE}), "data.zip")["x"] == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": TABLE, "old/b.tsv": TABLE, "README": ""}), "several tables: 'a.csv', 'old/b.tsv';"),
        (zipped({"empty/": ""}), "holds no table"),
        (zipped({"a.csv": TABLE}, zipfile.ZIP_BZIP2), "another method"),
        (zipped({"a.csv": TABLE})[:-30], "is damaged"),
        (zipped({"a.csv": TABLE}, zipfile.ZIP_STORED).replace(b"1,yes", b"7,yes"), "is damaged"),
        (TABLE, "is not a zip"),
    ],
    ids=["several", "none", "bzip2", "cut", "altered", "text"],
)
def test_a_zip_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(StaggerError, match=f"data.zip .*{message}"):
        read(content, "data.zip")


def test_other_packing_is_not_taken_for_an_encoding(read):
    with pytest.raises(StaggerError, match="unpack it, or use gzip or zip"):
        read(b"\xfd7zXZ\0", "data.csv.xz")
