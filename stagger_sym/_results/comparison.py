"""Two periods side by side, and what made their rates differ."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._logic.markup import Tabular, block, decimals_for, from_to, paragraphs, percentage, table
from stagger_sym._logic.wording import in_words, printable


@dataclass(frozen=True, repr=False)
class Slice(Tabular):
    """The rows for which `where` holds, counted in each period."""

    where: Boolean
    counts: tuple[Counts, Counts]

    @property
    def shares(self) -> tuple[float, ...]:
        """Of each period's rows."""
        return tuple(counts.matched / counts.total for counts in self.counts)

    @property
    def rates(self) -> tuple[float | None, ...]:
        """None for a period that has no such row."""
        return tuple(_share(counts.confirming_positive, counts.matched) for counts in self.counts)

    @property
    def rates_elsewhere(self) -> tuple[float | None, ...]:
        return tuple(_share(counts.infirming_positive, counts.total - counts.matched) for counts in self.counts)

    def __str__(self) -> str:
        return in_words(self.where)

    def __repr__(self) -> str:
        return f"<Slice: {self}; rate {from_to(self.rates)}, elsewhere {from_to(self.rates_elsewhere)}>"

    def _cells(self) -> dict[str, str]:
        return {
            "where": str(self),
            "share of rows": from_to(self.shares),
            "rate": from_to(self.rates),
            "rate elsewhere": from_to(self.rates_elsewhere),
        }


class Point(NamedTuple):
    """A group's rows in one step of time."""

    name: str
    rows: int
    rate: float | None


@dataclass(frozen=True, repr=False)
class Part(Slice):
    """One of the disjoint groups whose `from_share` and `from_rate` add up to the move of the rate."""

    is_rest: bool
    _course: tuple[tuple[Point, ...], ...] = field(compare=False)  # for each period

    @property
    def from_share(self) -> float:
        """More or fewer of them came: the move of its share, times its mean rate less everyone's."""
        rates = [rate for rate in self.rates if rate is not None]
        everyone = sum(counts.positives / counts.total for counts in self.counts) / 2
        return (self.shares[1] - self.shares[0]) * (sum(rates) / max(len(rates), 1) - everyone)

    @property
    def from_rate(self) -> float:
        """Their rate moved: its mean share, times the move of its rate."""
        before, after = self.rates
        return 0.0 if before is None or after is None else sum(self.shares) / 2 * (after - before)

    def __str__(self) -> str:
        if self.is_rest:
            return "all rows" if self.where is true else "all other rows"
        return in_words(self.where)

    def __repr__(self) -> str:
        points = f"{100 * self.from_share:+.2f} points from its share, {100 * self.from_rate:+.2f} from its rate"
        return f"<Part: {self}; {points}>"


class FewDays(NamedTuple):
    """Days that hold most of the move, and the two periods' rates without them."""

    days: tuple[date, ...]
    rates_without: tuple[float, float]


