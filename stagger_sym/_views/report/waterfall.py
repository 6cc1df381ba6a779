"""A comparison as one HTML page that works offline: a waterfall of its parts, and each part's rate over time."""

from __future__ import annotations

from typing import NamedTuple

from stagger_sym._logic.markup import percentage
from stagger_sym._results.comparison import Comparison, Part, Point
from stagger_sym._views.report.page import templates

# The waterfall's axis reaches this share of its length past the outermost bar.
MARGIN = 0.04
# The charts end at the first of these rates that no point is above.
TOPS = [scale * step for scale in (1e-5, 1e-4, 1e-3, 1e-2, 1e-1) for step in (2, 3, 4, 5, 6, 8, 10)]
# A point of fewer rows than this is drawn hollow, and sets no scale.
FEW_ROWS = 10


class Bar(NamedTuple):
    """In percent of the axis."""

    left: float
    width: float
    rises: bool


class PartLine(NamedTuple):
    part: Part
    cells: dict[str, str]
    bars: tuple[Bar, Bar]  # of the share, and then of the rate
    end: float


class Dot(NamedTuple):
    """In percent of the panel, from its top left."""

    x: float
    y: float
    is_doubtful: bool
    words: str


class Panel(NamedTuple):
    """One part in one period."""

    dots: list[Dot]
    level: float | None
    rate: str
    ends: tuple[str, str]


def comparison_page(comparison: Comparison, subject: str) -> str:
    levels = [comparison.rates[0]]
    for part in comparison.parts:
        levels += [levels[-1] + part.from_share, levels[-1] + part.from_share + part.from_rate]
    length = (max(levels) - min(levels)) or 1.0
    places = [100 * (MARGIN + (1 - 2 * MARGIN) * (level - min(levels)) / length) for level in levels]
    steps = [
        PartLine(part, cells, (_bar(*places[at : at + 2]), _bar(*places[at + 1 : at + 3])), places[at + 2])
        for at, part, cells in zip(range(0, len(places), 2), comparison.parts, comparison._part_cells(), strict=False)
    ]
    top = _top(comparison.parts)
    panels = [[_panel(*pair, top) for pair in zip(part._course, part.rates, strict=True)] for part in comparison.parts]
    page = templates().get_template("comparison.html")
    return page.render(
        comparison=comparison,
        subject=subject,
        sections=comparison._sections(subject),
        rates=list(map(percentage, comparison.rates)),
        start=places[0],
        steps=steps,
        top=f"{100 * top:.3g}%",
        charts=list(zip(comparison.parts, panels, strict=True)),
    )


def _bar(start: float, stop: float) -> Bar:
    return Bar(min(start, stop), abs(stop - start), stop > start)


def _top(parts: tuple[Part, ...]) -> float:
    """One for all the charts, so that they can be set side by side."""
    rates = [point.rate for part in parts for points in part._course for point in points if point.rows >= FEW_ROWS]
    highest = max(filter(None, [*rates, *(rate for part in parts for rate in part.rates)]), default=0)
    return next((top for top in TOPS if top >= highest), 1.0)


def _panel(points: tuple[Point, ...], rate: float | None, top: float) -> Panel:
    dots = []
    for at, point in enumerate(points):
        if point.rate is not None:
            words = f"{point.name}: " * bool(point.name) + f"{percentage(point.rate)} of {point.rows:,} rows"
            height = min(point.rate / top, 1)
            dots.append(Dot(100 * (at + 1 / 2) / len(points), 100 * (1 - height), point.rows < FEW_ROWS, words))
    ends = points[0].name.split(" to ")[0], points[-1].name.split(" to ")[-1]
    return Panel(dots, None if rate is None else 100 * (1 - min(rate / top, 1)), percentage(rate), ends)
