"""Learned rows as one label sees them. These fields are part of the file format, as the record's are."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from stagger_sym._data.arrays import Floats, Ints, dot
from stagger_sym._evidence import Counts, from_totals, tally


@dataclass(frozen=True)
class KeptRows:
    """Any number of learned rows, oldest first. They need not be consecutive."""

    numbers: np.ndarray  # counted from 0 over the model's life
    values: np.ndarray  # encoded, with a column for each attribute of the schema
    labels: np.ndarray  # 1 for positive, 0 for negative
    weights: np.ndarray  # how many of the stream's rows each stands for: its own weight times its stride
    probabilities: np.ndarray  # the P(positive) that each got before it was learned
    times: np.ndarray | None = None  # in seconds since 1970 UTC, or the plain numbers; NaN where unknown
    utc_offsets: np.ndarray | None = None  # beside `times`: how many seconds the local clock was ahead
    # A file before version 3 lacks these two, and gets them as it is opened.
    label_codes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))  # each row's own label
    strides: np.ndarray = field(default_factory=lambda: np.zeros(0))  # how many rows thinning has merged into each

    @classmethod
    def consecutive(cls, stop: int, values: np.ndarray, labels: np.ndarray, probabilities: np.ndarray) -> KeptRows:
        """The rows just before row `stop`, each standing for itself."""
        return cls(
            numbers=np.arange(stop - len(labels), stop, dtype=np.int64),
            values=values,
            labels=labels.astype(np.int8),
            weights=np.ones(len(labels)),
            probabilities=probabilities,
            label_codes=labels.astype(np.int8),
            strides=np.ones(len(labels)),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def counts(self) -> Floats:
        """How many rows of the sample each is: its weight, but for thinning. Evidence rests on these."""
        return np.asarray(self.weights / self.strides)

    @property
    def is_weighted(self) -> bool:
        return not np.array_equal(self.weights, self.strides)

    @property
    def line_starts(self) -> Ints:
        """For each row, its own place; but a count's negatives have that of its positives, which come just before.

        Apart, each would be a great many rows with one label.
        """
        places = np.arange(len(self))
        if self.is_weighted:
            places[1:] -= (self.labels[:-1] == 1) & (self.labels[1:] == 0)
        return places

    def stretches(self, count: int) -> Ints:
        """For each row, which of so many equal stretches of time it is in."""
        return self.line_starts * count // len(self)

    def oldest(self, rows: int) -> int:
        """After so many rows, these stand for all from about this one on."""
        return int(self.numbers[0]) if self.is_weighted else rows - round(self.strides.sum())

    def at(self, places: slice | Ints) -> KeptRows:
        parts = {name: part for name, part in vars(self).items() if part is not None}
        if isinstance(places, slice):
            return KeptRows(**{name: part[places] for name, part in parts.items()})
        return KeptRows(**{name: part.take(places, axis=0) for name, part in parts.items()})

    def between(self, start: int, stop: int | None = None) -> KeptRows:
        """Those whose numbers are in this range. The arrays are shared."""
        first = self.numbers.searchsorted(start)
        last = None if stop is None else self.numbers.searchsorted(stop)
        return self.at(slice(first, last))

    def tally(self, matched: np.ndarray) -> Counts:
        """Table 1, with each row counted for all that it stands for."""
        positive = self.labels == 1
        weights = self.weights
        if (weights == 1).all():
            return tally(matched, positive)
        parts = dot(weights, matched & positive), dot(weights, matched), dot(weights, positive), weights.sum()
        return from_totals(*map(round, parts))

    def last(self, count: int) -> KeptRows:
        return self.at(np.arange(max(0, len(self) - count), len(self)))
