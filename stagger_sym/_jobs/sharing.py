"""Sharing a batch's rows out among the models of their keys, in this process."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._files.batch import Batch
from stagger_sym._jobs.record import Record
from stagger_sym._models.keyed import KeyedModels
from stagger_sym._results.source import Source


def by_key(batch: Batch) -> Iterator[tuple[str, Ints, Batch]]:
    """Each key, with the positions of its rows and those rows, in their order."""
    groups = batch.about.select("key").with_row_index().group_by("key", maintain_order=True).agg(pl.col("index"))
    order = groups["index"].explode().to_numpy().astype(np.int64)
    grouped, start = batch[order], 0
    for key, rows in zip(groups["key"], groups["index"].list.len(), strict=True):
        yield key, order[start : start + rows], grouped[start : start + rows]
        start += rows


def learn_keys(models: KeyedModels, records: dict[str, Record], batch: Batch) -> Floats:
    models._check_room(batch.about["key"].unique())
    probabilities = np.empty(len(batch))
    for key, positions, rows in by_key(batch):
        if key not in models._models:
            models._models[key] = models._fresh()
        model = models[key]
        if key not in records:
            records[key] = Record.starting(model)
            _describe(model._learner.journal.source, models._source)
        probabilities[positions] = records[key].learn(model, rows)
    return probabilities


def _describe(own: Source, shared: Source) -> None:
    own.target, own.time_column = shared.target, shared.time_column
