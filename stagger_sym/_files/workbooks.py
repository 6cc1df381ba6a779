"""Spreadsheets, read as their cells are shown."""

from __future__ import annotations

import itertools
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import IO, TYPE_CHECKING

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.cells import Cells, EmptyFile, Origin, check_width, in_batches, missing_extra
from stagger_sym._files.names import HEADER_ROWS, column_names, find_header, holds_any
from stagger_sym._files.packed import check_unpacked_size

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_Row = tuple[int, list[str]]  # with its number, from 1


def read_workbook(file: IO[bytes], origin: Origin, expected: Collection[str]) -> Iterator[Cells]:
    sheet = _chosen_sheet(file, origin, expected)
    check_width(sheet.width, origin)
    rows = _filled_rows(sheet)
    place, header = next(itertools.islice(rows, find_header(list(_opening(sheet).values()), expected), None))
    for cells in in_batches(column_names(header, origin), _unmerged(rows, sheet, place), origin):
        yield replace(cells, progress=min(1.0, cells.places[-1] / sheet.height) if len(cells) else None)


def _chosen_sheet(file: IO[bytes], origin: Origin, expected: Collection[str]) -> CalamineSheet:
    """The first visible one that holds an expected column."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise missing_extra(f"reading {origin.name}", "formats") from None

    def sheet_named(name: str) -> CalamineSheet:
        try:
            return book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            message = f"merged cells cannot be read from {origin.name}; if it has any, save it as xlsx"
            warnings.warn(message, StaggerWarning, stacklevel=2)
            return book.get_sheet_by_name(name, load_merged_cells=False)

    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                check_unpacked_size(sum(member.file_size for member in archive.infolist()), origin.name)
        file.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(file)
        visible = [about.name for about in book.sheets_metadata if about.visible == calamine.SheetVisibleEnum.Visible]
        sheets = [sheet for sheet in map(sheet_named, visible) if any(_filled_rows(sheet))]
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise StaggerError(f"{origin.name} is damaged, or is not a workbook ({error})") from None
    if not sheets:
        raise EmptyFile(f"{origin.name} is empty")
    fitting = [sheet for sheet in sheets if holds_any(_opening(sheet).values(), expected)]
    if len(fitting) > 1:
        message = f"{origin.name} has {len(fitting)} sheets with these columns; only {fitting[0].name!r} is read"
        warnings.warn(message, StaggerWarning, stacklevel=2)
    return (fitting or sheets)[0]


def _opening(sheet: CalamineSheet) -> dict[int, list[str]]:
    return dict(itertools.islice(_filled_rows(sheet), HEADER_ROWS))


def _filled_rows(sheet: CalamineSheet) -> Iterator[_Row]:
    for place, values in enumerate(sheet.iter_rows() if sheet.height else [], 1):
        row = list(map(_as_shown, values))
        if any(map(str.strip, row)):
            yield place, row


def _unmerged(rows: Iterator[_Row], sheet: CalamineSheet, header_place: int) -> Iterator[_Row]:
    """A merged cell under the header gives its value to every cell that it covers. A sheet stores it in the first."""
    first_column = sheet.start[1] if sheet.start else 0
    waiting = sorted(
        (merged for merged in sheet.merged_cell_ranges or [] if merged[0][0] >= header_place), reverse=True
    )
    carried: dict[int, tuple[int, str]] = {}  # by column: the last row that a merged cell covers, and its value
    for place, row in rows:
        while waiting and waiting[-1][0][0] < place:
            (top, left), (bottom, right) = waiting.pop()
            if top == place - 1 and 0 <= left - first_column < len(row):
                columns = range(left - first_column, min(right - first_column + 1, len(row)))
                carried |= dict.fromkeys(columns, (bottom + 1, row[columns.start]))
        carried = {column: (last, value) for column, (last, value) in carried.items() if last >= place}
        for column, (_, value) in carried.items():
            row[column] = value
        yield place, row


def _as_shown(value: object) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    # A sheet stores every number as a float, the code 12 as much as the price 12.0.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
