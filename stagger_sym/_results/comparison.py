"""Two periods side by side, and what made their rates differ."""

from __future__ import annotations

from dataclasses import dataclass

from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._logic.wording import in_words, printable
from stagger_sym._results.markup import Tabular, block, decimals_for, from_to, paragraphs, percentage, table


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

    def __str__(self) -> str:
        lines = []
        for sentences, slices in self._sections():
            lines += [*sentences, *(f"  {_in_a_line(one)}" for one in slices)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        _, inputs, relation, _ = self._points()
        return f"<Comparison: {from_to(self.rates)}; {inputs} from the inputs, {relation} from the relation>"

    def _repr_html_(self) -> str:
        return block(*(paragraphs(words) + table([one._cells() for one in rows]) for words, rows in self._sections()))

    def _sections(self, subject: str = "The rate") -> list[tuple[list[str], tuple[Slice, ...]]]:
        """What every view says: sentences, each group with the slices that it leads up to."""
        first, second = (
            f"{percentage(rate)} of {'about ' * (not self.exact)}{rows:,} row{'s' * (rows != 1)} ({name})"
            for name, rows, rate in zip(self.periods, self.rows, self.rates, strict=True)
        )
        whole, inputs, relation, margin = self._points()
        doubt = f"give or take {margin[1:]}"
        if abs(self.from_relation) <= self.margin:
            doubt += ", so it may be chance or a passing swing"
        summary = [
            f"{subject} went from {first} to {second}: {whole} points.",
            f"From the inputs (other kinds of rows came): {inputs}.",
            f"From the relation (like rows had another rate): {relation}, {doubt}.",
        ]
        if self.set_aside:
            names = ", ".join(map(printable, self.set_aside))
            summary.append(f"The periods have hardly a value of {names} in common; any effect counts as relation.")
        if not self.exact:
            summary.append("These are estimates from thinned rows, in which a small slice may be missed.")
        moved = "Slices that moved unlike the rest:" if self.slices else "No slice clearly moved unlike the rest."
        named = [(["Inputs that moved the rate most:"], self.inputs)] if self.inputs else []
        return [(summary, ()), ([moved], self.slices), *named]

    def _points(self) -> list[str]:
        """The move, its two parts and the margin, in percentage points that add up as they are printed."""
        places = max(decimals_for(min(rate, 1 - rate)) for rate in self.rates)
        before, after, inputs = (round(100 * share, places) for share in (*self.rates, self.from_inputs))
        points = after - before, inputs, after - before - inputs, 100 * self.margin
        return [f"{one:+z.{places}f}" for one in points]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _in_a_line(one: Slice) -> str:
    return f"{one}: rate {from_to(one.rates)}, elsewhere {from_to(one.rates_elsewhere)}; share {from_to(one.shares)}"
