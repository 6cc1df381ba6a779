"""Whether a number tells the time. A clock keeps reaching new values; an hour or a day of the month comes round."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass

# A move to a new extreme scores 1, and a move back among earlier values loses this much.
SETBACK = 8
# A clock that slipped back by less than this share of its range loses once, and scores again as it goes on.
SLIP = 0.25
# A clock needs a point for every so many rows, within these bounds. The upper one is more than a month has days,
# so a calendar field that moves slowly is never taken for a clock.
ROWS_PER_POINT = 300
FEWEST_POINTS = 7
MOST_POINTS = 32
# The score stays within this of zero, so that a long past is soon outweighed.
MAX_SCORE = 48
# A number that has gone back and forth for this many rows is a measurement for good, whatever it does later.
PROVING_ROWS = 2048
# Nor is a number an id while it stays within this: an hour, a day or a time such as 2359 may yet come round, and
# the rows before that are then needed to see that nothing changed.
LARGEST_CALENDAR_VALUE = 2400
# A clock that is set aside is followed in whole grains, so that none of its values is held. A grain is what it moves
# in about this many rows: with a much coarser one, it would be slow to make up for a slip.
GRAIN_ROWS = 32


@dataclass
class Trend:
    since: int  # the row of the first reading
    last: float
    lowest: float
    highest: float
    direction: int = 0  # 1 or -1, of the last move to a new extreme
    score: int = 0
    rows_measuring: int = 0  # in which it went back and forth
    grain: float | None = None  # if there is one, every value here is a whole number of grains
    latest: tuple[float | None, float | None] = None, None  # with a grain: those of the last two rows

    @property
    def is_proven(self) -> bool:
        return self.rows_measuring >= PROVING_ROWS

    @property
    def may_be_id(self) -> bool:
        is_large = max(-self.lowest, self.highest) > LARGEST_CALENDAR_VALUE
        return is_large and not self.is_proven and 0 < self.highest - self.lowest < math.inf

    def coarsen(self, rows: int) -> None:
        """Take up a grain, or let it keep up with the pace."""
        pace = (self.highest - self.lowest) / max(rows - self.since, GRAIN_ROWS)
        factor = 2.0 ** round(math.log2(max(pace * GRAIN_ROWS, sys.float_info.min)))
        if self.grain is None or factor > 1:
            self.grain = (self.grain or 1) * factor
            self.last, self.lowest, self.highest = (value // factor for value in (self.last, self.lowest, self.highest))
            before, last = (None if value is None else value // factor for value in self.latest)
            self.latest = before, last

    def drop_grain(self) -> None:
        grain = self.grain or 1
        self.last, self.lowest, self.highest = (value * grain for value in (self.last, self.lowest, self.highest))
        self.grain = None
        self.latest = (None, None)

    def follow_rows(self, values: list[float], read: range) -> None:
        """With a grain, for rows that are not kept. As in the window, a reading is the median of three rows."""

        def in_grains(place: int) -> float | None:
            if place < 0:
                return self.latest[place]
            grains = values[place] // (self.grain or 1)
            return grains if math.isfinite(grains) else None

        triples = (map(in_grains, range(place - 2, place + 1)) for place in read)
        self.follow([sorted(math.inf if value is None else value for value in three)[1] for three in triples])
        self.latest = in_grains(len(values) - 2), in_grains(len(values) - 1)

    def follow(self, readings: list[float]) -> None:
        for value in readings:
            if value == self.last or not math.isfinite(value):
                continue
            goes_on = (value - self.last) * self.direction > 0
            self.last = value
            if self.lowest <= value <= self.highest:
                behind = self.highest - value if self.direction > 0 else value - self.lowest
                if goes_on and behind < SLIP * (self.highest - self.lowest):
                    self.score += self.score < MAX_SCORE
                elif self.score > -MAX_SCORE:
                    self.score = max(self.score - SETBACK, -MAX_SCORE)
                continue
            direction = 1 if value > self.highest else -1
            self.score = min(self.score + 1, MAX_SCORE) if direction != -self.direction else min(self.score, 0)
            self.lowest, self.highest, self.direction = min(self.lowest, value), max(self.highest, value), direction

    def is_clock(self, rows: int) -> bool:
        return self.score >= FEWEST_POINTS and self.score >= min((rows - self.since) // ROWS_PER_POINT, MOST_POINTS)
