"""Using saved models on a file without learning, and writing predictions as CSV."""

from __future__ import annotations

import copy
import csv
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.names import listing, suggestion
from stagger_sym._files.selection import Selection
from stagger_sym._files.table import Request, Spelling, Table
from stagger_sym._jobs.checks import check_outputs, known_columns, known_labels, schemas_of, warn_of_absent_columns
from stagger_sym._jobs.training import split_by_key
from stagger_sym._logic.wording import printable
from stagger_sym._models.keyed import KeyedModels, load_either, source_of
from stagger_sym._models.model import Model, settled_explanation
from stagger_sym._results.explanation import Explanation

STANDARD_OUTPUT = Path("-")

_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


def one_model(models: Model | KeyedModels, key: str | None, path: Path) -> Model:
    if not isinstance(models, KeyedModels):
        if key is not None:
            raise StaggerError(f"{path} holds a single model, so --key does not apply")
        return models
    if key is None:
        raise StaggerError(f"{path} holds a model for each key; choose one with --key: {listing(models, most=8)}")
    if key not in models:
        raise StaggerError(f"{path} has no model for the key {key!r}; {suggestion(key, models, 'its keys are')}")
    return models[key]


def predict_file(model_file: Path, file: Path, output: Path, threshold: float, spelling: Spelling) -> None:
    check_outputs({"--output": output}, model_file, file)
    models = load_either(model_file)
    table, labels = _open(models, file, spelling), known_labels(schemas_of(models))
    with writing_predictions(output, labels, threshold=threshold) as writer, closing(table.batches()) as batches:
        for batch in batches:
            writer.write(batch.about, _probabilities(models, batch))


def explain_row(model_file: Path, file: Path, row: int, spelling: Spelling) -> tuple[Model, Explanation]:
    models = load_either(model_file)
    table = _open(models, file, spelling)
    with closing(table.batches(Selection([row]))) as batches:
        batch = next(batches, None)
    if batch is None:
        raise StaggerError(f"{table.name} has no row {row:,}: its rows count from 0 to {table.rows_read - 1:,}")
    model = one_model(models, batch.about["key"][0] if isinstance(models, KeyedModels) else None, model_file)
    return model, settled_explanation(model, {column.name: column[0] for column in batch.attributes})


def _open(models: Model | KeyedModels, file: Path, spelling: Spelling) -> Table:
    known = known_columns(schemas_of(models))
    by = models._by if isinstance(models, KeyedModels) else None
    request = Request(by=by, spelling=spelling, known=known, only_known=True, notation=source_of(models).notation)
    table = Table(file, request)
    if known and known.keys().isdisjoint(table.reading.columns):
        found = listing(table.reading.columns, most=8)
        raise StaggerError(f"{table.name} has none of the model's columns ({listing(known, most=8)}); it has {found}")
    warn_of_absent_columns(models, table.reading.columns, table.name)
    return table


def _probabilities(models: Model | KeyedModels, batch: Batch) -> Floats:
    if not isinstance(models, KeyedModels):
        return models.predict_proba_many(batch.attributes)
    probabilities = np.full(len(batch), np.nan)
    for key, positions, rows in split_by_key(batch):
        if key in models:
            probabilities[positions] = models[key].predict_proba_many(rows.attributes)
        else:
            warnings.warn("some keys have no model, so their rows get no prediction", StaggerWarning, stacklevel=2)
    return probabilities


class PredictionWriter:
    """CSV that is safe to open in a spreadsheet."""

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
def writing_predictions(
    path: Path, labels: Labels, *, threshold: float = 0.5, keep_rows: int = 0
) -> Iterator[PredictionWriter]:
    """A run that goes on after `keep_rows` rows of its input keeps the predictions of those."""
    if path == STANDARD_OUTPUT:
        yield PredictionWriter(sys.stdout, labels, threshold, has_header=False)
        return
    kept = _bytes_before(path, keep_rows) if keep_rows and path.is_file() else 0
    with path.open("r+" if kept else "w", encoding="utf-8", newline="") as file:
        if kept:
            file.seek(kept)
            file.truncate()
        yield PredictionWriter(file, labels, threshold, has_header=bool(kept))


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
