"""Writing predictions as CSV, and going on with a file of them."""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import time, timedelta, timezone
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._data.labels import Labels
from stagger_sym._files.access import Access
from stagger_sym._files.batch import as_datetimes, times_in
from stagger_sym._jobs.outputs import STANDARD_OUTPUT, flush_to_disk
from stagger_sym._logic.wording import printable

_HEADER = re.compile(rb"row,[a-z,]+\r?\n")
_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


class PredictionWriter:
    """CSV that is safe to open in a spreadsheet."""

    def __init__(self, file_from: Callable[[int], tuple[TextIO, bool]], labels: Labels, threshold: float) -> None:
        """`file_from` is given the first row to be written. It gives the file, and whether that has its header."""
        self._file_from, self._labels, self._threshold = file_from, copy.deepcopy(labels), threshold
        self._file: TextIO | None = None

    def write(self, about: pl.DataFrame, probabilities: Floats) -> None:
        self._file, has_header = (self._file, True) if self._file else self._file_from(about["row"][0])
        labels = self._labels
        for seen in about["label"].drop_nulls().unique(maintain_order=True) if "label" in about.columns else ():
            labels.is_positive(seen)
        probability = pl.Series("probability", probabilities).fill_nan(None)
        sides = pl.Series("prediction", [_negative(labels), str(labels.positive)])
        prediction = _inert(sides).gather((probability > self._threshold).cast(pl.UInt8))
        leading = [_inert(about[name]) for name in ("row", "key") if name in about.columns]
        dated = [_time(about)] if "time" in about.columns else []
        label = [_inert(about["label"])] if "label" in about.columns else []
        frame = pl.DataFrame([*leading, *dated, probability, prediction, *label])
        self._file.write(frame.write_csv(include_header=not has_header))
        self._file.flush()

    def flush_to_disk(self) -> None:
        if self._file and self._file is not sys.stdout:
            flush_to_disk(self._file)


@contextmanager
def writing_predictions(
    path: Path, labels: Labels, access: Access, *, threshold: float = 0.5, goes_on: bool = False, in_order: bool = True
) -> Iterator[PredictionWriter]:
    """A run that `goes_on` keeps the lines before that of its own first row. Unless `in_order`, rows were sorted."""
    if path == STANDARD_OUTPUT:
        yield PredictionWriter(lambda _: (sys.stdout, False), labels, threshold)
        return
    with open(path, "a", encoding="utf-8", newline="", opener=access.opener) as file:

        def file_from(row: int) -> tuple[TextIO, bool]:
            kept = _bytes_before(path, row, in_order=in_order) if goes_on and holds_predictions(path) else 0
            if path.is_file():
                file.truncate(kept)
            return file, bool(kept)

        yield PredictionWriter(file_from, labels, threshold)


def holds_predictions(path: Path | None) -> bool:
    if path is None or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_HEADER.fullmatch(file.readline(100)))


def _bytes_before(path: Path, row: int, *, in_order: bool) -> int:
    with path.open("rb") as file:
        kept = len(file.readline())
        for line in file:
            number = line.partition(b",")[0]
            if (
                not (line.endswith(b"\n") and number.isdigit())
                or int(number) == row
                or (in_order and int(number) > row)
            ):
                break
            kept += len(line)
        return kept


def _time(about: pl.DataFrame) -> pl.Series:
    """On the local clock, with its offset if it has one."""
    times = times_in(about)
    if times.scale is None or times.scale.is_number:
        return about["time"]
    local = as_datetimes(times.local).dt.strftime("%Y-%m-%d %H:%M:%S%.f").alias("time")
    if times.scale.zone is None:
        return local
    offsets, places = np.unique(times.offsets, return_inverse=True)
    suffixes = [time(tzinfo=timezone(timedelta(seconds=one))).isoformat().removeprefix("00:00:00") for one in offsets]
    return local + pl.Series(suffixes).gather(places)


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
