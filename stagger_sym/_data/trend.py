"""Whether a number tells the time. A clock keeps reaching new values; an hour or a day of the month comes round."""

from __future__ import annotations

import math
from dataclasses import dataclass

# A move to a new extreme scores 1, and a move back among earlier values loses this much.
SETBACK = 8
# A clock that slipped back by less than this share of its range loses once, and scores again as it goes on.
SLIP = 0.25
# A clock needs a point for every so many rows, within these bounds. The upper one is more than a month has days,
# so a calendar field that moves slowly is never taken for a clock.
ROWS_PER_POINT, FEWEST_POINTS, MOST_POINTS = 300, 7, 32
# The score stays within this of zero, so that a long past is soon outweighed.
MAX_SCORE = 48


@dataclass
class Trend:
    since: int  # the row of the first reading
    last: float
    lowest: float
    highest: float
    direction: int = 0  # 1 or -1, of the last move to a new extreme
    score: int = 0

    def follow(self, readings: list[float]) -> None:
        for value in readings:
            if value == self.last or not math.isfinite(value):
                continue
            goes_on, self.last = (value - self.last) * self.direction > 0, value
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
