"""Setting aside clocks and ids, taking back what proves to be neither, and freeing the codes of old values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import numpy as np

from stagger_sym._data.arrays import MAX_VALUES, UNKNOWN, Floats
from stagger_sym._data.attributes import MAX_DECIMALS, Attribute, Probe
from stagger_sym._data.schema import Schema
from stagger_sym._data.store import Window
from stagger_sym._data.trend import MAX_SCORE, Trend
from stagger_sym._logic.atoms import Atom

# Nothing is said of an attribute on fewer rows than this.
ROWS_TO_JUDGE = 128
# Text is taken for ids when this share of its values differ, and taken back when this share of the latest are repeats.
ID_SHARE = 0.99
REPEAT_SHARE = 0.9
# Reading ids is slow, so the wait for the next probe doubles, up to this many rows.
LONGEST_WAIT = 2**17
# A number is read at every row at first, and in the end once in this many, which evens out rows a little out of order.
LONGEST_STRIDE = 64


def review_schema(schema: Schema, window: Window, atoms_in_use: Callable[[], Iterable[Atom]]) -> list[Atom]:
    """Judge each attribute anew. Returns the atoms of the values that gave up their codes."""
    gone: list[Atom] = []
    has_numbers = any(attribute.kind == "numeric" for attribute in schema.attributes)
    readings = _readings(window, schema.reviewed) if has_numbers else []
    for column, attribute in enumerate(schema.attributes):
        if attribute.kind == "numeric":
            _review_number(schema, attribute, readings[column], window.rows)
            _review_decimals(attribute, window, column, schema.reviewed)
        elif attribute.kind != "categorical" and attribute.name in schema.declared_nominal:  # named on resuming
            attribute.take_back()
            attribute.warned = False
        elif attribute.probe:
            gone += _review_ids(schema, attribute, attribute.probe, window, column)
        elif attribute.kind == "ignored":
            _warn(schema, attribute, "holds ids or times, so it is set aside")
        elif attribute.kind in ("nominal", "codes") and _holds_ids(attribute, window, column):
            attribute.kind, attribute.probe = "ignored", Probe(window.start)
            _warn(schema, attribute, "holds ids, it seems; it is set aside unless its values come again")
        elif attribute.is_full:
            _warn(schema, attribute, f"has over {MAX_VALUES:,} values; those not seen lately make room for new ones")
            in_use = {single for atom in atoms_in_use() for single in atom.singles}
            gone += _release(attribute, set(window.column(column).tolist()), in_use)
        if attribute.is_nominal and attribute.stand_ins:
            _give_up_on_stand_ins(attribute, set(window.column(column).tolist()))
    schema.reviewed = window.rows
    schema.absences = set()
    return gone


def without_clocks(schema: Schema, rows: Floats) -> Floats:
    """A clock that is set aside is missing from every row that a learner gets."""
    if schema.clocks:
        rows = rows.copy()
        rows[:, schema.clocks] = math.nan
    return rows


def follow_clocks(schema: Schema, rows: Floats, first_row: int, next_review: int) -> None:
    """Call with the rows that are about to be learned, since the window will not have their clocks."""
    stride = _stride(next_review)
    for column in schema.clocks:
        trend = schema.attributes[column].trend
        assert trend is not None
        trend.follow_rows(rows[:, column].tolist(), range(-first_row % stride, len(rows), stride))


def _stride(rows: int) -> int:
    return min(max(rows // ROWS_TO_JUDGE, 1), LONGEST_STRIDE)


def _readings(window: Window, since: int) -> list[list[float]]:
    """By column, from this row on. Each is the median of three rows, so that a stray value counts for nothing."""
    stride = _stride(window.rows)
    first = max(since, window.start + 2)
    places = np.arange(window.place(first + -first % stride), window.place(window.rows), stride)
    last, before, earlier = (window.columns.take(places - back, axis=1) for back in range(3))
    # NaN counts as the highest: `fmin` passes over it, and `maximum` does not.
    medians = np.maximum(np.fmin(last, before), np.fmin(np.maximum(last, before), earlier))
    readings: list[list[float]] = medians.tolist()
    return readings


def _review_number(schema: Schema, attribute: Attribute, readings: list[float], rows: int) -> None:
    if attribute.trend is None:
        first = next(filter(math.isfinite, readings), None)
        if first is None:
            return
        # A file of an earlier release may name a clock, and holds no trend.
        attribute.trend = Trend(rows, first, first, first, score=MAX_SCORE * attribute.is_clock)
    trend = attribute.trend
    trend.follow(readings)
    if trend.score < 0:
        trend.rows_measuring += rows - schema.reviewed
    attribute.is_clock = trend.is_clock(rows)
    if not attribute.is_clock:
        attribute.is_redacted = False
        trend.drop_grain()
        _take_back_warning(schema, attribute, "has come back to earlier values")
    elif attribute.is_redacted:
        trend.coarsen(rows)
    elif rows >= ROWS_TO_JUDGE:
        fate = "set aside" if trend.may_be_id else "not used"
        _warn(schema, attribute, f"only rises or only falls, like an id or a time; it is {fate} while it does")


def _review_decimals(attribute: Attribute, window: Window, column: int, since: int) -> None:
    if attribute.decimals is not None:
        values = window.column(column, since)
        values = values[np.isfinite(values)]
        while attribute.decimals <= MAX_DECIMALS and (values.round(attribute.decimals) != values).any():
            attribute.decimals += 1


def _give_up_on_stand_ins(attribute: Attribute, recent: set[float]) -> None:
    """Hashing is slow, so a value that has left the window without coming again is no longer looked for."""
    pairs = attribute.stand_ins.items()
    attribute.stand_ins = {key: stand_in for key, stand_in in pairs if attribute.codes[stand_in] in recent}


def _holds_ids(attribute: Attribute, window: Window, column: int) -> bool:
    if len(attribute.codes) < ID_SHARE * ROWS_TO_JUDGE:
        return False
    codes = window.column(column)
    known = codes[codes >= 0]
    return len(known) >= ROWS_TO_JUDGE and len(np.unique(known)) >= ID_SHARE * len(known)


def _review_ids(schema: Schema, attribute: Attribute, probe: Probe, window: Window, column: int) -> list[Atom]:
    if not probe.is_open:
        probe.is_open = window.rows >= probe.start
        probe.start = max(probe.start, window.rows)
    elif _values_repeat(window.column(column, probe.start)):
        attribute.take_back()
        _take_back_warning(schema, attribute, "repeats its values")
    elif attribute.is_full and window.rows - probe.start >= window.size:
        attribute.probe = Probe(window.rows + min(window.rows, LONGEST_WAIT), is_open=False)
        codes = window.column(column)
        codes[codes >= 0] = UNKNOWN
        return _release(attribute, set(), set())
    return []


def _values_repeat(codes: Floats) -> bool:
    present = codes[~np.isnan(codes)]
    is_repeat = present != UNKNOWN
    is_repeat[np.unique(present, return_index=True)[1]] = False
    return bool(np.count_nonzero(is_repeat[-ROWS_TO_JUDGE:]) >= REPEAT_SHARE * ROWS_TO_JUDGE)


def _release(attribute: Attribute, recent: set[float], in_use: set[Atom]) -> list[Atom]:
    stale = {code: Atom(attribute.name, "=", value) for value, code in attribute.codes.items() if code not in recent}
    codes = sorted(code for code, atom in stale.items() if atom not in in_use)
    attribute.release(list(map(int, codes)))
    return [stale[code] for code in codes]


def _warn(schema: Schema, attribute: Attribute, problem: str) -> None:
    if not attribute.warned:
        attribute.warned = True
        schema.notices[attribute.name] = f"attribute {attribute.name!r} {problem}"


def _take_back_warning(schema: Schema, attribute: Attribute, reason: str) -> None:
    """One that has not been given yet is simply dropped."""
    if attribute.warned:
        attribute.warned = False
        if schema.notices.pop(attribute.name, None) is None:
            schema.notices[attribute.name] = f"attribute {attribute.name!r} {reason}, so it is used again"
