"""Using saved models on a file without learning."""

from __future__ import annotations

import warnings
from contextlib import closing
from pathlib import Path

import numpy as np

from stagger_sym._data.arrays import Floats
from stagger_sym._data.frames import as_float64
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.formats import access_to
from stagger_sym._files.names import listing, suggestion
from stagger_sym._files.selection import Selection
from stagger_sym._files.table import Request, Spelling, Table
from stagger_sym._jobs.checks import known_columns, warn_of_absent_columns
from stagger_sym._jobs.outputs import check_outputs
from stagger_sym._jobs.predictions import writing_predictions
from stagger_sym._jobs.training import split_by_key
from stagger_sym._jobs.zone import settle_zone
from stagger_sym._learners.stream import predict_frame
from stagger_sym._models.keyed import KeyedModels, known_labels, load_either, source_of
from stagger_sym._models.model import Model, settled_explanation
from stagger_sym._results.explanation import Explanation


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
    table, labels = _open(models, file, spelling), known_labels(models)
    writing = writing_predictions(output, labels, models._access & access_to(file), threshold=threshold)
    with writing as writer, closing(table.batches()) as batches:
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
    columns = (as_float64(column) if column.dtype.is_float() else column for column in batch.attributes)
    cells = dict.fromkeys(model._learner.schema.index) | {column.name: column[0] for column in columns}
    return model, settled_explanation(model, cells)


def _open(models: Model | KeyedModels, file: Path, spelling: Spelling) -> Table:
    known = known_columns(models)
    by = models._by if isinstance(models, KeyedModels) else None
    source = source_of(models)
    request = Request(
        time=source.time_column if source.calendar else None,
        by=by,
        calendar=source.calendar,
        spelling=spelling,
        known=known,
        only_known=True,
        notation=source.notation,
    )
    table = Table(file, request)
    settle_zone(models, table.reading.times, None)
    if known and known.keys().isdisjoint(table.reading.columns):
        found = listing(table.reading.columns, most=8)
        raise StaggerError(f"{table.name} has none of the model's columns ({listing(known, most=8)}); it has {found}")
    warn_of_absent_columns(models, table.reading.columns, table.name)
    return table


def _probabilities(models: Model | KeyedModels, batch: Batch) -> Floats:
    if not isinstance(models, KeyedModels):
        return predict_frame(models._learner, batch.attributes)
    probabilities = np.full(len(batch), np.nan)
    for key, positions, rows in split_by_key(batch):
        if key in models:
            probabilities[positions] = predict_frame(models[key]._learner, rows.attributes)
        else:
            warnings.warn("some keys have no model, so their rows get no prediction", StaggerWarning, stacklevel=2)
    return probabilities
