"""Which reader an input needs, and the readers of Parquet and workbooks.

A file is known by its name and a pipe by its first line, and a folder is read part by part.
"""

from __future__ import annotations

import functools
import io
import itertools
import os
import stat
import warnings
import zipfile
from collections.abc import Collection, Generator, Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.arff import read_arff
from stagger_sym._files.cells import (
    MAX_NESTING,
    Cells,
    Origin,
    batch_rows,
    check_width,
    in_batches,
    missing_extra,
)
from stagger_sym._files.delimited import read_delimited
from stagger_sym._files.folders import partition_of, tables_in
from stagger_sym._files.json_lines import read_json_lines
from stagger_sym._files.names import HEADER_ROWS, column_names, find_header, holds_any, match
from stagger_sym._files.packed import check_unpacked_size, on_disk, unpacked
from stagger_sym._files.text import Text, check_encoding

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

STANDARD_INPUT = Path("-")

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".tab")

_INTERVAL = ["months", "days", "nanoseconds"]


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_live(path: Path) -> bool:
    """Whether rows may be slow to come, as from a pipe or a terminal."""
    mode = (os.fstat(0) if path == STANDARD_INPUT else path.stat()).st_mode
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def parts_of(path: Path) -> list[Path]:
    return [path] if path == STANDARD_INPUT or not path.is_dir() else tables_in(path)


def read_cells(path: Path, expected: Collection[str], encoding: str | None = None) -> Generator[Cells]:
    """`expected` are names that the header is likely to hold."""
    check_encoding(encoding)
    parts = parts_of(path)
    for number, part in enumerate(parts):
        for cells in read_part(part, path, expected, encoding):
            yield replace(cells, progress=cells.progress and (number + cells.progress) / len(parts))


def read_part(part: Path, folder: Path, expected: Collection[str], encoding: str | None) -> Iterator[Cells]:
    """With the columns that its place in the folder stands for."""
    partition = partition_of(part, folder)
    for cells in _read_file(part, expected, encoding):
        absent = {name: value for name, value in partition.items() if not match(name, cells.frame.columns)}
        added = [
            pl.repeat(value, len(cells), dtype=pl.String, eager=True).alias(name) for name, value in absent.items()
        ]
        yield replace(cells, frame=cells.frame.hstack(added)) if added else cells


def _read_file(path: Path, expected: Collection[str], encoding: str | None) -> Iterator[Cells]:
    name, live = name_of(path), is_live(path)
    with (
        io.FileIO(0, closefd=False) if path == STANDARD_INPUT else io.FileIO(path) as file,
        unpacked(file, path) as (stream, suffix),
    ):
        if suffix in (*_PARQUET, *_WORKBOOKS):
            with nullcontext(path) if stream is file else on_disk(stream, path) as stored:
                origin = Origin(name, "row")
                yield from (
                    _read_parquet(stored, origin) if suffix in _PARQUET else _read_workbook(stored, origin, expected)
                )
            return
        size = 0 if live else os.fstat(file.fileno()).st_size
        for cells in _read_text(Text(stream, Origin(name), encoding, live=live), suffix, expected):
            yield replace(cells, progress=min(1.0, file.tell() / size) if size else None)


def _read_text(text: Text, suffix: str, expected: Collection[str]) -> Iterator[Cells]:
    opening = "" if suffix in _DELIMITED else text.first_line().lower()
    if suffix in _JSON_LINES or opening.startswith("{"):
        return read_json_lines(text)
    if suffix == ".arff" or opening.startswith(("@relation", "% ")) or opening == "%":
        return read_arff(text)
    return read_delimited(text, expected)


def _read_parquet(path: Path, origin: Origin) -> Iterator[Cells]:
    _set_up_polars()
    try:
        scan = _unnested(pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False), origin)
        stored = scan.collect_schema().names()
        scan = scan.rename(dict(zip(stored, column_names(stored, origin), strict=True)))
        total, step = scan.select(pl.len()).collect().item(), batch_rows(len(stored))
        for start in range(0, max(total, 1), step):
            frame = scan.slice(start, step).collect()
            places = start + 1 + np.arange(len(frame))
            yield Cells(frame, places, origin, progress=(start + len(frame)) / max(total, 1))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise StaggerError(f"{origin.name} is damaged, or is not Parquet ({str(error).splitlines()[0]})") from None


@functools.cache
def _set_up_polars() -> None:
    # Without this, no column of a file with an INTERVAL can be read.
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    if hasattr(pl.Config, "reload_env_vars"):  # older versions read the variable when they need it
        pl.Config.reload_env_vars()
    # Polars 1 would take these for the numbers that store them.
    for name in "pandas.period", "pandas.interval":
        if pl.get_extension_type(name) is None:
            pl.register_extension_type(name, pl.Extension)


def _unnested(scan: pl.LazyFrame, origin: Origin) -> pl.LazyFrame:
    for _ in range(MAX_NESTING):
        nested = {name: dtype for name, dtype in scan.collect_schema().items() if isinstance(dtype, pl.Struct)}
        if not nested:
            return scan
        intervals = [name for name, dtype in nested.items() if list(dtype.to_schema()) == _INTERVAL]
        blanks = [pl.lit(None, pl.Binary).alias(name) for name in intervals]  # to be set aside
        scan = scan.drop(pl.selectors.by_name(intervals)).with_columns(blanks)
        scan = scan.unnest(pl.selectors.by_name(nested.keys() - intervals), separator=".")
    raise StaggerError(f"{origin.name} is nested deeper than the limit of {MAX_NESTING} levels")


def _read_workbook(path: Path, origin: Origin, expected: Collection[str]) -> Iterator[Cells]:
    sheet = _chosen_sheet(path, origin, expected)
    check_width(sheet.width, origin)
    rows = _filled_rows(sheet)
    _, header = next(itertools.islice(rows, find_header(list(_opening(sheet).values()), expected), None))
    for cells in in_batches(column_names(header, origin), rows, origin):
        yield replace(cells, progress=min(1.0, cells.places[-1] / sheet.height) if len(cells) else None)


def _chosen_sheet(path: Path, origin: Origin, expected: Collection[str]) -> CalamineSheet:
    """The first visible one that holds an expected column."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra(f"reading {origin.name}", "formats") from None
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_unpacked_size(sum(member.file_size for member in archive.infolist()), origin.name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
            sheets = [sheet for sheet in map(book.get_sheet_by_name, visible) if any(_filled_rows(sheet))]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise StaggerError(f"{origin.name} is damaged, or is not a workbook ({error})") from None
    if not sheets:
        raise StaggerError(f"{origin.name} is empty")
    fitting = [sheet for sheet in sheets if holds_any(_opening(sheet).values(), expected)]
    if len(fitting) > 1:
        message = f"{origin.name} has {len(fitting)} sheets with these columns; only {fitting[0].name!r} is read"
        warnings.warn(message, StaggerWarning, stacklevel=2)
    return (fitting or sheets)[0]


def _opening(sheet: CalamineSheet) -> dict[int, list[str]]:
    return dict(itertools.islice(_filled_rows(sheet), HEADER_ROWS))


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    for place, values in enumerate(sheet.iter_rows() if sheet.height else [], 1):
        row = list(map(_as_shown, values))
        if any(map(str.strip, row)):
            yield place, row


def _as_shown(value: object) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    # A sheet stores every number as a float, the code 12 as much as the price 12.0.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
