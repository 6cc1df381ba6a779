"""Feeding batches to one model, or to a model for each key, and keeping the score of the run."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.times import first_early
from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch, by_label, joined, times_in, weights_in
from stagger_sym._jobs.predictions import as_predicted
from stagger_sym._learners.stream import learn_frame
from stagger_sym._models.keyed import NO_KEY, KeyedModels, source_of
from stagger_sym._models.model import Model
from stagger_sym._results.history import Event, Journal
from stagger_sym._results.timeline import Stretch

# About how long a step takes, and so how long a signal may wait. Many keys need more rows a step to be efficient.
STEP_SECONDS = 0.5
KEYED_STEP_SECONDS = 15.0
FIRST_ROWS = 2048
KEYED_FIRST_ROWS = 100_000
MAX_GROWTH = 8
# Joined batches hold at most about this many cells.
JOINED_CELLS = 10_000_000


class RunStep(NamedTuple):
    """Rows that have just been learned, after which every model is whole. `predicted` is what they got before."""

    about: pl.DataFrame
    predicted: pl.DataFrame
    progress: float | None
    keys: Sequence[str]  # of the models that have learned
    events: Sequence[tuple[str, Event]] = ()  # with their keys; only where a run has a use for them


@dataclass
class RunCounts:
    """What a run counts for one model, beyond what the model counts itself."""

    before: Stretch  # the model's score when the run began
    next_event: int  # the number of the first that has not been handed on
    true_positives: float = 0
    predicted_positives: float = 0
    latest_time: float = math.nan  # in seconds
    first_out_of_order: int | None = None  # a row of the input

    def add_times(self, labelled: pl.DataFrame, seconds: Floats) -> None:
        known = seconds[~np.isnan(seconds)]
        if self.first_out_of_order is None and len(known):
            if (early := first_early(seconds, self.latest_time)) is not None:
                self.first_out_of_order = labelled["row"][early]
            self.latest_time = float(known[-1])

    def add_predictions(self, positive: Bools, probabilities: Floats, weights: Floats | float = 1.0) -> None:
        predicted = weights * (probabilities > 0.5)
        self.predicted_positives += float(predicted.sum())
        self.true_positives += float(predicted[positive].sum())


@dataclass
class Trainer:
    models: Model | KeyedModels
    counts: dict[str, RunCounts] = field(default_factory=dict)  # for the keys that have had rows
    between_blocks: Callable[[], None] | None = None  # called wherever the model in hand is whole

    def model(self, key: str) -> Model:
        return self.models[key] if isinstance(self.models, KeyedModels) else self.models

    def journal(self, key: str) -> Journal:
        return self.model(key)._learner.journal

    def begun(self, key: str) -> Model:
        """The model of a key that has a row in this run."""
        if key not in self.counts:
            models = self.models
            model = models._opened(key) if isinstance(models, KeyedModels) else models
            source = source_of(model)
            source.target = source_of(models).target
            source.time_column = source_of(models).time_column
            source.weight_column = source_of(models).weight_column
            source.out_of_column = source_of(models).out_of_column
            logged = model._learner.journal.events_logged
            self.counts[key] = RunCounts(model.history.timeline.total, logged, latest_time=source.latest_seconds)
        return self.model(key)

    def steps(self, batches: Iterator[Batch], *, live: bool) -> Iterator[RunStep]:
        if isinstance(self.models, KeyedModels):
            pieces = paced(batches if live else gathered(batches), KEYED_STEP_SECONDS, KEYED_FIRST_ROWS)
        else:
            pieces = paced(batches, STEP_SECONDS, FIRST_ROWS)
        return map(self.learn, pieces)

    def learn(self, batch: Batch) -> RunStep:
        models = self.models
        if not isinstance(models, KeyedModels):
            return RunStep(batch.about, self._learn_key(NO_KEY, batch), batch.progress, [NO_KEY])
        models._expect(batch.about["key"].unique())
        parts = [(positions, self._learn_key(key, rows)) for key, positions, rows in split_by_key(batch)]
        return RunStep(batch.about, in_row_order(parts), batch.progress, keys_in(batch.about))

    def score(self, keys: Iterable[str] | None = None) -> Stretch:
        """Over the rows of this run."""
        counted = self.counts.keys() & (self.counts if keys is None else keys)
        now = lifetime_score(map(self.model, counted))
        then = _summed(self.counts[key].before for key in counted)
        return Stretch(*(late - early for late, early in zip(now, then, strict=True)))

    def new_events(self, step: RunStep) -> Iterator[tuple[str, Event]]:
        """Those of this run that no earlier call gave."""
        for key in step.keys:
            journal = self.journal(key)
            own = self.counts[key]
            events = journal.events_since(own.next_event)
            own.next_event = journal.events_logged
            yield from ((key, event) for event in events)

    def _learn_key(self, key: str, batch: Batch) -> pl.DataFrame:
        model = self.begun(key)
        is_new = not model.rows
        batch, firsts = by_label(batch)
        times = times_in(batch.about, source_of(self.models).zone)
        with model._learner.lock:
            labels = batch.about["label"]
            weights = batch.about.get_column("weight", default=None)
            probabilities = learn_frame(model._learner, batch.attributes, labels, times, self.between_blocks, weights)
        has_label = batch.about["positive"].is_not_null()
        labelled = batch.about.filter(has_label)
        places = has_label.to_numpy()
        classes = model._learner.schema.labels.classes
        self.counts[key].add_times(labelled, times.seconds[places])
        if classes is None:
            self.counts[key].add_predictions(
                labelled["positive"].to_numpy(), probabilities[places], weights_in(labelled)
            )
        unaware = min(int(np.append(places, True).argmax()) + 1, len(batch)) if is_new else 0
        return as_predicted(classes, probabilities[firsts], unaware)


def lifetime_score(models: Iterable[Model]) -> Stretch:
    return _summed(model.history.timeline.total for model in models)


def in_row_order(parts: Sequence[tuple[Ints, pl.DataFrame]]) -> pl.DataFrame:
    """From frames, each with the positions of its rows."""
    positions = np.concatenate([own for own, _ in parts])
    return pl.concat([frame for _, frame in parts], how="diagonal")[np.argsort(positions)]


def keys_in(about: pl.DataFrame) -> list[str]:
    return about["key"].unique(maintain_order=True).to_list()


def split_by_key(batch: Batch) -> Iterator[tuple[str, Ints, Batch]]:
    """Each key, with the positions of its rows and those rows, in their order."""
    groups = batch.about.select("key").with_row_index().group_by("key", maintain_order=True).agg(pl.col("index"))
    order = groups["index"].explode(empty_as_null=False).to_numpy().astype(np.int64)
    grouped = batch[order]
    start = 0
    for key, rows in zip(groups["key"], groups["index"].list.len(), strict=True):
        yield key, order[start : start + rows], grouped[start : start + rows]
        start += rows


def gathered(batches: Iterator[Batch]) -> Iterator[Batch]:
    """With many keys, only a large batch gives each model enough rows to be worth a call."""
    held: list[Batch] = []
    try:
        for batch in batches:
            held.append(batch)
            if sum(part.cells for part in held) >= JOINED_CELLS:
                whole = joined(held)
                held = []
                yield whole
    except StaggerError:
        if held:
            yield joined(held)
        raise
    if held:
        yield joined(held)


def paced(batches: Iterator[Batch], seconds: float, rows: int) -> Iterator[Batch]:
    """Pieces on which the caller spends about this long each. Results never depend on their size."""
    reached = 0.0
    for batch in batches:
        start = 0
        while start < len(batch):
            piece = batch[start : start + rows]
            began = time.monotonic()
            start += len(piece)
            yield replace(piece, progress=batch.progress and reached + (batch.progress - reached) * start / len(batch))
            speed = len(piece) / max(time.monotonic() - began, 1e-6)
            rows = max(FIRST_ROWS, min(int(speed * seconds), MAX_GROWTH * rows))
        reached = batch.progress or 0.0


def _summed(scores: Iterable[Stretch]) -> Stretch:
    return Stretch(*map(sum, zip(Stretch(0, 0, 0, 0, 0), *scores, strict=True)))
