"""Spreadsheets: the first visible sheet that holds an expected column."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.cells import Cells, Origin, check_width, in_batches, missing_extra
from stagger_sym._files.names import HEADER_ROWS, column_names, header_position, holds_any

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def read_workbook(path: Path, expected: Collection[str]) -> Iterator[Cells]:
    origin = Origin(str(path), "row")
    sheet = _chosen_sheet(path, expected)
    check_width(sheet.width, origin)
    rows = _filled_rows(sheet)
    opening = list(itertools.islice(rows, HEADER_ROWS))
    position = header_position([row for _, row in opening], expected)
    names = column_names(opening[position][1], origin)
    for cells in in_batches(names, itertools.chain(opening[position + 1 :], rows), origin):
        yield replace(cells, progress=min(1.0, cells.places[-1] / sheet.height) if len(cells) else None)


def _chosen_sheet(path: Path, expected: Collection[str]) -> CalamineSheet:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra(f"reading {path}", "formats") from None
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
            sheets = [sheet for sheet in map(book.get_sheet_by_name, visible) if any(_filled_rows(sheet))]
    except CalamineError as error:
        raise StaggerError(f"{path} is damaged, or is not a workbook ({error})") from None
    if not sheets:
        raise StaggerError(f"{path} is empty")
    fitting = [sheet for sheet in sheets if _holds_expected(sheet, expected)]
    if len(fitting) > 1:
        message = f"{path} has {len(fitting)} sheets with these columns; only {fitting[0].name!r} is read"
        warnings.warn(message, StaggerWarning, stacklevel=2)
    return (fitting or sheets)[0]


def _holds_expected(sheet: CalamineSheet, expected: Collection[str]) -> bool:
    return any(holds_any(row, expected) for _, row in itertools.islice(_filled_rows(sheet), HEADER_ROWS))


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    for place, values in enumerate(sheet.iter_rows() if sheet.height else [], 1):
        # A sheet stores every number as a float, the code 12 as much as the price 12.0.
        row = [str(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in values]
        if any(map(str.strip, row)):
            yield place, row
