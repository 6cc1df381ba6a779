"""Feeding rows and frames to a learner.

Everything periodic happens at pauses that depend on the row count alone, and a frame is cut into blocks at those
pauses and wherever an attribute first appears. That is why batches of any size give the same results.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from stagger_sym._data.arrays import OTHER_LABEL, UNLABELLED, Bools, Floats, LabelCodes
from stagger_sym._data.frames import FrameEncoder, as_frame, encode_labels, series_by_name
from stagger_sym._data.review import follow_clocks, review_schema, without_clocks
from stagger_sym._data.times import Scale, Times, as_time, read_time, read_times
from stagger_sym._data.weights import read_weights
from stagger_sym._errors import StaggerError
from stagger_sym._learners.learner import Learner
from stagger_sym._learners.redaction import redact_what_is_set_aside, restore_returned_values
from stagger_sym._learners.slips import warn_of_absent_keys, warn_of_another_index, warn_of_unmet_nominal
from stagger_sym._learners.times import mark_rows
from stagger_sym._logic.atoms import Instance

# Pauses come at 1, 2, 4 and 8 rows, then every 16, and spread out as the stream grows, up to this stride.
MAX_PAUSE_STRIDE = 1024
# Rows encoded at a time for prediction, which bounds the memory that a large frame takes.
PREDICTION_BLOCK = 4096

_NO_LABEL = np.array([UNLABELLED], dtype=np.int8)
_ONE_LABEL = list(np.arange(OTHER_LABEL + 1, dtype=np.int8)[:, np.newaxis])  # by code


def next_pause(learner: Learner) -> int:
    rows = learner.store.rows
    power_of_two = 1 << rows.bit_length()
    spread = min(max(power_of_two // (2 * learner.pauses_per_doubling), 16), MAX_PAUSE_STRIDE)
    stride = power_of_two if rows < 16 else spread
    return rows - rows % stride + stride


def encode_row(learner: Learner, x: Instance) -> Floats:
    """A block of one row, encoded without changing the schema."""
    row = learner.schema.encode_familiar(x)
    if row is None or len(x) < len(row):
        if row is None:
            learner.schema.check(x)
            row = learner.schema.encode(x, admit=False)
            learner.schema.give_notices()
        warn_of_absent_keys(learner, x)
    return without_clocks(learner.schema, np.array([row], dtype=float))


def predict_row(learner: Learner, x: Instance) -> Any:
    """P(positive), or a list with the chance of each class."""
    return learner.test_then_train(encode_row(learner, x), _NO_LABEL)[0].tolist()


def predict_settled_row(learner: Learner, x: Instance) -> Any:
    return learner.predict_settled(encode_row(learner, x))[0].tolist()


def learn_row(
    learner: Learner, x: Instance, label: Any, time: Any = None, *, weight: Any = None, predicted: float | None = None
) -> None:
    """`time` is the row's time, or the key under which it holds that. If it was `predicted` before, that is scored."""
    schema = learner.schema
    journal = learner.journal
    weights = None if weight is None else _checked_weights(learner, weight, 1)
    if weights is not None and not weights[0]:
        return
    x, column, time = _without_time_key(x, time, journal.source.time_column)
    seconds, offset, own_scale = (math.nan, 0.0, None) if time is None else read_time(time)
    scale = _agreed_scale(learner, own_scale)
    row = schema.encode_familiar(x)
    new_attributes = schema.check(x) if row is None else {}
    code = schema.labels.code_of(label)
    if not learner.store.rows:
        learner.check_first_rows(x)
    if schema.declared_nominal:
        warn_of_unmet_nominal(schema, x.keys(), learner.store.rows)
    if row is None:
        schema.add(new_attributes, [str(name) for name, value in x.items() if isinstance(value, np.float32)])
        row = schema.encode(x, admit=True)
    pause = next_pause(learner)
    learner.outcomes.reserve(pause - learner.store.rows, len(row))
    if scale:
        times = Times(np.array([seconds]), np.array([offset]), own_scale).told_on(scale)
        first_event = journal.events_logged
        learner.store.put_times(times)
    _put_weights(learner, weights)
    if predicted is not None:
        learner.predicted_earlier[learner.store.rows] = predicted
    _learn_block(learner, np.array([row], dtype=float), _ONE_LABEL[code], slice(None))
    if learner.store.rows == pause:
        _pause(learner)
    if scale:
        journal.source.time_column = column or journal.source.time_column
        mark_rows(journal, times, scale, learner.store.rows, first_event)
    if schema.notices:
        schema.give_notices()


