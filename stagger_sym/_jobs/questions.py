"""Questions that are answered by counting a file's rows: how a rule does over time, and how two periods differ."""

from __future__ import annotations

import datetime
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Bools
from stagger_sym._data.matching import match_frame
from stagger_sym._data.periods import extent_in_words, read_period
from stagger_sym._data.times import Scale, Times
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._evidence import Counts, from_totals
from stagger_sym._files.batch import Batch, as_datetimes, by_label, joined, times_in, weights_in
from stagger_sym._files.columns import tidy_label
from stagger_sym._files.label_condition import columns_of
from stagger_sym._files.names import match
from stagger_sym._files.table import Table
from stagger_sym._jobs.checks import check_labels, leak_in_words
from stagger_sym._jobs.leaks import leaks_among
from stagger_sym._jobs.place import Place
from stagger_sym._jobs.reading import Input, open_table
from stagger_sym._learners.comparison import compare, encoded
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.binding import ColumnFacts, bound
from stagger_sym._logic.parsing import as_written, countable
from stagger_sym._logic.wording import printable, value_in_words
from stagger_sym._models.default import Stagger
from stagger_sym._results.comparison import Comparison
from stagger_sym._results.terms import Term, rounded, term_exprs, term_sums, terms_of

Every = Literal["day", "week", "month"]

_UNITS: dict[Every, str] = {"day": "1d", "week": "1w", "month": "1mo"}
# Unless it is told which, a check takes the shortest unit that gives no more periods than this.
MAX_PERIODS = 31


class LabelledRows:
    """The labelled rows of an input, read as `learn` reads them."""

    def __init__(self, given: Input) -> None:
        self._given = given
        self.unlabelled = 0
        self.table: Table = open_table(given, Stagger(None if given.positive is None else tidy_label(given.positive)))

    def __iter__(self) -> Iterator[Batch]:
        with closing(Place(self.table, None, None, sort=self._given.sort, kept=False).batches()) as batches:
            for batch in batches:
                self.unlabelled += batch.about["positive"].null_count()
                batch, _ = by_label(batch)
                yield batch[
                    np.flatnonzero(batch.about["positive"].is_not_null().to_numpy() & (weights_in(batch.about) > 0))
                ]
        check_labels(self.table)

    @property
    def outcome(self) -> str:
        """What a positive row is: "late is yes"."""
        reading = self.table.reading
        if "hits" in reading.roles:
            return f"{printable(reading.roles['hits'])} out of {printable(reading.roles['weight'])}"
        if reading.label:
            return printable(reading.label.text)
        return f"{printable(reading.roles['label'])} is {value_in_words(reading.target.labels.positive)}"

    @property
    def rate_name(self) -> str:
        is_counted = "hits" in self.table.reading.roles
        return f"The share of {self.outcome}" if is_counted else f"The share of rows where {self.outcome}"


@dataclass(frozen=True)
class Check:
    rule: Boolean
    outcome: str
    overall: Counts
    every: Every | None
    periods: dict[datetime.date, Counts]  # by first day; only those that have rows
    lacking: int  # rows that lack a value which the rule needs
    lacking_matched: int  # those of them that it matches
    lacked: list[str]  # the columns in which those lack one
    unlabelled: int
    terms: list[Term]


def check_file(given: Input, rule: str, every: Every | None) -> Check:
    """Only counts and the columns' values are held, so a file may be of any length."""
    names = sorted({atom.attribute for atom in as_written(rule).atoms(Atom)})
    for name in names:
        for role, taken in (
            ("the label", [given.target, *columns_of(given.label)]),
            ("the time", [given.time]),
            ("the count", [given.weight, given.out_of]),
        ):
            if match(name, list(filter(None, taken))):
                raise StaggerError(f"column {name!r} gives {role}, so the rule cannot use it")
    rows = LabelledRows(replace(given, use=tuple(names)))
    lacking = 0
    sums = []
    lacking_matched = 0
    lacked = set[str]()
    read = dict(zip(names, rows.table.reading.used, strict=True))
    values: dict[str, set[str | bool]] = {name: set() for name in names}
    written = countable(as_written(rule))
    by_term = np.zeros((len(term_exprs(written)), 5))
    for batch in rows:
        # A column that has shown no value yet is not in the batch.
        empty = pl.Series([None] * len(batch))
        frame = pl.DataFrame({name: batch.attributes.get_column(own, default=empty) for name, own in read.items()})
        matched, missing = match_frame(rule, frame if names else batch.about)
        weights = weights_in(batch.about)
        by_term += term_sums(written, partial(_holds, frame), batch.about["positive"].to_numpy(), weights)
        lacking += round(weights[missing].sum())
        lacking_matched += round(weights[missing & matched].sum())
        lacked |= {name for name in names if (missing & matched & _is_missing(frame[name])).any()}
        sums.append(_by_day(batch.about.with_columns(matched=matched, weight=weights), every))
        for cells in (cells for cells in frame if not cells.dtype.is_numeric()):
            values[cells.name].update(cells.drop_nulls().unique())
    columns = {name: _column(rows.table, own, values[name]) for name, own in read.items()}
    expr = bound(rule, columns)
    terms = [replace(term, expr=bound(term.expr, columns)) for term in terms_of(written, rounded(by_term))]
    days = pl.concat(sums)
    dated = days.drop_nulls("day")
    if every is None and len(dated):
        fitting = (unit for unit in _UNITS if dated["day"].dt.truncate(_UNITS[unit]).n_unique() <= MAX_PERIODS)
        every = next(fitting, "month")
    periods = dated.group_by(pl.col("day").dt.truncate(_UNITS[every or "day"])).sum().sort("day")
    counted = {start: from_totals(*map(round, totals)) for start, *totals in periods.iter_rows()}
    overall = from_totals(*map(round, days.drop("day").sum().row(0)))
    return Check(
        expr, rows.outcome, overall, every, counted, lacking, lacking_matched, sorted(lacked), rows.unlabelled, terms
    )


