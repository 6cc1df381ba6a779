"""The most recent rows, which every decision that looks back is made on."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from stagger_sym._data.arrays import Bools, Floats

WINDOW_ROWS = 2048
# Enough rows to place cut points, and to tell whether a rule of a few conditions still earns them.
REFILL_ROWS = 256


@dataclass
class Window:
    """A ring: row n is kept at n % size, with its label and the probability it got before it was learned.

    The values lie column by column, as rules read them.
    """

    rows: int = 0  # learned over the model's whole life
    values: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    positive: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=bool))
    probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0))
    size: int = WINDOW_ROWS
    first: int = 0  # rows before this one were not in the file that the model was opened from

    @classmethod
    def holding(cls, rows: int, values: Floats, positive: Bools, probabilities: Floats, size: int) -> Window:
        """After `rows` rows, of which these are the latest."""
        window = cls(rows, size=size, first=rows - len(values))
        window.reserve(rows, values.shape[1])
        slots = np.arange(window.start, rows) % size
        for ring, part in (window.values, values), (window.positive, positive), (window.probabilities, probabilities):
            ring[slots] = part[len(part) - len(slots) :]
        return window

    @property
    def start(self) -> int:
        """The oldest row still held."""
        return max(self.first, self.rows - self.size)

    @property
    def is_full(self) -> bool:
        """From now on, each new row takes the place of an old one."""
        return self.rows >= self.size

    @property
    def is_refilling(self) -> bool:
        """The model was opened without its rows, and has too few new ones to judge by."""
        return self.start > 0 and self.rows - self.start < REFILL_ROWS

    @property
    def ring(self) -> Floats:
        """The values as kernels take them: attribute by slot."""
        return self.values.T

    def reserve(self, rows: int, attributes: int) -> None:
        """Make room for a life of this many rows. A young model stays small."""
        held, width = self.values.shape
        room = held if held >= rows else min(max(rows, 2 * held), self.size)
        if room > held or attributes > width:
            rings = np.full((room, attributes), math.nan, order="F"), np.zeros(room, bool), np.zeros(room)
            rings[0][:held, :width], rings[1][:held], rings[2][:held] = self.values, self.positive, self.probabilities
            self.values, self.positive, self.probabilities = rings

    def append(self, row: Floats, positive: bool, probability: float) -> None:
        slot = self.rows % self.size
        self.values[slot], self.positive[slot], self.probabilities[slot] = row, positive, probability
        self.rows += 1

    def between(self, start: int, stop: int | None = None) -> tuple[Floats, Bools]:
        """The encoded rows and labels that are still held in this range, oldest first."""
        return self.slice_of(self.values, start, stop), self.slice_of(self.positive, start, stop)

    def slice_of(self, ring: np.ndarray, start: int, stop: int | None = None) -> np.ndarray:
        start = max(start, self.start)
        first = start % self.size
        last = first + max(0, (self.rows if stop is None else min(stop, self.rows)) - start)
        if last <= self.size:
            return ring[first:last]
        return np.concatenate([ring[first:], ring[: last - self.size]])

    def column(self, column: int) -> Floats:
        """One attribute's values, in no particular order."""
        held = self.rows - self.start
        return self.values[:, column] if held == self.size else self.slice_of(self.values[:, column], 0)
