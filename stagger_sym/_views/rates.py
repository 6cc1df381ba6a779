"""A change in the label's rate, in words. Each figure comes from the change's two periods, and none from its rules."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sympy import true

from stagger_sym._evidence import Counts
from stagger_sym._logic.wording import in_words
from stagger_sym._results.change import Change, Period, like_rows_move
from stagger_sym._views.dates import row_range
from stagger_sym._views.formatting import MIN_ROWS_FOR_PERCENT, counted, decimals, odds
from stagger_sym._views.like_rows import like_groups
from stagger_sym._views.model_text import ModelText

# Two rates that still read alike with this many more digits are told as one.
EXTRA_DIGITS = 2
# With less evidence than this, in nats, a lasting change is told with a doubt.
DOUBTFUL = 2.0
LIKE_ROWS_NOTE = (
    "Like rows are those with much the same values in the other columns. When the mix of rows moves too, "
    "the plain rate can hide a change or overstate it."
)


class Rate(NamedTuple):
    positives: int
    rows: int
    exact: bool

    @property
    def share(self) -> float:
        return self.positives / self.rows

    @property
    def fraction(self) -> str:
        positives, rows = (count if self.exact else int(float(f"{count:.3g}")) for count in (self.positives, self.rows))
        return f"{'about ' * (not self.exact)}{positives:,} of {counted(rows, 'row')}"


class RatePair(NamedTuple):
    """Some rows' rate in the two periods."""

    rows: str
    before: Rate
    after: Rate

    @property
    def percents(self) -> tuple[str, str]:
        """With two digits at least, and more where the rates would read alike.

        >>> RatePair("", Rate(151, 1000, True), Rate(153, 1000, False)).percents
        ('15.1%', 'about 15.3%')
        """
        before, after = (
            f"{'about ' * (not rate.exact)}{figure}"
            for rate, figure in zip((self.before, self.after), self._figures, strict=True)
        )
        return before, after

    @property
    def is_level(self) -> bool:
        return self._figures[0] == self._figures[1]

    @property
    def movement(self) -> str:
        if self.is_level:
            is_exact = self.before.exact and self.after.exact and self.before.share == self.after.share
            return f"stayed at {'about ' * (not is_exact)}{self._figures[0]}"
        before, after = self.in_words
        # One "about" covers both.
        return f"went from {before} to {after if self.before.exact else after.removeprefix('about ')}"

    @property
    def in_words(self) -> list[str]:
        """A percentage of a few rows would overstate what is known."""
        rates = zip((self.before, self.after), self.percents, strict=True)
        return [rate.fraction if rate.rows < MIN_ROWS_FOR_PERCENT else percent for rate, percent in rates]

    @property
    def _figures(self) -> tuple[str, str]:
        def written(extra: int) -> tuple[str, str]:
            first, second = (f"{rate.share:.{decimals(rate.share) + extra}%}" for rate in (self.before, self.after))
            return first, second

        # Further digits of an estimate would be chance.
        pairs = map(written, range(1 + (EXTRA_DIGITS if self.before.exact and self.after.exact else 1)))
        return next((pair for pair in pairs if float(pair[0][:-1]) != float(pair[1][:-1])), written(0)[:1] * 2)


