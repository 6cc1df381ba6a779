"""Which reader an input needs: a file by its name, a pipe by its first line, a folder part by part."""

from __future__ import annotations

import gzip
import io
import os
import re
import stat
import typing
from collections.abc import Collection, Generator, Iterator
from dataclasses import replace
from pathlib import Path

from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import Cells, Origin
from stagger_sym._files.delimited import read_delimited
from stagger_sym._files.json_lines import read_json_lines
from stagger_sym._files.parquet import read_parquet
from stagger_sym._files.text import Text, check_encoding
from stagger_sym._files.weka import read_arff
from stagger_sym._files.workbook import read_workbook

STANDARD_INPUT = Path("-")

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".tab")
_PARTS = (*_PARQUET, *_DELIMITED, ".jsonl", ".ndjson", ".xlsx", ".arff")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_live(path: Path) -> bool:
    """Whether rows may be slow to come, as from a pipe or a terminal."""
    mode = (os.fstat(0) if path == STANDARD_INPUT else path.stat()).st_mode
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def parts_of(path: Path) -> list[Path]:
    """The file itself, or a folder's tables in the order of their names, with part-2 before part-10."""
    if path == STANDARD_INPUT or not path.is_dir():
        return [path]
    tables = [part for part in path.rglob("*") if part.is_file() and _suffix(part) in _PARTS]
    shown = [part for part in tables if not any(name[0] in "._~" for name in part.relative_to(path).parts)]
    if not shown:
        raise StaggerError(f"the folder {path} holds no tables ({', '.join(_PARTS)})")
    return sorted(shown, key=lambda part: (re.sub(r"\d+", lambda number: number[0].zfill(30), str(part)), part))


def read_cells(path: Path, expected: Collection[str], encoding: str | None = None) -> Generator[Cells]:
    """`expected` are names that the header is likely to hold."""
    check_encoding(encoding)
    parts = parts_of(path)
    for number, part in enumerate(parts):
        for cells in _read_part(part, expected, encoding):
            yield replace(cells, progress=cells.progress and (number + cells.progress) / len(parts))


def _read_part(path: Path, expected: Collection[str], encoding: str | None) -> Iterator[Cells]:
    if path.suffix.lower() in _PARQUET:
        yield from read_parquet(path)
    elif path.suffix.lower() in _WORKBOOKS:
        yield from read_workbook(path, expected)
    else:
        live = is_live(path)
        with io.FileIO(0, closefd=False) if path == STANDARD_INPUT else io.FileIO(path) as file:
            size = 0 if live else os.fstat(file.fileno()).st_size
            stream = typing.cast(typing.IO[bytes], gzip.open(file) if path.suffix.lower() == ".gz" else file)  # noqa: SIM115
            text = Text(stream, Origin(name_of(path)), encoding, live=live)
            for cells in _read_text(text, _suffix(path), expected):
                yield replace(cells, progress=min(1.0, file.tell() / size) if size else None)


def _read_text(text: Text, suffix: str, expected: Collection[str]) -> Iterator[Cells]:
    opening = "" if suffix in _DELIMITED else text.first_line().lower()
    if suffix in _JSON_LINES or opening.startswith("{"):
        return read_json_lines(text)
    if suffix == ".arff" or opening.startswith(("@relation", "% ")) or opening == "%":
        return read_arff(text)
    return read_delimited(text, expected)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
