"""A fixed place for each ellipse. Those that are never on show together may share one."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean

GAP = 18
# Each sweep moves every ellipse toward its neighbours, which untangles the arrows.
SWEEPS = 6


@dataclass(eq=False)
class Place:
    """Lengths are in points, from the top down."""

    column: int
    height: int
    steps: set[int] = field(default_factory=set)  # those at which it is on show
    neighbours: dict[int, list[Place]] = field(default_factory=dict, repr=False)  # at each of those steps
    leader: Place | None = field(default=None, repr=False)  # a sponsor in the same column, to stay beside
    middle: float = 0

    @property
    def bottom(self) -> float:
        return self.middle + self.height / 2


def arrange(places: list[Place]) -> None:
    """Set each `middle`. The last picture is the one that is seen first and printed, so it has the first choice."""
    needed: Counter[tuple[int, int]] = Counter()
    for place in places:
        place.middle = needed[place.column, max(place.steps)] + place.height / 2
        needed.update({(place.column, step): place.height + GAP for step in place.steps})
    floor = max(needed.values(), default=0)
    columns = sorted({place.column for place in places}, key=lambda column: (abs(column), column))
    for column in columns * SWEEPS:
        wishes = {place: _wish(place.leader or place) for place in places if place.column == column}
        settled: list[Place] = []
        for place in sorted(wishes, key=lambda place: (-max(place.steps), wishes[place], bool(place.leader))):
            # The simple column is the fullest, so it is packed from the top.
            wish = max(place.height / 2, wishes[place] if column else 0)
            place.middle = _nearest_free(place, wish, [other for other in settled if other.steps & place.steps], floor)
            settled.append(place)


def _wish(place: Place) -> float:
    return fmean(other.middle for other in place.neighbours.get(max(place.steps), [place]))


def _nearest_free(place: Place, wish: float, rivals: list[Place], floor: float) -> float:
    reaches = [(rival.middle, (rival.height + place.height) / 2 + GAP) for rival in rivals]
    options = [wish, place.height / 2, *(middle + side * reach for middle, reach in reaches for side in (-1, 1))]
    free = (
        option
        for option in options
        if option >= place.height / 2 and all(abs(option - middle) > reach - 1 for middle, reach in reaches)
    )
    return min(free, key=lambda option: (max(0, option + place.height / 2 - floor), abs(option - wish)))