@dataclass
class RateText:
    """For a change whose `moved` is set. The views only lay these out."""

    model: ModelText
    change: Change

    @property
    def is_noise(self) -> bool:
        return self.change.kind == "noise"

    @property
    def kind(self) -> str:
        return self.change.kind

    @property
    def is_masked(self) -> bool:
        """Whether the plain rates tell it badly."""
        return bool(like_rows_move(self.change))

    @property
    def size(self) -> float:
        """How far it moves the rate of all rows."""
        change = self.change
        return (change.share or 0) * abs((change.effect if self.is_masked else change.rise) or 0)

    @property
    def strength(self) -> float:
        """Of an episode. Its height counts for more than its length."""
        during = self.change.period_after
        return abs(self.change.rise or 0) * math.sqrt(during.counts.matched if during else 0)

    @cached_property
    def like_rows(self) -> list[RatePair]:
        """Some groups of the rows that changed, if those show what their plain rate hides."""
        if not self.is_masked:
            return []
        before, after = self.periods
        exact = self.model.is_whole(range(before.start, after.stop))
        among = " also" * (self.change.where is not true)
        return [
            RatePair(f"where{among} {in_words(where)}", _rate_of(earlier, exact), _rate_of(later, exact))
            for where, earlier, later in like_groups(self.model.record, self.change)
        ]

    @property
    def example(self) -> str:
        """The group of like rows that moved as the middle one did."""
        if not self.like_rows:
            return ""
        sign = 1 if (self.change.effect or 0) > 0 else -1
        ranked = sorted(self.like_rows, key=lambda pair: sign * (pair.after.share - pair.before.share))
        middle = ranked[len(ranked) // 2]
        return f"For example, {middle.rows}, it {middle.movement}."

    @property
    def title(self) -> str:
        """Names the change exactly, for a later correction to refer to."""
        return f"{self.kind} at row {self.change.onset:,}"

    @property
    def sentence(self) -> str:
        return f"{self.when[0].upper()}{self.when[1:]}, {self.what}"

    @property
    def outcome(self) -> str:
        """What follows the title."""
        adds_nothing = not self.model.dates and not self.is_noise and self.change.pace != "gradual"
        return self.what if adds_nothing else f"{self.when}, {self.what}"

    @property
    def when(self) -> str:
        return when_of(self.model, self.change)

    @property
    def what(self) -> str:
        return f"{self.model.rate_name} {self._episode() if self.is_noise else self._lasting()}"

    @property
    def rows(self) -> str:
        return "overall" if self.change.where is true else f"where {in_words(self.change.where)}"

    @property
    def periods(self) -> list[Period]:
        return periods_of(self.change)

    @property
    def comparisons(self) -> list[RatePair]:
        return comparisons_of(self.change, self.rows)

    @property
    def compared(self) -> str:
        """Which rows the rates are of, for a reader to count."""
        spans = [self.model.dates.with_rows(period.start, period.stop) for period in self.periods]
        return f"{spans[0]} against {spans[1]}" if spans else ""

    @property
    def dating(self) -> str:
        change = self.change
        first, last = change.onset_range
        began = f"Began between rows {first:,} and {last:,}" if first < last else f"Began at row {first:,}"
        if change.pace == "gradual":
            began = f"Built up over {row_range(first, last + 1)}"
        ended = "" if change.until is None else f" It ended at row {change.until:,}."
        return f"{began}, and was noticed at {self.model.when(change.detected)}.{ended}"

    @property
    def evidence(self) -> str:
        return f"The odds that this was more than chance are {odds(self.change.evidence)}."

    def _lasting(self) -> str:
        change = self.change
        began = self.model.began
        like = like_rows_move(self.change)
        there = " there" * (change.where is not true)
        gradually = "gradually " * (change.pace == "gradual")
        if change.pace == "continual":
            told = f"{'has kept' if change.until is None else 'kept'} moving {self.rows}."
            if self.comparisons:
                told += f" In its largest move it {self._movements(there)}."
            told += f" The mix of rows moved too: among like rows it {like}." * bool(like)
        elif like:
            told = (
                f"{gradually}{like} among like rows{f' {self.rows}' * bool(there)}. "
                f"The mix of rows moved too, so in all it {self._movements(there)}."
            )
        else:
            moved = self._movements(f" {self.rows}") if self.comparisons else f"changed {self.rows}"
            told = f"{gradually * (not moved.startswith('stayed'))}{moved}."
        if change.recurs_from is not None:
            earlier = f"from {began(change.recurs_from)}" if change.recurs_from else "at the start"
            told += f" That was a return to how things stood {earlier}."
        if change.until is not None:
            return f"{told} It was undone from {began(change.until)}."
        return told + " It may be no more than a long swing." * (change.evidence < DOUBTFUL)

    def _movements(self, place: str) -> str:
        own, *others = self.comparisons
        rest = (other.movement if own.is_level else other.movement.removeprefix("went ") for other in others)
        return f"{own.movement}{place}" + "".join(f", and {movement} elsewhere" for movement in rest)

    def _episode(self) -> str:
        verb, end = ("has been", "it has not passed yet") if self.change.until is None else ("was", "it passed")
        if not self.comparisons:
            return f"{verb} unusual {self.rows}; {end}."
        (before, during), *others = (comparison.in_words for comparison in self.comparisons)
        place = f" {self.rows}" * (self.change.where is not true)
        rest = "".join(f" (elsewhere {now}, against {earlier})" for earlier, now in others)
        return f"{verb} {during}{place}, against {before} before{rest}; {end}."


def periods_of(change: Change) -> list[Period]:
    """Both, or none."""
    before = change.period_before
    after = change.period_after
    return [before, after] if before and after else []


def comparisons_of(change: Change, rows: str) -> list[RatePair]:
    """The `rows` that changed, then the others. Each needs rows in both periods, and the others need the first."""
    found = []
    for name, rate_in in (rows, _matched), ("elsewhere", _unmatched):
        rates = list(map(rate_in, periods_of(change)))
        if not rates or not all(rate.rows for rate in rates):
            break
        found.append(RatePair(name, *rates))
    return found


def _rate_of(counts: Counts, exact: bool) -> Rate:
    return Rate(counts.confirming_positive, counts.matched, exact)


def _matched(period: Period) -> Rate:
    return _rate_of(period.counts, period.exact)


def _unmatched(period: Period) -> Rate:
    return Rate(period.counts.infirming_positive, period.counts.total - period.counts.matched, period.exact)


def when_of(model: ModelText, change: Change) -> str:
    dates = model.dates
    is_noise = change.kind == "noise"
    if is_noise and change.until is not None:
        return dates.during(change.onset, change.until)
    if change.pace == "gradual":
        return dates.between(*change.onset_range)
    is_going_on = is_noise or (change.pace == "continual" and change.until is None)
    return f"{'since' if is_going_on else 'from'} {dates.onset(change.onset, change.onset_range)}"
