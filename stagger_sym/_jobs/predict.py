"""Using saved models on a file without learning."""

from __future__ import annotations

import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from stagger_sym._data.frames import as_float64
from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.formats import access_to
from stagger_sym._files.names import listing, suggestion
from stagger_sym._files.selection import Selection
from stagger_sym._files.table import Request, Spelling, Table
from stagger_sym._jobs.checks import known_columns, warn_of_absent_columns
from stagger_sym._jobs.outputs import check_outputs
from stagger_sym._jobs.predictions import as_predicted, writing_predictions
from stagger_sym._jobs.training import in_row_order, split_by_key
from stagger_sym._jobs.zone import settle_zone
from stagger_sym._learners.stream import predict_frame
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.wording import printable
from stagger_sym._models.keyed import KeyedModels, known_labels, load_either, source_of
from stagger_sym._models.model import Model, record_of
from stagger_sym._models.multiclass import MulticlassStagger
from stagger_sym._models.one_label import OneLabel
from stagger_sym._results.classes import ClassExplanation
from stagger_sym._results.explanation import Explanation
from stagger_sym._views.classes import class_texts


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
    table = _open(models, file, spelling)
    labels = known_labels(models)
    writing = writing_predictions(output, labels, models._access & access_to(file), threshold=threshold)
    with writing as writer, closing(table.batches()) as batches:
        for batch in batches:
            writer.write(batch.about, _predicted(models, batch, labels.classes))


def explain_row(
    model_file: Path, file: Path, row: int, spelling: Spelling
) -> tuple[Model, Explanation | ClassExplanation]:
    models = load_either(model_file)
    table = _open(models, file, spelling)
    with closing(table.batches(Selection([row]))) as batches:
        batch = next(batches, None)
    if batch is None:
        raise StaggerError(f"{table.name} has no row {row:,}: its rows count from 0 to {table.rows_read - 1:,}")
    model = one_model(models, batch.about["key"][0] if isinstance(models, KeyedModels) else None, model_file)
    columns = (as_float64(column) if column.dtype.is_float() else column for column in batch.attributes)
    cells = dict.fromkeys(model._learner.schema.index) | {column.name: column[0] for column in columns}
    return model, model._settled_explanation(cells)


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


def _predicted(models: Model | KeyedModels, batch: Batch, classes: list[Value] | None) -> pl.DataFrame:
    if not isinstance(models, KeyedModels):
        return _of_model(models, batch, classes)
    parts = []
    for key, positions, rows in split_by_key(batch):
        if key not in models:
            warnings.warn("some keys have no model, so their rows get no prediction", StaggerWarning, stacklevel=2)
        parts.append((positions, _of_model(models.get(key), rows, classes)))
    return in_row_order(parts)


def _of_model(model: Model | None, batch: Batch, classes: list[Value] | None) -> pl.DataFrame:
    """With `classes`, each has a column too. One that this model has not met has no chance."""
    if classes is None:
        return as_predicted(
            None, predict_frame(model._learner, batch.attributes) if model else np.full(len(batch), np.nan)
        )
    chances = np.full((len(batch), len(classes)), 0.0 if model else np.nan)
    if model:
        everyone = Labels(classes=classes)
        codes = [everyone.code_of(label) for label in model._learner.schema.labels.seen]
        chances[:, codes] = predict_frame(model._learner, batch.attributes)
    names = [f"probability of {printable(str(label))}" for label in classes]
    each = pl.DataFrame(dict(zip(names, chances.T, strict=True)), nan_to_null=True)
    return as_predicted(classes, chances, unaware=0 if model else len(batch)).hstack(each)


def one_class(model: Model, label: str | None) -> OneLabel:
    """The model itself, unless it has many classes. By default, the commonest of those."""
    if not isinstance(model, MulticlassStagger):
        if label is not None:
            raise StaggerError("this model has two classes and one rule, so --class does not apply")
        return model
    if label is None:
        if not model.rows:
            raise StaggerError("the model has learned no rows yet, so it has no class")
        label = str(class_texts(record_of(model))[0].record.schema.labels.positive)
        warnings.warn(
            f"this is of {label!r}, the commonest class; choose another with --class", StaggerWarning, stacklevel=2
        )
    return model[label]
