"""A fixed place for each ellipse. Those that are never on show together may share one."""

from __future__ import annotations

from dataclasses import dataclass, field

GAP = 14


@dataclass
class Place:
    """Lengths are in points, from the top down."""

    column: int
    height: int
    steps: set[int] = field(default_factory=set)  # those at which it is on show
    neighbours: list[Place] = field(default_factory=list, repr=False, compare=False)
    top: float | None = None

    @property
    def middle(self) -> float:
        return (self.top or 0) + self.height / 2

    @property
    def bottom(self) -> float:
        return (self.top or 0) + self.height


def arrange(places: list[Place]) -> None:
    """Set each `top`, in the order given: level with its neighbours, within the height that the fullest step needs."""
    needed: dict[tuple[int, int], int] = {}
    for place in places:
        for step in place.steps:
            needed[place.column, step] = needed.get((place.column, step), 0) + place.height + GAP
    floor = max(needed.values(), default=0)
    for count, place in enumerate(places):
        rivals = [other for other in places[:count] if other.column == place.column and other.steps & place.steps]
        place.top = _best_top(place, rivals, floor)


def _best_top(place: Place, rivals: list[Place], floor: float) -> float:
    middles = [other.middle for other in place.neighbours if other.top is not None]
    wish = max(0, sum(middles) / len(middles) - place.height / 2) if middles else 0
    # The simple column is the fullest, so it is packed with no slack between its ellipses.
    tops = [0, *([wish] if place.column else []), *(rival.bottom + GAP for rival in rivals)]
    tops += [rival.bottom - rival.height - GAP - place.height for rival in rivals]

    def is_free(top: float) -> bool:
        return top >= 0 and all(
            abs(top + place.height / 2 - rival.middle) > (rival.height + place.height) / 2 + GAP - 1 for rival in rivals
        )

    return min(filter(is_free, tops), key=lambda top: (max(0, top + place.height - floor), abs(top - wish)))
