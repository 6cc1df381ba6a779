"""The long memory: recent rows whole, and older ones thinned and weighted."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from stagger_sym._data.arrays import UNKNOWN, Floats, Ints
from stagger_sym._data.schema import Schema
from stagger_sym._data.window import WINDOW_ROWS, Window
from stagger_sym._learners.times import RecentTimes
from stagger_sym._results.record import KeptRows

DEFAULT_ROWS = 32_768
# By default a wide table keeps fewer rows, so that they hold at most this many values, which is 64 MB.
DEFAULT_VALUES = 2**23
MIN_ROWS = 256
# A row is dropped when it is this many times the memory's size old. A thinner sample would show no slice's change.
REACH = 16


@dataclass
class Memory:
    """It copies rows from the window, so `catch_up` must come before the window loses them.

    The rows are no field, since a model's record holds them.
    """

    size: int | None = None  # in rows; None for the default
    whole_from: int = 0  # no row from this one on has been thinned

    def __post_init__(self) -> None:
        self.hold(KeptRows.consecutive(0, np.zeros((0, 0)), np.zeros(0), np.zeros(0)))

    def hold(self, kept: KeptRows) -> None:
        self._parts = [kept]

    def rows(self, attributes: int = 0) -> KeptRows:
        attributes = max(attributes, self._parts[-1].values.shape[1])
        if len(self._parts) > 1 or attributes > self._parts[0].values.shape[1]:
            self.hold(KeptRows.joined(self._parts, attributes))
        return self._parts[0]

    def catch_up(self, window: Window, recent_times: RecentTimes) -> None:
        if window.rows > max(self._stop, window.start):
            values, positive = window.between(self._stop)
            probabilities = window.slice_of(window.probabilities, self._stop)
            times = recent_times.before(window.rows, len(positive))
            self._parts.append(KeptRows.consecutive(window.rows, values.copy(), positive, probabilities.copy(), times))

    def forget_released_values(self, schema: Schema) -> None:
        """Their codes will be given to other values."""
        values = self.rows(len(schema.attributes)).values
        for column, attribute in enumerate(schema.attributes):
            released = [code for code, value in enumerate(attribute.values) if value is None]
            if released:
                values[np.isin(values[:, column], released), column] = UNKNOWN

    def is_due(self) -> bool:
        """Whether it is time to thin."""
        return self._stop > self._size and self._stop - self.whole_from >= max(self._size // 2, WINDOW_ROWS + 1)

    def thin(self) -> None:
        """Leave the latest rows whole, and merge older ones until they fit in half of the memory.

        Each label is thinned by itself, the more frequent first, so the rarer is spared and both totals stay true.
        """
        kept, self.whole_from = self.rows(), self._stop - max(self._size * 3 // 8, WINDOW_ROWS)
        weights = kept.weights * (kept.numbers >= self.whole_from - REACH * self._size)
        old = [np.flatnonzero((kept.numbers < self.whole_from) & (kept.labels == label)) for label in (0, 1)]
        totals, strides = (
            np.array([measure(weights[rows], initial=1) for rows in old]) for measure in (np.sum, np.max)
        )
        while (totals / strides).sum() > self._size // 2:
            strides[(totals / strides).argmax()] *= 2
        for rows, stride in zip(old, strides, strict=True):
            for power in range(int(math.log2(stride))):
                _merge_pairs(rows[weights[rows] == 2**power], kept.numbers, weights)
        self.hold(replace(kept, weights=weights).at(np.flatnonzero(weights)))

    @property
    def _size(self) -> int:
        return self.size or min(DEFAULT_ROWS, DEFAULT_VALUES // max(self._parts[-1].values.shape[1], 1))

    @property
    def _stop(self) -> int:
        """The row after the last one held."""
        return int(self._parts[-1].numbers[-1]) + 1 if len(self._parts[-1]) else 0


def _merge_pairs(rows: Ints, numbers: Ints, weights: Floats) -> None:
    """Of each two neighbours, one takes both weights. Always taking the first would pick one phase of a cycle."""
    pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2)
    if len(pairs):
        chosen = np.random.default_rng(int(numbers[rows[0]])).integers(2, size=len(pairs))
        weights[pairs] *= 2 * (chosen[:, np.newaxis] == np.arange(2))


def thinning_of(kept: KeptRows) -> tuple[Floats, Floats]:
    """For each row: how many of the stream's there are for each kept one then, and what that adds to its log odds."""
    thinning, offsets = np.ones(len(kept)), np.zeros(len(kept))
    thinned = slice(int(np.flatnonzero(kept.weights > 1).max(initial=-1)) + 1)
    if thinned.stop:
        negative, positive = (kept.weights[thinned][kept.labels[thinned] == label].max(initial=1) for label in (0, 1))
        thinning[thinned], offsets[thinned] = kept.weights[thinned].mean(), math.log(negative / positive)
    return thinning, offsets
