"""Predictions as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import copy
import csv
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._data.labels import Labels
from stagger_sym._logic.wording import printable

STANDARD_OUTPUT = Path("-")

_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


class Predictions:
    def __init__(self, file: TextIO, labels: Labels, threshold: float, *, has_header: bool) -> None:
        self._labels = copy.deepcopy(labels)
        self._file, self._threshold, self._has_header = file, threshold, has_header

    def write(self, about: pl.DataFrame, probabilities: Floats) -> None:
        labels = self._labels
        for seen in about["label"].drop_nulls().unique(maintain_order=True) if "label" in about.columns else ():
            labels.is_positive(seen)
        probability = pl.Series("probability", probabilities).fill_nan(None)
        sides = pl.Series("prediction", [_negative(labels), str(labels.positive)])
        prediction = _inert(sides).gather((probability > self._threshold).cast(pl.UInt8))
        leading = [_inert(about[name]) for name in ("row", "key", "time") if name in about.columns]
        label = [_inert(about["label"])] if "label" in about.columns else []
        frame = pl.DataFrame([*leading, probability, prediction, *label])
        self._file.write(frame.write_csv(include_header=not self._has_header, datetime_format="%Y-%m-%d %H:%M:%S%.f"))
        self._file.flush()
        self._has_header = True


@contextmanager
def writing(path: Path, labels: Labels, *, threshold: float = 0.5, keep_rows: int = 0) -> Iterator[Predictions]:
    """A run that goes on after `keep_rows` rows of its input keeps the predictions of those."""
    if path == STANDARD_OUTPUT:
        yield Predictions(sys.stdout, labels, threshold, has_header=False)
        return
    kept = _bytes_before(path, keep_rows) if keep_rows and path.is_file() else 0
    with path.open("r+" if kept else "w", encoding="utf-8", newline="") as file:
        if kept:
            file.seek(kept)
            file.truncate()
        yield Predictions(file, labels, threshold, has_header=bool(kept))


def _bytes_before(path: Path, row: int) -> int:
    with path.open("rb") as file:
        header = file.readline()
        if not header.startswith(b"row,"):
            return 0
        kept = len(header)
        for cells in csv.reader(line.decode(errors="replace") for line in file if line.endswith(b"\n")):
            if not (cells and cells[0].isdecimal() and int(cells[0]) < row):
                break
            kept = file.tell()
        return kept


def _negative(labels: Labels) -> str:
    is_unnamed = labels.negatives_lumped or labels.negative_seen is None
    return f"not {labels.positive}" if is_unnamed else str(labels.negative)


def _inert(cells: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run gets an apostrophe before it, and control characters are spelled out."""
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return cells
    text = cells.cast(pl.String)
    distinct = text.drop_nulls().unique()
    text = text.replace(distinct, pl.Series([printable(value) for value in distinct], dtype=pl.String))
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(is_formula.fill_null(False), text).alias(cells.name)
