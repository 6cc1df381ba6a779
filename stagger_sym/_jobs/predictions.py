"""Writing predictions as CSV, and going on with a file of them."""

from __future__ import annotations

import copy
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import time, timedelta, timezone
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._data.labels import Labels
from stagger_sym._files.access import Access
from stagger_sym._files.batch import as_datetimes, times_in
from stagger_sym._jobs.outputs import STANDARD_OUTPUT, flush_to_disk
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.wording import printable
from stagger_sym._results.bookmark import Written

NOTHING_WRITTEN = Written(0, None)

_HEADER = re.compile(rb"row,[a-z,]+\r?\n")
_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


class PredictionWriter:
    """CSV that is safe to open in a spreadsheet."""

    def __init__(self, file: TextIO, labels: Labels, threshold: float, written: Written = NOTHING_WRITTEN) -> None:
        self.written = written
        self._file = file
        self._labels = copy.deepcopy(labels)
        self._threshold = threshold
        self._has_begun = False

    def write(self, about: pl.DataFrame, predicted: pl.DataFrame) -> None:
        """`predicted` has the `probability`; with many classes also the `prediction`, and perhaps more."""
        if not (self._has_begun or self.written.lines) and _is_regular(self._file):
            self._file.truncate(0)  # not before, lest a slip in the command empty it
        self._has_begun = True
        if "prediction" not in predicted.columns:
            predicted = predicted.with_columns(prediction=self._sides(about, predicted["probability"]))
        predicted = predicted.with_columns(_inert(predicted["prediction"]))
        leading = [_inert(about[name]) for name in ("row", "id", "key") if name in about.columns]
        dated = [_time(about)] if "time" in about.columns else []
        label = [_inert(about["label"])] if "label" in about.columns and "hits" not in about.columns else []
        frame = pl.DataFrame([*leading, *dated, *predicted, *label])
        text = frame.write_csv(include_header=not self.written.lines)
        self._file.write(text)
        self._file.flush()
        checksum = self.written.checksum if self.written.lines else _checksum(text.split("\n", 2)[1].encode())
        self.written = Written(self.written.lines + len(frame), checksum)

    def _sides(self, about: pl.DataFrame, probabilities: pl.Series) -> pl.Series:
        labels = self._labels
        for seen in about["label"].drop_nulls().unique(maintain_order=True) if "label" in about.columns else ():
            labels.is_positive(seen)
        sides = pl.Series([_negative(labels), str(labels.positive)])
        return sides.gather((probabilities > self._threshold).cast(pl.UInt8))

    def flush_to_disk(self) -> None:
        if self._file is not sys.stdout:
            flush_to_disk(self._file)


@contextmanager
def writing_predictions(
    path: Path, labels: Labels, access: Access, *, threshold: float = 0.5, earlier: Written = NOTHING_WRITTEN
) -> Iterator[PredictionWriter]:
    """If it is the file that was written `earlier`, those lines are kept. Later ones are a killed run's."""
    if path == STANDARD_OUTPUT:
        yield PredictionWriter(sys.stdout, labels, threshold)
        return
    with open(path, "a", encoding="utf-8", newline="", opener=access.opener) as file:
        written, size = _still_there(path, earlier) if path.is_file() else (NOTHING_WRITTEN, 0)
        if written.lines:
            file.truncate(size)
        yield PredictionWriter(file, labels, threshold, written)


def as_predicted(classes: Sequence[Value] | None, probabilities: Floats, unaware: int = 0) -> pl.DataFrame:
    """For each row P(positive); or with `classes`, the likeliest and its probability.

    The first `unaware` rows came before any class had.
    """
    if classes is None:
        return pl.DataFrame({"probability": probabilities}, nan_to_null=True)
    rows = [dict(zip(classes, row, strict=True)) for row in probabilities[unaware:].tolist()]
    return likeliest([{}] * unaware + rows)


def likeliest(rows: Sequence[Mapping[Value, float]]) -> pl.DataFrame:
    labels = [max(row, key=row.__getitem__, default=None) for row in rows]
    columns = {
        "probability": [None if label is None else row[label] for row, label in zip(rows, labels, strict=True)],
        "prediction": [None if label is None else str(label) for label in labels],
    }
    return pl.DataFrame(columns, {"probability": pl.Float64, "prediction": pl.String})


def _still_there(path: Path, earlier: Written) -> tuple[Written, int]:
    """Also how many bytes those lines take, with the header."""
    with path.open("rb") as file:
        header = file.readline(100)
        if not earlier.lines or not _HEADER.fullmatch(header):
            return NOTHING_WRITTEN, 0
        checksum = _checksum(file.readline())
        if earlier.checksum not in (None, checksum):
            return NOTHING_WRITTEN, 0
        size = file.seek(len(header))
        lines = 0
        for line in islice(file, earlier.lines):
            if line.endswith(b"\n"):
                size += len(line)
                lines += 1
        return Written(lines, checksum), size


def _checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())


def _is_regular(file: TextIO) -> bool:
    return file is not sys.stdout and stat.S_ISREG(os.fstat(file.fileno()).st_mode)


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