class Section(NamedTuple):
    sentences: list[str]
    lines: list[dict[str, str]]  # of the table that they lead up to


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each pair is of the first period, then the second. `from_inputs + from_relation` is the move of the rate."""

    periods: tuple[str, str]
    rows: tuple[int, int]
    rates: tuple[float, float]
    from_inputs: float  # other kinds of rows came
    from_relation: float  # like rows had another rate
    margin: float  # 95%, for `from_relation`
    slices: tuple[Slice, ...]  # whose rate moved unlike the others', the greatest move first
    inputs: tuple[Slice, ...]  # whose share of the rows moved, and so moved the rate
    set_aside: tuple[str, ...]  # attributes in which the periods have hardly a value in common
    exact: bool  # False if the figures are estimated from thinned rows
    parts: tuple[Part, ...] = ()  # the one that holds most first, and all other rows last
    suspects: tuple[Slice, ...] = ()  # the likeliest to blame first
    few_days: FewDays | None = None

    def __str__(self) -> str:
        lines = []
        for section in self._sections():
            lines += [*section.sentences, *map(_in_a_line, section.lines)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        _, inputs, relation, _ = self._points()
        return f"<Comparison: {from_to(self.rates)}; {inputs} from the inputs, {relation} from the relation>"

    def _repr_html_(self) -> str:
        return block(*(paragraphs(words) + table(lines) for words, lines in self._sections()))

    def _sections(self, subject: str = "The rate") -> list[Section]:
        """What every view says. The move comes first, and then its parts."""
        first, second = (
            f"{percentage(rate)} of {'about ' * (not self.exact)}{rows:,} row{'s' * (rows != 1)} ({name})"
            for name, rows, rate in zip(self.periods, self.rows, self.rates, strict=True)
        )
        whole, inputs, relation, margin = self._points()
        doubt = f"give or take {margin[1:]}"
        if abs(self.from_relation) <= self.margin:
            doubt += ", so it may be chance or a passing swing"
        opening = [f"{subject} went from {first} to {second}: {whole} points.", *self._days_in_words()]
        if not self.exact:
            opening.append("These are estimates from thinned rows, in which a small slice may be missed.")
        split = [
            "A group's rate also moves when other kinds of rows come within it. By all the columns together:",
            f"From the inputs (other kinds of rows came): {inputs}.",
            f"From the relation (like rows had another rate): {relation}, {doubt}.",
        ]
        if self.set_aside:
            names = ", ".join(map(printable, self.set_aside))
            split.append(f"The periods have hardly a value of {names} in common; any effect counts as relation.")
        parts = "These groups do not overlap, and their points add up to the move."
        if len(self.parts) == 1:
            parts = "No group clearly holds more than its share of the move."
        moved = "Slices that moved unlike the rest:" if self.slices else "No slice clearly moved unlike the rest."
        sections = [
            Section(opening, []),
            Section([parts], self._part_cells()),
            Section(split, []),
            _listed(moved, self.slices),
        ]
        if self.inputs:
            sections.append(_listed("Inputs that moved the rate most:", self.inputs))
        if self.suspects:
            sections.append(_listed("Suspects, the likeliest first. They overlap, and may be chance:", self.suspects))
        return sections

    def _days_in_words(self) -> list[str]:
        if self.few_days is None:
            return []
        days, rates = self.few_days
        hold = "One day holds" if len(days) == 1 else f"{len(days)} days hold"
        without = f"Without {'it' if len(days) == 1 else 'them'} the rate went from {from_to(rates)}."
        return [f"{hold} most of that: {_in_months(days)}. {without}"]

    def _part_cells(self) -> list[dict[str, str]]:
        """The running rate is rounded, so that the points add up as they are printed."""
        places = self._places
        moves = (move for part in self.parts for move in (part.from_share, part.from_rate))
        levels = list(accumulate(moves, initial=self.rates[0]))
        levels[-1] = self.rates[1]
        points = [after - before for before, after in pairwise(round(100 * level, places) for level in levels)]
        return [
            {
                "where": str(part),
                "points": f"{of_share + of_rate:+z.{places}f}",
                "more or fewer came": f"{of_share:+z.{places}f}",
                "their rate moved": f"{of_rate:+z.{places}f}",
                "share of rows": from_to(part.shares),
                "rate": from_to(part.rates),
            }
            for part, of_share, of_rate in zip(self.parts, points[::2], points[1::2], strict=False)
        ]

    @property
    def _places(self) -> int:
        return max(decimals_for(min(rate, 1 - rate)) for rate in self.rates)

    def _points(self) -> list[str]:
        """The move, its two parts and the margin, in percentage points that add up as they are printed."""
        places = self._places
        before, after, inputs = (round(100 * share, places) for share in (*self.rates, self.from_inputs))
        points = after - before, inputs, after - before - inputs, 100 * self.margin
        return [f"{one:+z.{places}f}" for one in points]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _in_months(days: tuple[date, ...]) -> str:
    """
    >>> _in_months((date(2013, 5, 23), date(2013, 6, 13), date(2013, 6, 25)))
    '23 May 2013; 13, 25 June 2013'
    """
    months = groupby(days, lambda day: f"{day:%B} {day.year}")
    return "; ".join(f"{', '.join(str(day.day) for day in own)} {month}" for month, own in months)


def _listed(sentence: str, slices: tuple[Slice, ...]) -> Section:
    return Section([sentence], [one._cells() for one in slices])


def _in_a_line(cells: dict[str, str]) -> str:
    figures = "; ".join(f"{name} {cell}" for name, cell in cells.items() if name != "where")
    return f"  {cells['where']}: {figures}"
