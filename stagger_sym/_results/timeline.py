"""Test-then-train accuracy along the stream, beside the two baselines."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stagger_sym._data.arrays import Bools, Floats, Ints

# Past this many stretches, neighbours are merged in pairs.
MAX_STRETCHES = 512


@dataclass
class Baselines:
    """Predicting the more frequent label so far, and predicting the last label. Both start at negative."""

    rows: int = 0
    positives: int | float = 0
    last_was_positive: bool = False
    added_weight: int | float = 0  # what the rows stand for, less their number
    of_classes: list[float] = field(default_factory=list)  # where there are many: the rows of each
    last_class: int = 0

    def test_then_train(self, positive: Bools, weights: NDArray[Any]) -> tuple[Bools, Bools]:
        """The majority and the no-change prediction for each row."""
        hits = weights * positive
        positives_before = self.positives + np.cumsum(hits) - hits
        majority = 2 * positives_before > self.rows + self.added_weight + np.cumsum(weights) - weights
        labels = np.concatenate([[self.last_was_positive], positive])
        self.rows += len(positive)
        self.added_weight += weights.sum().item() - len(positive)
        self.positives += hits.sum().item()
        self.last_was_positive = bool(labels[-1])
        return majority, labels[:-1]

    def test_then_train_classes(self, codes: Ints, weights: NDArray[Any]) -> tuple[Ints, Ints]:
        """The same, by codes."""
        own = np.zeros((len(codes) + 1, max(len(self.of_classes), codes.max() + 1)))
        own[0, : len(self.of_classes)] = self.of_classes
        own[np.arange(1, len(own)), codes] = weights
        totals = own.cumsum(axis=0)
        last = np.append(self.last_class, codes)
        self.rows += len(codes)
        self.of_classes = totals[-1].tolist()
        self.last_class = int(last[-1])
        return totals[:-1].argmax(axis=1), last[:-1]


class Stretch(NamedTuple):
    """Consecutive rows, and how many of them the model and each baseline got right. Each counts as its weight."""

    rows: int | float
    positives: int | float
    correct: int | float
    majority_correct: int | float
    no_change_correct: int | float


@dataclass
class Timeline:
    """Stretch number n starts at row n times `width`."""

    width: int = 1
    stretches: list[Stretch] = field(default_factory=list)
    baselines: Baselines = field(default_factory=Baselines)

    @property
    def rows(self) -> int:
        return self.baselines.rows

    @property
    def total(self) -> Stretch:
        return _summed(self.stretches)

    @property
    def edges(self) -> Ints:
        """The row at which each stretch starts, and the last one stops."""
        return np.minimum(np.arange(len(self.stretches) + 1) * self.width, self.rows)

    def copy(self) -> Timeline:
        return Timeline(self.width, self.stretches.copy(), deepcopy(self.baselines))

    def record(self, probabilities: Floats, positive: Bools, weights: Floats | None = None) -> None:
        if len(positive):
            counts = np.ones(len(positive), np.int64) if weights is None else weights
            start = self.rows
            predictions = probabilities > 0.5, *self.baselines.test_then_train(positive, counts)
            self._add(start, [positive, *(guess == positive for guess in predictions)], counts)

    def record_classes(self, predicted: Floats, codes: NDArray[Any], weights: Floats | None = None) -> None:
        """No row counts as positive."""
        if len(codes):
            counts = np.ones(len(codes), np.int64) if weights is None else weights
            start = self.rows
            predictions = predicted, *self.baselines.test_then_train_classes(codes.astype(np.int64), counts)
            self._add(start, [np.zeros(len(codes), bool), *(guess == codes for guess in predictions)], counts)

    def _add(self, start: int, marks: list[Bools], counts: NDArray[Any]) -> None:
        while start + len(counts) > MAX_STRETCHES * self.width:
            self.stretches = [_summed(self.stretches[at : at + 2]) for at in range(0, len(self.stretches), 2)]
            self.width *= 2
        unfinished = start % self.width
        starts = np.arange(-unfinished, len(counts), self.width).clip(0)
        columns = np.array([np.ones(len(counts), bool), *marks])
        new = [Stretch(*sums) for sums in np.add.reduceat(columns * counts, starts, axis=1).T.tolist()]
        if unfinished:
            new[0] = _summed([self.stretches.pop(), new[0]])
        self.stretches += new


def _summed(stretches: list[Stretch]) -> Stretch:
    return Stretch(*map(sum, zip(Stretch(0, 0, 0, 0, 0), *stretches, strict=True)))
