"""Which reader an input needs.

A file is known by its name or its first bytes and a pipe by its first line, and a folder is read part by part.
"""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Collection, Generator, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

import polars as pl

from stagger_sym._files.access import Access
from stagger_sym._files.arff import read_arff
from stagger_sym._files.cells import (
    Cells,
    EmptyFile,
    Origin,
)
from stagger_sym._files.delimited import read_delimited
from stagger_sym._files.folders import partition_of, tables_in
from stagger_sym._files.json_lines import read_json_lines
from stagger_sym._files.names import match
from stagger_sym._files.packed import on_disk, unpacked
from stagger_sym._files.parquet import PARQUET_MARK, read_parquet
from stagger_sym._files.text import TextStream, check_encoding
from stagger_sym._files.workbooks import read_workbook

STANDARD_INPUT = Path("-")

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".tab")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_live(path: Path) -> bool:
    """Whether rows may be slow to come, as from a pipe or a terminal."""
    mode = (os.fstat(0) if path == STANDARD_INPUT else path.stat()).st_mode
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def is_piped(path: Path) -> bool:
    """Whether it can be read only once."""
    return path == STANDARD_INPUT or is_live(path)


def parts_of(path: Path) -> list[Path]:
    return [path] if path == STANDARD_INPUT or not path.is_dir() else tables_in(path)


def access_to(path: Path) -> Access:
    return Access.of([0] if path == STANDARD_INPUT else [path, *parts_of(path)])


def read_cells(
    path: Path, expected: Collection[str], encoding: str | None = None, *, may_grow: bool = False
) -> Generator[Cells]:
    """`expected` are names that the header is likely to hold. Only the last part `may_grow`."""
    check_encoding(encoding)
    parts = parts_of(path)
    for number, part in enumerate(parts):
        for cells in read_part(part, path, expected, encoding, may_grow=may_grow and part == parts[-1]):
            yield replace(cells, progress=cells.progress and (number + cells.progress) / len(parts))


def read_part(
    part: Path, folder: Path, expected: Collection[str], encoding: str | None, *, may_grow: bool = False
) -> Iterator[Cells]:
    """With the columns that its place in the folder stands for."""
    partition = partition_of(part, folder)
    try:
        for cells in _read_file(part, expected, encoding, may_grow=may_grow):
            absent = {name: value for name, value in partition.items() if not match(name, cells.frame.columns)}
            added = [pl.repeat(value, len(cells), eager=True).alias(name) for name, value in absent.items()]
            yield replace(cells, frame=cells.frame.hstack(added)) if added else cells
    except EmptyFile:
        if part == folder:
            raise


def _read_file(path: Path, expected: Collection[str], encoding: str | None, *, may_grow: bool) -> Iterator[Cells]:
    name = name_of(path)
    live = is_live(path)
    with (
        io.FileIO(0, closefd=False) if path == STANDARD_INPUT else io.FileIO(path) as file,
        unpacked(file, path) as (stream, suffix),
    ):
        size = 0 if live else os.fstat(file.fileno()).st_size
        if not (live or size):
            raise EmptyFile(f"{name} is empty")
        is_parquet = suffix in _PARQUET or (not live and _is_marked_as_parquet(file, stream))
        if is_parquet or suffix in _WORKBOOKS:
            with nullcontext(file) if stream is file else on_disk(stream, path) as stored:
                origin = Origin(name, "row")
                yield from read_parquet(stored, origin) if is_parquet else read_workbook(stored, origin, expected)
            return
        may_grow = may_grow and stream is file and suffix != ".arff"
        text = TextStream(stream, Origin(name), encoding, live=live, may_grow=may_grow)
        for cells in _read_text(text, suffix, expected):
            yield replace(cells, progress=min(1.0, file.tell() / size) if size else None)


def _is_marked_as_parquet(file: IO[bytes], stream: IO[bytes]) -> bool:
    """At both ends, since a header such as PAR1,PAR2 would begin alike."""
    if stream is not file or file.tell():
        return False
    marks = [file.read(len(PARQUET_MARK))]
    file.seek(-len(marks[0]), os.SEEK_END)
    marks.append(file.read())
    file.seek(0)
    return marks == [PARQUET_MARK] * 2


def _read_text(text: TextStream, suffix: str, expected: Collection[str]) -> Iterator[Cells]:
    opening = "" if suffix in _DELIMITED else text.first_line().lower()
    if suffix in _JSON_LINES or opening.startswith("{"):
        return read_json_lines(text)
    if suffix == ".arff" or opening.startswith(("@relation", "% ")) or opening == "%":
        return read_arff(text)
    return read_delimited(text, expected)
