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
    """It copies rows from the window, so `catch_up` must come before the window loses them. Until the window
    is full, it is not needed.

    The rows are no field, since a model's record holds them. They lie as the window's do.
    """

    size: int | None = None  # in rows; None for the default
    whole_from: int = 0  # no row from this one on has been thinned

    def __post_init__(self) -> None:
        self.hold(KeptRows.consecutive(0, np.zeros((0, 0)), np.zeros(0), np.zeros(0)))

    def hold(self, kept: KeptRows) -> None:
        self._store, self._count = kept, len(kept)  # past the count, the store is room for rows to come

    def rows(self, attributes: int = 0) -> KeptRows:
        self._reserve(0, attributes, has_times=False)
        return self._store.at(slice(self._count))

    def catch_up(self, window: Window, recent_times: RecentTimes) -> None:
        start = max(self._stop, window.start)
        if window.rows > start:
            times = recent_times.before(window.rows, window.rows - start)
            self._reserve(window.rows - start, window.values.shape[1], has_times=times is not None)
            store, new = self._store, slice(self._count, self._count + window.rows - start)
            store.values[new], store.labels[new] = window.between(start)
            store.numbers[new], store.weights[new] = np.arange(start, window.rows), 1
            store.probabilities[new], self._count = window.slice_of(window.probabilities, start), new.stop
            if store.times is not None and store.utc_offsets is not None:
                store.times[new] = math.nan if times is None else times.seconds
                store.utc_offsets[new] = 0 if times is None else times.offsets

    def forget_released_values(self, schema: Schema) -> None:
        """Their codes will be given to other values."""
        values = self.rows(len(schema.attributes)).values
        for column, attribute in enumerate(schema.attributes):
            released = [code for code, value in enumerate(attribute.values) if value is None]
            if released:
                values[np.isin(values[:, column], released), column] = UNKNOWN

    def is_behind(self, window: Window) -> bool:
        """Whether the window could lose rows that are not held here before the next pause."""
        return window.is_full and window.rows - self._stop > window.size // 2

    def is_due(self, window: Window) -> bool:
        """Whether it is time to thin."""
        size = self._size(window.values.shape[1])
        return window.rows > size and window.rows - self.whole_from >= max(size // 2, WINDOW_ROWS + 1)

    def thin(self) -> None:
        """Leave the latest rows whole, and merge older ones until they fit in half of the memory.

        Each label is thinned by itself, the more frequent first, so the rarer is spared and both totals stay true.
        """
        kept, size = self.rows(), self._size(self._store.values.shape[1])
        self.whole_from = self._stop - max(size * 3 // 8, WINDOW_ROWS)
        first, last = kept.numbers.searchsorted([self.whole_from - REACH * size, self.whole_from]).tolist()
        kept = kept.at(slice(first, None))
        old = [np.flatnonzero(kept.labels[: last - first] == label) for label in (0, 1)]
        weights = [kept.weights.take(rows) for rows in old]
        totals, strides = (np.array([measure(own, initial=1) for own in weights]) for measure in (np.sum, np.max))
        while (totals / strides).sum() > size // 2:
            strides[(totals / strides).argmax()] *= 2
        for rows, own, stride in zip(old, weights, strides, strict=True):
            light = rows.compress(own < stride)
            for power in range(int(math.log2(stride))):
                _merge_pairs(light.compress(kept.weights.take(light) == 2**power), kept.numbers, kept.weights)
        self._store, self._count = self._store.at(slice(first, None)), _close_gaps(kept)

    def _size(self, attributes: int) -> int:
        return self.size or min(DEFAULT_ROWS, DEFAULT_VALUES // max(attributes, 1))

    @property
    def _stop(self) -> int:
        """The row after the last one held."""
        return int(self._store.numbers[self._count - 1]) + 1 if self._count else 0

    def _reserve(self, more: int, attributes: int, *, has_times: bool) -> None:
        """An attribute that came later is missing from the earlier rows, and so are times."""
        store, count, width = self._store, self._count, self._store.values.shape[1]
        if count + more > len(store) or attributes > width:
            room = count + more + (count // 2 if more else 0)
            parts = {name: part for name, part in vars(store).items() if part is not None and part.ndim == 1}
            values = np.empty((room, max(attributes, width)), order="F")
            values[:count, :width], values[:count, width:] = store.values[:count], math.nan
            store = KeptRows(values=values, **{name: np.resize(part, room) for name, part in parts.items()})
        if has_times and store.times is None:
            store = replace(store, times=np.full(len(store), math.nan), utc_offsets=np.zeros(len(store)))
        self._store = store


def _close_gaps(kept: KeptRows) -> int:
    """Move the rows that have a weight to the front, and count them. The oldest are in place already."""
    has_weight = kept.weights > 0
    start = int(has_weight.argmin())
    places = start + np.flatnonzero(has_weight[start:])
    for part in *kept.values.T, *(part for part in vars(kept).values() if part is not None and part.ndim == 1):
        part[start : start + len(places)] = part.take(places)
    return start + len(places)


def _merge_pairs(rows: Ints, numbers: Ints, weights: Floats) -> None:
    """Of each two neighbours, one takes both weights. Always taking the first would pick one phase of a cycle."""
    if len(rows) > 1:
        survivors = np.random.default_rng(int(numbers[rows[0]])).integers(2, size=len(rows) // 2)
        survivors += np.arange(0, len(rows) - 1, 2)
        weights[rows.take(survivors)] *= 2
        weights[rows.take(survivors ^ 1)] = 0


def thinning_of(kept: KeptRows) -> tuple[Floats, Floats]:
    """For each row: how many of the stream's there are for each kept one then, and what that adds to its log odds."""
    thinning, offsets = np.ones(len(kept)), np.zeros(len(kept))
    thinned = slice(int(np.flatnonzero(kept.weights > 1).max(initial=-1)) + 1)
    if thinned.stop:
        negative, positive = (kept.weights[thinned][kept.labels[thinned] == label].max(initial=1) for label in (0, 1))
        thinning[thinned], offsets[thinned] = kept.weights[thinned].mean(), math.log(negative / positive)
    return thinning, offsets
