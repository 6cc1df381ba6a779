"""One model's part in one run: learning its batches, and keeping the score."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._files.batch import Batch
from stagger_sym._jobs.dates import Calendar
from stagger_sym._models.model import Model
from stagger_sym._results.change import Change
from stagger_sym._results.timeline import Stretch

NO_ROWS = Stretch(0, 0, 0, 0, 0)


class Step(NamedTuple):
    """Rows that have just been learned. `probabilities` are those they got before."""

    about: pl.DataFrame
    probabilities: Floats
    progress: float | None


@dataclass
class Record:
    before: Stretch  # the model's score when the run began
    changes_told: int
    true_positives: int = 0
    predicted_positives: int = 0
    calendar: Calendar = field(default_factory=Calendar)

    @classmethod
    def starting(cls, model: Model) -> Record:
        history = model.history
        return cls(history.timeline.total, len(history.changes) + history.changes_dropped)

    def learn(self, model: Model, batch: Batch) -> Floats:
        probabilities = model.test_then_train(batch.attributes, batch.about["label"])
        positive = batch.about["positive"]
        labelled = positive.is_not_null()
        predicted = (probabilities > 0.5) & labelled.to_numpy()
        self.predicted_positives += int(np.count_nonzero(predicted))
        self.true_positives += int(np.count_nonzero(predicted & positive.fill_null(False).to_numpy()))
        if "time" in batch.about.columns and labelled.any():
            self.calendar.note(model._learner.journal, model.rows, batch.about.filter(labelled))
        return probabilities

    def score(self, model: Model) -> Stretch:
        return Stretch(*(now - then for now, then in zip(model.history.timeline.total, self.before, strict=True)))

    def new_changes(self, model: Model) -> list[Change]:
        """Those found since the last call."""
        journal = model._learner.journal
        untold = journal.changes[max(0, self.changes_told - journal.changes_dropped) :]
        self.changes_told = journal.changes_dropped + len(journal.changes)
        return untold


def summed(scores: list[Stretch]) -> Stretch:
    return Stretch(*map(sum, zip(NO_ROWS, *scores, strict=True)))


def figures(score: Stretch, records: list[Record]) -> dict[str, Any]:
    true_positives, rows = sum(record.true_positives for record in records), max(score.rows, 1)
    return {
        "rows": score.rows,
        "accuracy": score.correct / rows,
        "precision": true_positives / max(sum(record.predicted_positives for record in records), 1),
        "recall": true_positives / max(score.positives, 1),
        "baselines": {"majority": score.majority_correct / rows, "no_change": score.no_change_correct / rows},
    }
