"""A buffer in front of a model, in which rows wait for their labels."""

from __future__ import annotations

import copy
import hashlib
import heapq
import math
import os
import sys
import zlib
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stagger_sym._data.attributes import check_kind, kind_of
from stagger_sym._data.labels import plain
from stagger_sym._data.times import DAY_SECONDS, Scale, read_time
from stagger_sym._errors import Argument, StaggerError
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._learners import stream
from stagger_sym._logic.atoms import Instance, Value, as_value, is_missing
from stagger_sym._models.keyed import NO_KEY, KeyedModels, by_key, known_labels, load_either, source_of
from stagger_sym._models.model import Model
from stagger_sym._results.waiting import WHOLE_LABEL, LabelCells, LateCounts, News, Waiting, WaitingRow

MAX_ROWS = 1_000_000
MAX_VALUES = 20_000_000
# This many ids are remembered of the rows that wait no more, and as many of the labels that have no row.
REMEMBERED_IDS = 100_000
# They are forgotten this many at a time.
FORGOTTEN_AT_ONCE = 1000
# One mistyped year would end every wait, and make all later rows too late. So a time that is this far ahead of the
# clock, and this many waits, moves it only if the next row's is too.
LEAP_SECONDS = 180 * DAY_SECONDS
LEAP_WAITS = 10


class Arrival(NamedTuple):
    """A row as it comes."""

    id: int | None
    key: str
    x: Instance
    seconds: float
    offset: float
    known: LabelCells
    news: Iterable[News] = ()