def predict_frame(learner: Learner, frame: Any, between_blocks: Callable[[], None] | None = None) -> Floats:
    encoder = FrameEncoder(learner.schema, frame)
    probabilities = learner.empty_predictions(encoder.rows)
    for start in range(0, encoder.rows, PREDICTION_BLOCK):
        block = slice(start, min(start + PREDICTION_BLOCK, encoder.rows))
        probabilities[block] = learner.predict_settled(without_clocks(learner.schema, encoder.encode(block)))
        if between_blocks:
            between_blocks()
    learner.schema.give_notices()
    return probabilities


def learn_frame(
    learner: Learner,
    frame: Any,
    labels: Any,
    time: Any = None,
    between_blocks: Callable[[], None] | None = None,
    weight: Any = None,
) -> Floats:
    """`time` is the rows' times, one time for them all, or the name of the frame's column of times. So is `weight`.

    If `between_blocks` raises, the learner is as if it had been given the rows so far and no others.
    """
    schema = learner.schema
    window = learner.window
    journal = learner.journal
    frame, column, time = _without_time_column(frame, time)
    frame, weight = _without_weight_column(frame, weight)
    encoder = FrameEncoder(schema, frame)
    weights = None if weight is None else _checked_weights(learner, weight, encoder.rows)
    if encoder.rows and not window.rows:
        learner.check_first_rows(frame)
    times = read_times(time, encoder.rows)
    scale = _agreed_scale(learner, times.scale)
    codes, schema.labels = encode_labels(schema.labels, labels, encoder.rows)
    warn_of_another_index(frame, labels)
    if weights is not None:
        codes[weights == 0] = UNLABELLED
    if schema.declared_nominal and not window.rows:
        warn_of_unmet_nominal(schema, encoder.names)
    learned_times = times[codes != UNLABELLED].told_on(scale) if scale else None
    first_row = window.rows
    first_event = journal.events_logged
    probabilities = learner.empty_predictions(encoder.rows)
    try:
        for block, predicted in _learned_blocks(learner, encoder, codes, learned_times, weights):
            probabilities[block] = predicted
            if between_blocks:
                between_blocks()
    finally:
        if scale and learned_times and window.rows > first_row:
            journal.source.time_column = column or journal.source.time_column
            mark_rows(journal, learned_times[: window.rows - first_row], scale, window.rows, first_event)
    schema.give_notices()
    return probabilities


def _learned_blocks(
    learner: Learner, encoder: FrameEncoder, codes: LabelCodes, times: Times | None, weights: Floats | None
) -> Iterator[tuple[slice, Floats]]:
    """Each block with its predictions, once it has been learned. `times` are those of the rows with a label."""
    schema = learner.schema
    window = learner.window
    labelled = codes != UNLABELLED
    first_row = window.rows
    learned_by = first_row + np.cumsum(labelled)
    arrivals = encoder.arrivals(labelled)
    # From the first row that has a weight the learner works otherwise, so a block ends before that.
    first_weighted = [] if weights is None else np.flatnonzero(labelled & (weights != 1))[:1].tolist()
    start = 0
    while start < encoder.rows:
        unaware = None
        if start in arrivals or start in first_weighted:
            # As `predict_one` would have it, this row is predicted before its new attributes or its weight are known.
            row = without_clocks(schema, encoder.encode(slice(start, start + 1)))
            unaware = learner.test_then_train(row, _NO_LABEL)
            schema.add(arrivals.pop(start, {}), encoder.float32)
        pause = next_pause(learner)
        stops = [encoder.rows, *arrivals, *(row for row in first_weighted if row > start)]
        block = slice(start, min(int(np.searchsorted(learned_by, pause)) + 1, *stops))
        learner.outcomes.reserve(pause - window.rows, len(schema.attributes))
        if times is not None:
            learner.store.put_times(times[window.rows - first_row : learned_by[block.stop - 1] - first_row])
        _put_weights(learner, None if weights is None else weights[block][labelled[block]])
        predicted = _learn_block(learner, encoder.encode(block, labelled[block]), codes[block], labelled[block])
        if unaware is not None:
            predicted[0] = unaware[0]
        if window.rows == pause and _pause(learner):
            encoder.forget_codes()
        yield block, predicted
        start = block.stop


