"""The most recent rows, which every decision that looks back is made on."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from stagger_sym._data.arrays import Bools, Floats

WINDOW_ROWS = 2048


def _no_floats() -> Floats:
    return np.zeros(0)


@dataclass
class Window:
    """A ring: row n is kept at n % WINDOW_ROWS, with its label and the probability it got before it was learned."""

    rows: int = 0  # learned over the model's whole life
    values: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    positive: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=bool))
    probabilities: np.ndarray = field(default_factory=_no_floats)

    @property
    def start(self) -> int:
        """The oldest row still held."""
        return max(0, self.rows - WINDOW_ROWS)

    def reserve(self, rows: int, attributes: int) -> None:
        """Make room for a life of this many rows. A young model stays small."""
        held, width = self.values.shape
        more = max(0, min(rows, WINDOW_ROWS) - held)
        if more or attributes > width:
            self.values = np.pad(self.values, ((0, more), (0, attributes - width)), constant_values=math.nan)
            self.positive = np.pad(self.positive, (0, more))
            self.probabilities = np.pad(self.probabilities, (0, more))

    def append(self, row: Floats, positive: bool, probability: float) -> None:
        slot = self.rows % WINDOW_ROWS
        self.values[slot], self.positive[slot], self.probabilities[slot] = row, positive, probability
        self.rows += 1

    def between(self, start: int, stop: int | None = None) -> tuple[Floats, Bools]:
        """The encoded rows and labels that are still held in this range, oldest first."""
        return self.slice_of(self.values, start, stop), self.slice_of(self.positive, start, stop)

    def slice_of(self, ring: np.ndarray, start: int, stop: int | None = None) -> np.ndarray:
        start = max(start, self.start)
        first = start % WINDOW_ROWS
        last = first + max(0, (self.rows if stop is None else min(stop, self.rows)) - start)
        if last <= WINDOW_ROWS:
            return ring[first:last]
        return np.concatenate([ring[first:], ring[: last - WINDOW_ROWS]])

    def column(self, column: int) -> Floats:
        """One attribute's values, in no particular order."""
        return self.values[: self.rows - self.start, column]