class LateLabels:
    """Predicts each row as it comes, and learns it in time order once it is `wait` old and its label has had time.

    - `model`: a `Stagger`, a `PaperStagger` or `KeyedModels`. The waiting rows are saved and loaded with it.
    - `wait`: a `timedelta`, or a number if the times are numbers. It is measured by the rows' own times.
    - `unlabelled`: the label of a row of which nothing is heard. By default such a row is not learned.

    >>> from datetime import date, timedelta
    >>> from stagger_sym import Stagger
    >>> waiting = LateLabels(Stagger(), wait=timedelta(days=7))
    >>> waiting.add("order 1", {"channel": "web"}, date(2025, 3, 1))
    0.5
    >>> waiting.label("order 1", True)
    >>> _ = waiting.add("order 2", {"channel": "shop"}, date(2025, 3, 8))
    >>> waiting.model.rows, len(waiting)
    (1, 1)
    """

    __module__ = "stagger_sym"  # what pickles name

    def __init__(
        self, model: Model | KeyedModels, wait: timedelta | float | None = None, unlabelled: Value | None = None
    ) -> None:
        """A model that has had rows waiting goes on with them, and with its settings unless others are given."""
        self.model = model
        source = source_of(model)
        state = source.waiting or _new_state(model, wait)
        if wait is not None:
            length, is_number = _length_of(wait)
            _check_unit(state.scale, is_number=is_number)
            state.wait = length
            state.wait_is_number = is_number
        if unlabelled is not None:
            state.unlabelled = plain(unlabelled)
        self._state = source.waiting = state
        self._by_id = {row.id: row for row in state.rows if row.id is not None}
        self._lock = model._lock if isinstance(model, KeyedModels) else model._learner.lock
        self._check_unlabelled()

    def add(self, id: Any, x: Instance, time: Any, *, key: Any = None) -> Any:
        """The P(positive) of this row, or that of each class by label, after those whose wait ends
        by its `time` have been learned.

        `id` is text or a number, or None for a row that only `unlabelled` will label. `key` is for `KeyedModels`.
        """
        if (key is not None) != isinstance(self.model, KeyedModels):
            raise StaggerError("KeyedModels need the key of each row, and a single model takes none")
        seconds, offset, scale = read_time(time)
        with Uninterrupted(self._lock):
            self._take_scale(scale)
            own_id = None if id is None else hashed_id(id)
            return self._add(Arrival(own_id, NO_KEY if key is None else str(key), x, seconds, offset, {}))

    def label(self, id: Any, y: Any) -> None:
        """The label of the row with this id. While the row waits, a later label replaces an earlier one."""
        with Uninterrupted(self._lock):
            self._state.labels.code_of(y)
            self._hear(hashed_id(id), News({WHOLE_LABEL: plain(y)}))

    @property
    def counts(self) -> LateCounts:
        """Of the rows and labels that came too late, twice, or not at all."""
        return replace(self._state.counts)

    def __len__(self) -> int:
        """How many rows are waiting."""
        return len(self._state.rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """The same as saving the model."""
        self.model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> LateLabels:
        """Open a saved model, with the rows that wait in it."""
        return cls(load_either(Path(path)))

    def __reduce__(self) -> tuple[Any, ...]:
        return LateLabels, (self.model,)

    def __repr__(self) -> str:
        return f"<LateLabels: {len(self):,} waiting for {self.model!r}>"

    def _add(self, arrival: Arrival) -> Any:
        """A row that is refused is not added, though its time may have ended the wait of others."""
        state = self._state
        model = self._model_of(arrival.key)
        values = self._checked(arrival.x, model)
        seconds = self._after_moving_clock(arrival.seconds)
        self._learn_what_is_due()
        predicted = stream.predict_settled_row(model._learner, values)
        probability = predicted
        if (classes := model._learner.schema.labels.classes) is not None:
            probability = float(np.argmax(predicted or [0]))
            predicted = dict(zip(classes, predicted, strict=True))
        row = WaitingRow(
            seconds, state.rows_added, arrival.offset, arrival.id, arrival.key, values, probability, arrival.known
        )
        if row.id in self._by_id or (row.id in state.gone and self._is_due(seconds)):
            state.counts.repeated_rows += 1
        elif state.learned_through is not None and seconds < state.learned_through:
            state.counts.late_rows += 1
            self._remember(row.id, None)
        else:
            self._hold(row)
        if row.id is None:
            row.heard = next((news.cells for news in arrival.news), None)
        else:
            for news in (*state.early.pop(row.id, ()), *arrival.news):
                self._hear(row.id, news)
        self._learn_what_is_due()
        return predicted

    def _hold(self, row: WaitingRow) -> None:
        state = self._state
        most = min(MAX_ROWS, MAX_VALUES // max(len(state.kinds), 1))
        if len(state.rows) >= most:
            problem = f"{most:,} rows are waiting, which is the limit for rows of this width; shorten "
            raise StaggerError._of(problem, Argument("wait"), ", or give fewer columns or a sample of the rows")
        heapq.heappush(state.rows, row)
        state.rows_added += 1
        if row.id is not None:
            self._by_id[row.id] = row
            state.gone.pop(row.id, None)

    def _hear(self, id: int, news: News) -> None:
        state = self._state
        row = self._by_id.get(id)
        if row is None and id not in state.gone:
            state.counts.unknown_ids += 1
            state.early[id] = [*state.early.get(id, ())[-1:], news]
            _forget_oldest(state.early)
            return
        earlier = state.gone[id] if row is None else _checksum(row.heard)
        is_in_time = row is not None and (news.seconds is None or news.seconds <= row.seconds + state.wait)
        if earlier == _checksum(news.cells):
            state.counts.repeats += 1
        elif earlier:
            state.counts.contradictions += 1
        elif not is_in_time:
            state.counts.late_labels += 1
        if row is not None and is_in_time:
            row.heard = news.cells

    def _learn_what_is_due(self) -> None:
        state = self._state
        while state.rows and self._is_due(state.rows[0].seconds):
            row = state.rows[0]
            label = self._label_of(row)
            if label is not None:
                self._learn(row, label)
            heapq.heappop(state.rows)
            state.counts.unlabelled += row.heard is None
            if row.id is not None:
                del self._by_id[row.id]
            self._remember(row.id, row.heard)

    def _label_of(self, row: WaitingRow) -> Value | None:
        return self._state.unlabelled if row.heard is None else row.heard[WHOLE_LABEL]

    def _learn(self, row: WaitingRow, label: Value) -> None:
        state = self._state
        assert state.scale is not None
        learner = self._model_of(row.key)._learner
        time = state.scale.value(row.seconds, row.offset)
        stream.learn_row(learner, row.values, label, time, predicted=row.probability)
        state.learned_through = row.seconds

    def _model_of(self, key: str) -> Model:
        return self.model._opened(key) if isinstance(self.model, KeyedModels) else self.model

    def _is_due(self, seconds: float) -> bool:
        return self._state.clock is not None and seconds + self._state.wait <= self._state.clock

    def _after_moving_clock(self, seconds: float) -> float:
        """The row's time, which is the clock's if it has none."""
        state = self._state
        if math.isnan(seconds):
            if state.clock is None:
                raise StaggerError("the first row has no time, so it cannot wait")
            return state.clock
        clock = seconds if state.clock is None else state.clock
        is_leap = not state.wait_is_number and seconds - clock > max(LEAP_SECONDS, LEAP_WAITS * state.wait)
        believed = seconds
        if is_leap:
            believed = clock if state.leap is None else min(seconds, state.leap)
        state.clock = max(clock, believed)
        state.leap = seconds if is_leap else None
        return seconds

    def _take_scale(self, scale: Scale | None) -> None:
        state = self._state
        if scale is None:
            return
        _check_unit(scale, is_number=state.wait_is_number)
        state.scale = state.scale or scale
        state.scale.check_agrees(scale)

    def _checked(self, x: Instance, model: Model) -> dict[str, Value]:
        """The row in the types that a model file holds. One that could not be learned is refused now."""
        schema = model._learner.schema
        if schema.encode_familiar(x) is None:
            schema.check(x)
        values = {str(name): _storable(str(name), value) for name, value in x.items() if not is_missing(value)}
        present = {name: value for name, value in values.items() if value is not None}
        kinds = self._state.kinds
        for name in present.keys() - schema.index.keys():
            if name in kinds:
                check_kind(name, kinds[name], present[name])
            else:
                kinds[name] = schema.kind_for(name, present[name])
        return present

    def _check_unlabelled(self) -> None:
        if self._state.unlabelled is not None:
            copy.deepcopy(self._state.labels).code_of(self._state.unlabelled)

    def _remember(self, id: int | None, heard: LabelCells | None) -> None:
        if id is not None:
            self._state.gone[id] = _checksum(heard)
            _forget_oldest(self._state.gone)


def hashed_id(id: Any) -> int:
    """7, 7.0 and "7" are one id. Only the hash is kept, so that a model's file holds no ids."""
    if is_missing(id):
        raise StaggerError("the id is missing")
    text = str(id).removesuffix(".0") if isinstance(id, float | np.floating) else str(id)
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


def _new_state(model: Model | KeyedModels, wait: timedelta | float | None) -> Waiting:
    if wait is None:
        raise StaggerError._of("say how long a row waits for its label with ", Argument("wait"))
    state = Waiting(*_length_of(wait), labels=known_labels(model))
    sources = [source_of(member) for member in by_key(model).values() if source_of(member).scale]
    if sources:
        state.scale = sources[0].scale
        state.clock = state.learned_through = max(source.latest_seconds for source in sources)
    return state


def _length_of(wait: timedelta | float) -> tuple[float, bool]:
    """Also whether it is a plain number."""
    length = wait.total_seconds() if isinstance(wait, timedelta) else wait
    if not isinstance(length, Real) or not 0 <= length < math.inf:
        raise StaggerError(f"wait must be a timedelta or a number, and not negative; got {wait!r}")
    return float(length), not isinstance(wait, timedelta)


def _check_unit(scale: Scale | None, *, is_number: bool) -> None:
    if scale is not None and scale.is_number != is_number:
        needed = "a plain number too" if scale.is_number else "a length of time, such as 7 days"
        raise StaggerError._of(f"the times are {scale}, so ", Argument("wait"), f" must be {needed}")


def _storable(name: str, value: Any) -> Value | None:
    """None for a date, which no model learns from. JSON has no infinity."""
    if type(value) is str:
        return value
    if kind_of(name, value) == "ignored":
        return None
    value = as_value(value)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int):
        return value
    return min(max(float(value), -sys.float_info.max), sys.float_info.max)


def _checksum(cells: LabelCells | None) -> int:
    return 0 if cells is None else 1 + zlib.crc32(repr(sorted(cells.items())).casefold().encode())


def _forget_oldest(remembered: dict[int, Any]) -> None:
    if len(remembered) >= REMEMBERED_IDS + FORGOTTEN_AT_ONCE:
        for id in list(islice(remembered, FORGOTTEN_AT_ONCE)):
            del remembered[id]
