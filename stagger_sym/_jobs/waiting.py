"""A run whose rows wait for their labels: batches go through the buffer, row by row."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
import polars as pl

from stagger_sym._data.frames import as_float64
from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch, times_in
from stagger_sym._files.columns import tidy_label
from stagger_sym._files.formats import access_to
from stagger_sym._files.names import listing
from stagger_sym._files.table import Table
from stagger_sym._jobs.label_file import LabelFile, SplitCondition, cells_in, open_labels
from stagger_sym._jobs.options import Options
from stagger_sym._jobs.place import Place
from stagger_sym._jobs.predictions import as_predicted, likeliest
from stagger_sym._jobs.training import FIRST_ROWS, STEP_SECONDS, RunStep, Trainer, paced
from stagger_sym._logic.atoms import Value
from stagger_sym._models.keyed import NO_KEY, known_labels, source_of
from stagger_sym._models.late_labels import Arrival, LateLabels, hashed_id
from stagger_sym._models.model import Model
from stagger_sym._results.waiting import WHOLE_LABEL, LabelCells, LateCounts, News, WaitingRow

# The labels that --label has given are kept for up to this many sets of cells.
KEPT_LABELS = 10_000


class WaitingTrainer(LateLabels):
    def __init__(self, trainer: Trainer, table: Table, place: Place, options: Options) -> None:
        self._trainer = trainer
        self._table = table
        self._place = place
        self._condition: SplitCondition | None = None
        self._labels: dict[tuple[tuple[str, Value], ...], str | None] = {}
        self._learned: dict[str, list[tuple[bool, float]]] = {}  # by key, since the last step
        super().__init__(trainer.models)
        self._counts_before = self.counts
        source = source_of(self.model)
        state = self._state
        labels = open_labels(options, source, known_labels(self.model))
        self._file = None
        if labels:
            labels.reading.times.zone = table.reading.times.zone
            self.model._access &= access_to(labels.path)
            self._file = LabelFile(labels, state, options)
            state.labels = labels.reading.target.labels
        if state.has_label_file and source.target_is_condition and source.target:
            self._condition = SplitCondition(source.target, table.reading.carried, labels, options.spelling)
            self._condition.labels(list(self._file.cells()) if self._file else [])
            state.labels.code_of("true")
            state.labels.code_of("false")
        if options.unlabelled is not None:
            state.unlabelled = tidy_label(options.unlabelled)
        self._check_unlabelled()

    @property
    def counts_of_run(self) -> LateCounts:
        return LateCounts(*np.subtract(astuple(self.counts), astuple(self._counts_before)).tolist())

    def steps(self, batches: Iterator[Batch]) -> Iterator[RunStep]:
        """The labels of the rows that wait are heard first, and those for which no row came are heard last."""
        if self._file:
            self._hear_of([id for id in self._file.ids if id in self._by_id])
        for batch in paced(batches, STEP_SECONDS, FIRST_ROWS):
            probabilities: list[Any] = []
            try:
                probabilities.extend(self._added(batch))
            except StaggerError:
                # The rows before the one that was refused are in the model now.
                yield self._step(batch, probabilities)
                raise
            yield self._step(batch, probabilities)
        if self._file:
            self._hear_of(self._file.ids)

    def note_place(self) -> None:
        """Before a save."""
        if self._file:
            self._state.bookmark = self._file.bookmark()

    def _added(self, batch: Batch) -> Iterator[Any]:
        about = batch.about
        times = times_in(about, source_of(self.model).zone)
        self._take_scale(times.scale)
        ids = list(map(hashed_id, about["id"])) if "id" in about.columns else [None] * len(about)
        keys = about["key"].to_list() if "key" in about.columns else [NO_KEY] * len(about)
        all_cells = cells_in(about)
        if self._condition:
            self._condition.labels(all_cells)  # a bad cell is refused now, and not when its row is due
        elif not self._state.has_label_file:
            self._state.labels = self._table.reading.target.labels
        are_new = self._place.are_new(about["row"].to_numpy())
        rows = zip(ids, keys, _as_dicts(batch.attributes), times.pairs(), all_cells, are_new, strict=True)
        for id, key, x, (seconds, offset), cells, is_new in rows:
            if self._state.has_label_file:
                known = cells if self._condition else {}
                yield self._add(Arrival(id, key, x, seconds, offset, known, self._file.take(id) if self._file else ()))
            elif is_new or id is None:
                yield self._add(Arrival(id, key, x, seconds, offset, {}, [News(cells)] if cells else ()))
            else:
                self._hear(id, News(cells))
                yield math.nan if self._state.labels.classes is None else {}

    def _step(self, batch: Batch, probabilities: list[Any]) -> RunStep:
        about = batch.about[: len(probabilities)]
        if self._state.has_label_file:
            about = about.with_columns(done=True)
        learned = self._learned
        self._learned = {}
        for key, rows in learned.items():
            positive, predicted = map(np.array, zip(*rows, strict=True))
            self._trainer.counts[key].add_predictions(positive, predicted)
        has_classes = self._state.labels.classes is not None
        frame = likeliest(probabilities) if has_classes else as_predicted(None, np.array(probabilities))
        return RunStep(about, frame, batch.progress, list(learned))

    def _hear_of(self, ids: list[int]) -> None:
        assert self._file is not None
        for id in ids:
            for news in self._file.take(id):
                self._hear(id, news)

    def _model_of(self, key: str) -> Model:
        return self._trainer.begun(key)

    def _learn(self, row: WaitingRow, label: Value) -> None:
        super()._learn(row, label)
        is_positive = self._model_of(row.key)._learner.schema.labels.is_positive(label)
        self._learned.setdefault(row.key, []).append((is_positive, row.probability))

    def _label_of(self, row: WaitingRow) -> Value | None:
        if self._condition is None or WHOLE_LABEL in (row.heard or ()):
            return super()._label_of(row)
        if row.heard is None and self._state.unlabelled is None:
            return None
        own = tuple(self._cells_of(row).items())
        if own not in self._labels:
            # Working out one label takes as long as a thousand, so all that wait are done at once.
            distinct = list(dict.fromkeys(tuple(self._cells_of(other).items()) for other in self._state.rows))
            kept = self._labels if len(self._labels) < KEPT_LABELS else {}
            self._labels = kept | dict(zip(distinct, self._condition.labels(list(map(dict, distinct))), strict=True))
        return self._labels[own]

    def _cells_of(self, row: WaitingRow) -> LabelCells:
        assert self._condition is not None
        unlabelled = self._state.unlabelled
        unheard = {} if unlabelled is None else dict.fromkeys(self._condition.apart, unlabelled)
        return row.known | (row.heard or unheard)

    def _check_unlabelled(self) -> None:
        """With --label, it is the value of the column that the file of labels brings."""
        source = source_of(self.model)
        if not (self._state.has_label_file and source.target_is_condition):
            super()._check_unlabelled()
        elif self._condition and self._state.unlabelled is not None:
            apart = self._condition.apart
            if len(apart) != 1:
                raise StaggerError(f"--unlabelled gives one value, but --label needs {listing(apart)} of the labels")
            self._condition.labels([{apart[0]: self._state.unlabelled}])


def _as_dicts(attributes: pl.DataFrame) -> Iterator[dict[str, Value]]:
    columns = {
        cells.name: (as_float64(cells) if cells.dtype == pl.Float32 else cells).to_list() for cells in attributes
    }
    for row in range(len(attributes)):
        yield {name: cells[row] for name, cells in columns.items()}
