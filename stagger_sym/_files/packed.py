"""Tables packed with gzip or zip, which are unpacked as they are read."""

from __future__ import annotations

import gzip
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, cast

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.names import listing

TABLES = (".parquet", ".pq", ".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".xlsx", ".arff")
DAMAGE = (EOFError, OSError, zlib.error, zipfile.BadZipFile)
# For what cannot be read as a stream: Parquet and workbooks.
MAX_UNPACKED_BYTES = 1_000_000_000

# Beside a plain table these are as likely to be its manifest or its code book.
_MAYBE_TABLES = (".json", ".xlsm", ".xls", ".ods")
# Hive, Athena and Redshift give their parts no ending.
_BARE = ("",)
_NOTES = re.compile(r"(?i)(?:readme|licen[cs]e).*|.*\.(?:md|pdf|html?|docx?|crc)")
_OTHER_PACKING = (".bz2", ".xz", ".zst", ".lz4", ".7z", ".rar", ".tar", ".tgz")


def suffix_of(path: PurePath) -> str:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def is_hidden(path: PurePath) -> bool:
    """Systems and programs keep their own files under such names: __MACOSX, .DS_Store, _SUCCESS, ~$book.xlsx."""
    return any(name[0] in "._~" and "=" not in name for name in path.parts)


def tables_among(files: Sequence[PurePath], holder: Path) -> list[PurePath]:
    """Of the files in a zip or a folder. A warning names the others, unless they are plainly notes."""
    not_notes = [file for file in files if not _NOTES.fullmatch(file.name)]
    for suffixes in TABLES, _MAYBE_TABLES, _BARE:
        if tables := [file for file in (not_notes if suffixes == _BARE else files) if suffix_of(file) in suffixes]:
            if others := list(map(str, sorted({*not_notes} - {*tables}))):
                endings = "its tables have no ending" if suffixes == _BARE else f"tables end in {', '.join(suffixes)}"
                message = f"{holder} also holds {listing(others, most=8)}, not read; {endings}"
                warnings.warn(message, StaggerWarning, stacklevel=2)
            return tables
    return []


@contextmanager
def unpacked(file: IO[bytes], path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The table's bytes, and the suffix that tells its format."""
    if suffix_of(path) in _OTHER_PACKING:
        raise StaggerError(f"{path} is packed in a way that cannot be read; unpack it, or use gzip or zip")
    if path.suffix.lower() == ".zip":
        member, stream = _open_only_table(file, path)
        with stream:
            yield _gunzipped(stream, member), suffix_of(member)
    else:
        yield _gunzipped(file, path), suffix_of(path)


@contextmanager
def on_disk(stream: IO[bytes], path: Path) -> Iterator[IO[bytes]]:
    """A copy, for a format that is not read from start to end. It has no name, so it cannot be left behind."""
    with tempfile.TemporaryFile() as copy:
        try:
            while data := stream.read(1 << 20):
                check_unpacked_size(copy.tell() + len(data), str(path))
                copy.write(data)
            copy.seek(0)
        except DAMAGE as error:
            raise StaggerError(f"{path} cannot be unpacked ({error})") from None
        yield copy


def check_unpacked_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise StaggerError(f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _gunzipped(stream: IO[bytes], path: PurePath) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(stream)) if path.suffix.lower() == ".gz" else stream


def _open_only_table(file: IO[bytes], path: Path) -> tuple[PurePath, IO[bytes]]:
    try:
        archive = zipfile.ZipFile(file)
        members = {PurePath(member.filename): member for member in archive.infolist() if not member.is_dir()}
        shown = [name for name in members if not is_hidden(name)]
        tables = tables_among(shown, path) or shown
        if not tables:
            raise StaggerError(f"{path} holds no table")
        if len(tables) > 1:
            raise StaggerError(f"{path} holds several tables: {listing(map(str, tables))}; unpack it, and name one")
        member = members[tables[0]]
        if member.flag_bits & 1:
            raise StaggerError(f"{path} needs a password; unpack it first")
        # Python unpacks the other methods with no bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise StaggerError(f"{path} is packed by another method than the usual deflate; unpack it first")
        return tables[0], archive.open(member)
    except (*DAMAGE, NotImplementedError, UnicodeError) as error:
        raise StaggerError(f"{path} is damaged, or is not a zip ({error})") from None
