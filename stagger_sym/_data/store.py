"""The one store of rows, and the window, which is its tail. Nothing here belongs to any one label."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._data.arrays import UNKNOWN, WINDOW_ROWS, Bools, Floats, Ints, LabelCodes
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._data.times import Times

# Enough rows to place cut points, and to tell whether a rule of a few conditions still earns them.
REFILL_ROWS = 256
# The arrays grow by this factor, so that copying them costs little for each row.
GROWTH = 1.5


class Store:
    """A row's *number* counts from 0 over the model's life, and its *place* is where the arrays hold it, oldest first.

    Past `count` the arrays are room for rows to come. A block is `put` there, and is held only as far as a learner
    has `advanced` through it, so no decision sees a later row.
    """

    def __init__(self, rows: int = 0) -> None:
        self.rows = rows  # learned over the model's whole life
        self.count = 0  # of those, how many are held
        self.numbers: Ints = np.zeros(0, np.int64)
        self.values: Floats = np.zeros((0, 0))  # they lie column by column, as rules read them
        self.labels: LabelCodes = np.zeros(0, np.int8)
        self.weights: Floats = np.zeros(0)  # what the row came with
        self.strides: Floats = np.zeros(0)  # how many rows thinning has merged into it
        self.times: Times | None = None  # until some row has a time
        self.has_dates = False  # and not plain numbers
        self.is_weighted = False  # some row has stood for more or fewer than one

    @classmethod
    def holding(cls, kept: KeptRows, rows: int) -> Store:
        """After `rows` rows, of which these are left."""
        store = cls(rows)
        store.count = len(kept)
        store.numbers = kept.numbers.copy()
        store.values = np.array(kept.values, order="F")
        store.labels = kept.label_codes.copy()
        store.weights = kept.weights / kept.strides
        store.strides = kept.strides.copy()
        if kept.times is not None and kept.utc_offsets is not None:
            store.times = Times(kept.times.copy(), kept.utc_offsets.copy(), None)
        return store

    @property
    def room(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def reserve(self, more: int, attributes: int) -> None:
        """Make room for this many more rows. An attribute that is new is missing from the earlier ones."""
        room, width = self.values.shape
        if self.count + more <= room and attributes <= width:
            return
        if self.count + more > room:
            room = int(GROWTH * self.count) + more
        values = np.empty((room, max(attributes, width)), order="F")
        values[: self.count, :width] = self.values[: self.count]
        values[: self.count, width:] = math.nan
        self.values = values
        self.numbers = np.resize(self.numbers, room)
        self.labels = np.resize(self.labels, room)
        self.weights = np.resize(self.weights, room)
        self.strides = np.resize(self.strides, room)
        if self.times is not None:
            self.times = Times(np.resize(self.times.seconds, room), np.resize(self.times.offsets, room), None)
        self._prepare_room()

    def put(self, values: Floats, labels: LabelCodes) -> None:
        """The next rows to be learned."""
        places = slice(self.count, self.count + len(labels))
        self.values[places] = values
        self.labels[places] = labels

    def put_weights(self, weights: Floats) -> None:
        """Those of the next rows to be learned."""
        self.weights[self.count : self.count + len(weights)] = weights

    def put_times(self, times: Times) -> None:
        """Those of the next rows to be learned."""
        if self.times is None:
            if np.isnan(times.seconds).all():
                return
            self.times = Times.without_offsets(np.full(self.room, math.nan), None)
        self.has_dates = times.scale is not None and not times.scale.is_number
        places = slice(self.count, self.count + len(times))
        self.times.seconds[places] = times.seconds
        self.times.offsets[places] = times.offsets

    def begin_a_time(self, rows: int) -> Bools:
        """For the next rows that were put: whether each has another time than the row before, or has none."""
        if self.times is None:
            return np.ones(rows, bool)
        last = self.times.seconds[self.count - 1] if self.count else math.nan
        return np.asarray(np.diff(self.times.seconds[self.count : self.count + rows], prepend=last) != 0)

    def advance(self, rows: int) -> None:
        """This many of the rows that were put have been learned."""
        self.rows += rows
        self.count += rows

    def keep(self, places: Ints) -> None:
        """Drop all other rows."""
        parts = [*self.values.T, self.numbers, self.labels, self.weights, self.strides]
        if self.times is not None:
            parts += [self.times.seconds, self.times.offsets]
        in_place = np.count_nonzero(places == np.arange(len(places)))
        for part in parts:
            part[in_place : len(places)] = part.take(places[in_place:])
        self.count = len(places)
        self._prepare_room()

    def erase(self, column: int) -> None:
        self.values[:, column] = math.nan

    def forget_released_values(self, schema: Schema) -> None:
        """Their codes will be given to other values."""
        for column, attribute in enumerate(schema.attributes):
            released = [code for code, value in enumerate(attribute.values) if value is None]
            if released:
                codes = self.values[: self.count, column]
                codes[np.isin(codes, released)] = UNKNOWN

    def _prepare_room(self) -> None:
        """All that is known of the rows to come is written ahead, so that putting one row takes few steps."""
        self.numbers[self.count :] = np.arange(self.rows, self.rows + self.room - self.count)
        self.weights[self.count :] = 1
        self.strides[self.count :] = 1
        if self.times is not None:
            self.times.seconds[self.count :] = math.nan
            self.times.offsets[self.count :] = 0


class Window:
    """The latest rows of a store. They are never thinned, so it finds them by their numbers."""

    def __init__(self, store: Store, size: int = WINDOW_ROWS) -> None:
        self.store = store
        self.size = size
        # A model's file may have held fewer whole rows than a window, or none.
        is_in_tail = store.numbers[: store.count] == np.arange(store.rows - store.count, store.rows)
        self._first = store.rows - int(np.count_nonzero(is_in_tail))

    @property
    def rows(self) -> int:
        """Learned over the model's whole life."""
        return self.store.rows

    @property
    def start(self) -> int:
        """Its oldest row."""
        return max(self._first, self.store.rows - self.size)

    @property
    def is_refilling(self) -> bool:
        """The model was opened without its rows, and has too few new ones to judge by."""
        return self.start > 0 and self.rows - self.start < REFILL_ROWS

    @property
    def columns(self) -> Floats:
        """The values as kernels take them: attribute by place."""
        return self.store.values.T

    def place(self, row: int) -> int:
        return self.store.count - (self.store.rows - row)

    def places(self, start: int, stop: int | None = None) -> slice:
        """Of those rows in this range that are in the window."""
        start = max(start, self.start)
        stop = self.rows if stop is None else min(stop, self.rows)
        return slice(self.place(start), self.place(max(start, stop)))

    def values(self, start: int, stop: int | None = None) -> Floats:
        return self.store.values[self.places(start, stop)]

    def column(self, column: int, start: int = 0) -> Floats:
        return self.store.values[self.places(start), column]
