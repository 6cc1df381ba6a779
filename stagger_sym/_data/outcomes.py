"""One label against the rest, over the rows of a store: which rows have it, and what was predicted for each."""

from __future__ import annotations

import numpy as np

from stagger_sym._data.arrays import POSITIVE, WINDOW_ROWS, Bools, Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.store import Store, Window


class Outcomes:
    def __init__(self, store: Store | None = None, window_rows: int = WINDOW_ROWS, code: int = POSITIVE) -> None:
        self.code = code  # of the label
        self.store = store or Store()
        self.window = Window(self.store, window_rows)
        # By place in the store: the P(positive) that each row got before it was learned.
        self.probabilities: Floats = np.zeros(self.store.room)

    @classmethod
    def on(cls, store: Store, kept: KeptRows, window_rows: int = WINDOW_ROWS, code: int = POSITIVE) -> Outcomes:
        """Over a store that holds these rows."""
        outcomes = cls(store, window_rows, code)
        outcomes.probabilities[: len(kept)] = kept.probabilities
        return outcomes

    def reserve(self, more: int, attributes: int) -> None:
        self.store.reserve(more, attributes)
        if len(self.probabilities) < len(self.store.numbers):
            self.probabilities = np.resize(self.probabilities, self.store.room)

    def advance(self, probability: float) -> None:
        """The next row that was put in the store has been learned."""
        self.probabilities[self.store.count] = probability
        self.store.advance(1)

    def advance_by(self, probabilities: Floats) -> None:
        """As many rows have."""
        self.probabilities[self.store.count : self.store.count + len(probabilities)] = probabilities
        self.store.advance(len(probabilities))

    def positive(self, start: int, stop: int | None = None) -> Bools:
        """Of the window's rows in this range."""
        return np.equal(self.store.labels[self.window.places(start, stop)], self.code)

    def predicted(self, start: int, stop: int | None = None) -> Floats:
        """For the window's rows in this range."""
        return self.probabilities[self.window.places(start, stop)]

    def kept(self) -> KeptRows:
        """All that the store holds. Its arrays are shared, so this is good until the next row is learned."""
        store = self.store
        held = slice(store.count)
        return KeptRows(
            numbers=store.numbers[held],
            values=store.values[held],
            labels=np.equal(store.labels[held], self.code).view(np.int8),
            weights=store.weights[held] * store.strides[held],
            probabilities=self.probabilities[held],
            times=None if store.times is None else store.times.seconds[held],
            utc_offsets=None if store.times is None else store.times.offsets[held],
            label_codes=store.labels[held],
            strides=store.strides[held],
        )


def keep(places: Ints, *of_one_store: Outcomes) -> None:
    """Drop all other rows."""
    for outcomes in of_one_store:
        outcomes.probabilities[: len(places)] = outcomes.probabilities.take(places)
    of_one_store[0].store.keep(places)