def _learn_block(learner: Learner, rows: Floats, labels: LabelCodes, labelled: Bools | slice) -> Floats:
    """The rows must not reach past the next pause."""
    if learner.schema.clocks:
        follow_clocks(learner.schema, rows[labelled], learner.store.rows, next_pause(learner))
        rows = without_clocks(learner.schema, rows)
    learner.store.put(rows[labelled], labels[labelled])
    return learner.test_then_train(rows, labels)


def _checked_weights(learner: Learner, weight: Any, rows: int) -> Floats:
    weights = read_weights(weight, rows)
    if not learner.takes_weights and not np.isin(weights, (0, 1)).all():
        raise StaggerError("the method of 1986 takes rows one by one, so weights and counts need the default learner")
    return weights


def _put_weights(learner: Learner, weights: Floats | None) -> None:
    if weights is not None and (weights != 1).any():
        learner.store.put_weights(weights)
        learner.store.is_weighted = learner.journal.source.is_weighted = True


def _without_time_key(x: Instance, time: Any, usual: str | None) -> tuple[Instance, str | None, Any]:
    """As `_without_time_column`. A row may lack the `usual` key."""
    if isinstance(time, str) and hasattr(x, "items") and (time in x or time == usual):
        return {name: value for name, value in x.items() if name != time}, time, x.get(time)
    return x, None, time


def _without_column(frame: Any, name: str) -> tuple[Any, Any | None]:
    """The other columns, and this one if the frame has it."""
    table = as_frame(frame)
    columns = series_by_name(table)
    if name not in columns:
        return frame, None
    others = [at for at, other in enumerate(columns) if other != name]
    return table[:, others].to_native() if others else pl.DataFrame(height=len(table)), columns[name]


def _without_weight_column(frame: Any, weight: Any) -> tuple[Any, Any]:
    if not isinstance(weight, str):
        return frame, weight
    frame, column = _without_column(frame, weight)
    if column is None:
        raise StaggerError(f"weight={weight!r} is no column of the frame")
    return frame, column


def _without_time_column(frame: Any, time: Any) -> tuple[Any, str | None, Any]:
    """The attributes; the name of the column of times, if `time` is one; and the times."""
    if not isinstance(time, str):
        return frame, None, time
    frame, column = _without_column(frame, time)
    if column is not None:
        return frame, time, column
    try:
        return frame, None, as_time(time)
    except StaggerError:
        raise StaggerError(f"time={time!r} is neither a column of the frame nor a time in ISO 8601") from None


def _agreed_scale(learner: Learner, new: Scale | None) -> Scale | None:
    """The first time settles it. None if neither the model nor these rows have times."""
    held = learner.journal.source.scale
    if held and new:
        held.check_agrees(new)
    return held or new


def _pause(learner: Learner) -> bool:
    """Do the periodic work, and say whether the schema's codes have changed."""
    has_changed = learner.take_up_given()
    has_changed |= restore_returned_values(learner)
    if not learner.window.is_refilling:
        gone = review_schema(learner.schema, learner.window, learner.atoms_in_use)
        learner.review(gone)
        has_changed |= bool(gone)
        has_changed |= redact_what_is_set_aside(learner)
    if next_pause(learner) - learner.journal.timeline.rows > learner.window.size:
        learner.update_timeline()  # before the window loses those rows
    learner.take_snapshot()
    return has_changed
