"""Which reader an input needs, and the readers of all formats but CSV.

A file is known by its name and a pipe by its first line, and a folder is read part by part.
"""

from __future__ import annotations

import io
import itertools
import json
import os
import re
import stat
import warnings
from collections.abc import Collection, Generator, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.cells import (
    BATCH_CELLS,
    Cells,
    Origin,
    Row,
    cells_of_rows,
    check_width,
    in_batches,
    missing_extra,
)
from stagger_sym._files.delimited import read_delimited
from stagger_sym._files.names import HEADER_ROWS, column_names, find_header, folded, holds_any, tidy
from stagger_sym._files.packed import TABLES, is_hidden, on_disk, suffix_of, unpacked
from stagger_sym._files.text import Text, check_encoding, split_lines

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

STANDARD_INPUT = Path("-")

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".tab")

MAX_NESTING = 32

_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
_Flat = dict[str, str | None]  # a JSON object's values as text, by their paths

# liac-arff refuses date attributes, so it is told that they are strings.
_DATE_ATTRIBUTE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")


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
    tables = [part for part in path.rglob("*") if part.is_file() and suffix_of(part) in TABLES]
    shown = [part for part in tables if not is_hidden(part.relative_to(path))]
    if not shown:
        raise StaggerError(f"the folder {path} holds no tables ({', '.join(TABLES)})")
    return sorted(shown, key=lambda part: (re.sub(r"\d+", lambda number: number[0].zfill(30), str(part)), part))


def read_cells(path: Path, expected: Collection[str], encoding: str | None = None) -> Generator[Cells]:
    """`expected` are names that the header is likely to hold."""
    check_encoding(encoding)
    parts = parts_of(path)
    for number, part in enumerate(parts):
        for cells in _read_part(part, expected, encoding):
            yield replace(cells, progress=cells.progress and (number + cells.progress) / len(parts))


def _read_part(path: Path, expected: Collection[str], encoding: str | None) -> Iterator[Cells]:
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
        return _read_json_lines(text)
    if suffix == ".arff" or opening.startswith(("@relation", "% ")) or opening == "%":
        return _read_arff(text)
    return read_delimited(text, expected)


def _read_json_lines(text: Text) -> Iterator[Cells]:
    """One object a line. Keys may come and go, and a nested key is named by its path."""
    parser, place = _JsonParser(text), 0
    for block in iter(text.block, ""):
        records: dict[int, _Flat | StaggerError] = {}
        for line in split_lines(block):
            place += 1
            try:
                if line.strip() not in ("", "{}"):
                    records[place] = parser.record(line)
            except ValueError as error:
                records[place] = text.origin.error(place, str(error))
                if not parser.names:  # not one object so far, so this is some other format
                    raise text.origin.error(place, str(error)) from None
            check_width(len(parser.names), text.origin)
            if len(records) * len(parser.names) >= BATCH_CELLS:
                yield parser.cells(records)
                records = {}
        yield parser.cells(records)


class _JsonParser:
    def __init__(self, text: Text) -> None:
        self.origin = text.origin
        self.names: dict[str, str] = {}  # the column of each key as it was spelled
        self._first_spellings: dict[str, str] = {}

    def record(self, line: str) -> _Flat:
        flat: _Flat = {}
        _flatten_json(_json_object(line), "", flat, 1)
        if not flat.keys() <= self.names.keys():
            self._take_in(flat)
        record = {self.names[key]: value for key, value in flat.items()}
        if len(record) < len(flat):
            raise StaggerError("two of its keys differ only in spelling, and earlier lines took them for one")
        return record

    def cells(self, records: dict[int, _Flat | StaggerError]) -> Cells:
        names = list(dict.fromkeys(self.names.values()))
        rows = {
            place: record if isinstance(record, StaggerError) else [*map(record.get, names)]
            for place, record in records.items()
        }
        return cells_of_rows(names, rows, self.origin)

    def _take_in(self, flat: _Flat) -> None:
        """A key in another letter case is the same column, unless one object holds both."""
        taken = {self.names[key] for key in flat if key in self.names}
        for key in flat:
            if key not in self.names:
                name = self._first_spellings.setdefault(folded(key), tidy(key))
                self.names[key] = key if name in taken else name
                taken.add(self.names[key])