def _holds(frame: pl.DataFrame, term: Boolean) -> Bools:
    return match_frame(term, frame)[0]


def _is_missing(cells: pl.Series) -> Bools:
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null().to_numpy()


def _by_day(about: pl.DataFrame, every: Every | None) -> pl.DataFrame:
    """The arguments of `from_totals` for each day. Rows that have no date are under null."""
    has_dates = "time" in about.columns and about["time"].dtype.is_temporal()
    if every and not has_dates:
        raise StaggerError("--every needs dates, and these times are plain numbers")
    day = as_datetimes(times_in(about).local).dt.date() if has_dates else pl.repeat(None, pl.len(), dtype=pl.Date)
    matched = pl.col("matched")
    positive = pl.col("positive")
    sides = {"both": matched & positive, "matched": matched, "positive": positive, "all": pl.lit(True)}
    totals = {name: (pl.col("weight") * side).sum() for name, side in sides.items()}
    return about.with_columns(day=day).group_by("day").agg(**totals)


def _column(table: Table, name: str, values: set[str | bool]) -> ColumnFacts:
    kind = table.reading.columns[name].kind
    if kind == "ignored":
        raise StaggerError(f"column {name!r} of {table.name} holds times; to read it as text, add --nominal {name}")
    return ColumnFacts(None) if kind is None else ColumnFacts(kind == "numeric", values)


def compare_file(given: Input, first: str, second: str) -> tuple[Comparison, LabelledRows]:
    """Every row of the two periods is held, and no other. Rows are numbered as `learn` numbers them."""
    rows = LabelledRows(given)
    count = 0
    ends = Times.of([], None)
    parts: list[Batch] = []
    for batch in rows:
        times = times_in(batch.about)
        if not parts:
            is_number = rows.table.reading.times.kind == "numbers"
            scale = Scale(is_number=is_number) if "time" in batch.about.columns else None
            spans = read_period(first, scale), read_period(second, scale)
        numbers = np.arange(count, count + len(batch))
        count += len(batch)
        ends = _ends(ends.followed_by(times))
        one, other = (span.holds(numbers, times) for span in spans)
        about = batch.about.select("positive").with_columns(
            first=one, second=other, seconds=times.seconds, offsets=times.offsets, weight=weights_in(batch.about)
        )
        parts.append(replace(batch, about=about)[np.flatnonzero(one | other)])
    whole = joined(parts)
    for span, name in zip(spans, ("first", "second"), strict=True):
        if not whole.about[name].any():
            extent = f", {extent_in_words(ends, ends.scale)}" if ends.scale and not span.is_rows else ""
            raise StaggerError(
                f"the period {span.name} holds no rows; {rows.table.name} has {count:,} with a label{extent}"
            )
    # Shocks are read from neighbouring rows, so these must be in order even if the file is not.
    whole = whole[np.argsort(whole.about["seconds"].to_numpy(), kind="stable")]
    schema, kept = encoded(whole.attributes, whole.about["positive"].to_numpy(), weights_in(whole.about))
    if scale:
        kept = replace(kept, times=whole.about["seconds"].to_numpy(), utc_offsets=whole.about["offsets"].to_numpy())
    picked = whole.about["first"].to_numpy(), whole.about["second"].to_numpy()
    # It would pass for an input, and account for the whole difference.
    for name in leaks_among(schema, kept, era=kept.at(np.flatnonzero(max(picked, key=np.count_nonzero)))):
        warnings.warn(leak_in_words(name, rows.table.reading), StaggerWarning, stacklevel=2)
    names = spans[0].name, spans[1].name
    return compare(schema, kept, *picked, names, has_dates=bool(scale and not scale.is_number)), rows


def _ends(times: Times) -> Times:
    """The earliest and the latest, if there are any."""
    known = times.known
    return known[np.array([known.seconds.argmin(), known.seconds.argmax()])] if len(known) else known
