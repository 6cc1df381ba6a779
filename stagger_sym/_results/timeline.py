"""Test-then-train accuracy along the stream, beside the two baselines."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Past this many stretches, neighbours are merged in pairs.
MAX_STRETCHES = 512


@dataclass
class Baselines:
    """Predicting the more frequent label so far, and predicting the last label. Both start at negative."""

    rows: int = 0
    positives: int = 0
    last_was_positive: bool = False

    def test_then_train(self, positive: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The majority and the no-change prediction for each row."""
        positives_before = self.positives + np.cumsum(positive) - positive
        majority = 2 * positives_before > self.rows + np.arange(len(positive))
        labels = np.concatenate([[self.last_was_positive], positive])
        self.rows += len(positive)
        self.positives += int(np.count_nonzero(positive))
        self.last_was_positive = bool(labels[-1])
        return majority, labels[:-1]


class Stretch(NamedTuple):
    """Consecutive rows, and how many of them the model and each baseline got right."""

    rows: int
    positives: int
    correct: int
    majority_correct: int
    no_change_correct: int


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

    def record(self, probabilities: NDArray[np.float64], positive: NDArray[np.bool_]) -> None:
        if not len(positive):
            return
        while self.rows + len(positive) > MAX_STRETCHES * self.width:
            self.stretches = [_summed(self.stretches[at : at + 2]) for at in range(0, len(self.stretches), 2)]
            self.width *= 2
        unfinished = self.rows % self.width
        starts = np.arange(-unfinished, len(positive), self.width).clip(0)
        predictions = probabilities > 0.5, *self.baselines.test_then_train(positive)
        columns = np.array([np.ones_like(positive), positive, *(guess == positive for guess in predictions)])
        new = [Stretch(*sums) for sums in np.add.reduceat(columns, starts, axis=1, dtype=int).T.tolist()]
        if unfinished:
            new[0] = _summed([self.stretches.pop(), new[0]])
        self.stretches += new


def _summed(stretches: list[Stretch]) -> Stretch:
    return Stretch(*map(sum, zip(Stretch(0, 0, 0, 0, 0), *stretches, strict=True)))