def _json_object(line: str) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(line)
    except RecursionError:
        raise StaggerError(_TOO_DEEP) from None
    except msgspec.MsgspecError as error:
        value = _json_as_python_writes(line, error)
    if not isinstance(value, dict):
        raise StaggerError("expected one JSON object a line, as in JSON Lines")
    return value


def _json_as_python_writes(line: str, error: Exception) -> Any:
    """Python's own encoder writes NaN and Infinity, which are not JSON."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise StaggerError(f"expected one JSON object a line, as in JSON Lines ({error})") from None


def _flatten_json(value: dict[str, Any], path: str, flat: _Flat, depth: int) -> None:
    if depth > MAX_NESTING:
        raise StaggerError(_TOO_DEEP)
    for key, item in value.items():
        if isinstance(item, dict):
            _flatten_json(item, f"{path}{key}.", flat, depth + 1)
        elif path + key in flat:
            raise StaggerError(f"two of its keys are both named {path + key!r}")
        elif item is None or isinstance(item, str):
            flat[path + key] = item
        elif isinstance(item, list):
            flat[path + key] = _list_as_text(item, depth + 1)
        else:
            flat[path + key] = None if item != item else str(item).lower()


def _list_as_text(items: list[Any], depth: int) -> str:
    level: list[Any] = items
    for _ in range(depth, MAX_NESTING + 1):
        nested = [part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list)]
        if not nested:
            return json.dumps(items, ensure_ascii=False)
        level = [part for parts in nested for part in parts]
    raise StaggerError(_TOO_DEEP)


def _read_arff(text: Text) -> Iterator[Cells]:
    """Weka's format, whose header declares which attributes are nominal."""
    try:
        import arff
    except ImportError:
        raise missing_extra(f"reading {text.origin.name}", "formats") from None
    place = 0

    def lines() -> Iterator[str]:
        nonlocal place
        for line in text.lines():
            place += 1
            yield _DATE_ATTRIBUTE.sub(r"\1string", line.strip()).replace("\t", " ") if "@" in line else line.strip()

    def refusal(error: Any) -> Exception:
        error.line = place
        return text.origin.error(place, f"this is not valid ARFF ({str(error)[:200]})")

    def rows(data: Iterator[list[Any]]) -> Iterator[tuple[int, Row]]:
        try:
            for values in data:
                yield place, [None if value is None else str(value) for value in values]
        except (arff.ArffException, OverflowError) as error:
            raise refusal(error) from None

    try:
        document = arff.load(lines(), return_type=arff.DENSE_GEN)
    except arff.ArffException as error:
        raise refusal(error) from None
    names = column_names([name for name, _ in document["attributes"]], text.origin)
    declared = {
        name: pl.Categorical if isinstance(kind, list) else pl.String if kind == "STRING" else pl.Float64
        for name, (_, kind) in zip(names, document["attributes"], strict=True)
    }
    for cells in in_batches(names, rows(document["data"]), text.origin):
        yield replace(cells, frame=pl.DataFrame([column.cast(declared[column.name]) for column in cells.frame]))


def _read_parquet(path: Path, origin: Origin) -> Iterator[Cells]:
    try:
        scan = _unnested(pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False), origin)
        stored = scan.collect_schema().names()
        scan = scan.rename(dict(zip(stored, column_names(stored, origin), strict=True)))
        total, step = scan.select(pl.len()).collect().item(), BATCH_CELLS // max(len(stored), 1)
        for start in range(0, max(total, 1), step):
            frame = scan.slice(start, step).collect()
            places = start + 1 + np.arange(len(frame))
            yield Cells(frame, places, origin, progress=(start + len(frame)) / max(total, 1))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise StaggerError(f"{origin.name} is damaged, or is not Parquet ({str(error).splitlines()[0]})") from None


def _unnested(scan: pl.LazyFrame, origin: Origin) -> pl.LazyFrame:
    for _ in range(MAX_NESTING):
        nested = [name for name, dtype in scan.collect_schema().items() if isinstance(dtype, pl.Struct)]
        if not nested:
            return scan
        scan = scan.unnest(pl.selectors.by_name(nested), separator=".")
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
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
            sheets = [sheet for sheet in map(book.get_sheet_by_name, visible) if any(_filled_rows(sheet))]
    except CalamineError as error:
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
        # A sheet stores every number as a float, the code 12 as much as the price 12.0.
        row = [str(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in values]
        if any(map(str.strip, row)):
            yield place, row
