"""What every model offers."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar, Self

from stagger_sym._data.arrays import Floats
from stagger_sym._data.labels import Labels, plain
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerWarning
from stagger_sym._files import codec
from stagger_sym._files.atomic import write_atomically
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._learners import stream
from stagger_sym._learners.learner import Learner
from stagger_sym._learners.slips import warn_of_absent_columns
from stagger_sym._logic.atoms import Instance, Value
from stagger_sym._models.one_label import OneLabel
from stagger_sym._results.change import Change
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.history import History
from stagger_sym._results.markup import Listing
from stagger_sym._results.record import Record


def new_schema(positive: Value | None, nominal: Iterable[str]) -> Schema:
    names = [nominal] if isinstance(nominal, str) else nominal
    return Schema(Labels(None if positive is None else plain(positive)), sorted(map(str, names)))


class Model(OneLabel):
    """The interface that all learners share. Make a `Stagger`, a `MulticlassStagger` or a `PaperStagger`, not this."""

    _learner_type: ClassVar[type[Learner]]
    _learner: Learner

    def learn_one(self, x: Instance, y: Any, *, time: Any = None, weight: float | None = None) -> None:
        """Learn one row: a mapping from attribute to value, and its label.

        `time` dates the row, and tells which rows share a day's shock. It is a date, a datetime,
        ISO 8601 text or a plain number, or the key under which `x` holds one. The row stands for `weight` rows.
        """
        with self._uninterrupted():
            source = self._learner.journal.source
            early = source.first_out_of_order
            stream.learn_row(self._learner, x, y, time, weight=weight)
            if source.first_out_of_order != early:
                self._warn_of_disorder()

    def predict_one(self, x: Instance) -> Any:
        """The likelier label; the negative one on a tie."""
        with self._uninterrupted():
            labels = self._learner.schema.labels
            return labels.positive if stream.predict_row(self._learner, x) > 0.5 else labels.negative

    def predict_proba_one(self, x: Instance) -> dict[Any, float]:
        """The probability of each label, the negative first."""
        with self._uninterrupted():
            labels = self._learner.schema.labels
            probability = stream.predict_row(self._learner, x)
            return {labels.negative: 1 - probability, labels.positive: probability}

    def test_then_train(self, frame: Any, labels: Any, *, time: Any = None, weight: Any = None) -> Floats:
        """Learn a pandas or Polars frame in order. Returns the P(positive) each row got just before.

        A row whose label is missing is predicted and not learned. A refused frame changes nothing.
        `time` is a time for each row, one for them all, or the name of a column of times, which is then no attribute.
        `weight` is given alike, and says how many rows each stands for. One with 0 is predicted and not learned.
        After Ctrl-C the model has learned the first rows whole, and `rows` says how many.
        """
        with self._uninterrupted() as signals:
            source = self._learner.journal.source
            early = source.first_out_of_order
            probabilities = stream.learn_frame(self._learner, frame, labels, time, signals.deliver, weight)
            if source.first_out_of_order != early:
                self._warn_of_disorder()
            return probabilities

    def predict_proba_many(self, frame: Any) -> Floats:
        """P(positive) for each row of a pandas or Polars frame. Learns nothing.

        These are the settled odds, for rows whose labels are not coming: they do not lean on the latest labels.
        """
        with self._uninterrupted() as signals:
            probabilities = stream.predict_frame(self._learner, frame, signals.deliver)
            warn_of_absent_columns(self._learner, frame)
            return probabilities

    def explain_one(self, x: Instance) -> Explanation:
        """The prior odds and the factors that multiply out to this row's prediction."""
        with self._uninterrupted():
            return self._learner.explain(stream.encode_row(self._learner, x)[0])

    @property
    def rows(self) -> int:
        """How many rows the model has learned in its whole life."""
        return self._learner.window.rows

    @property
    def changes(self) -> list[Change]:
        """Drift, recurrence and noise, oldest first."""
        with self._uninterrupted():
            self._learner.update_changes()
            journal = self._learner.journal
            return Listing(map(self._handing_out(), journal.changes) if journal.changes else [])

    @property
    def history(self) -> History:
        """The log of events, the moves of the search, snapshots of the weights, and accuracy along the stream."""
        with self._uninterrupted():
            history = self._learner.history()
            if not history.events:
                return history
            handed_out = self._handing_out()
            events = (replace(event, change=handed_out(event.change)) for event in history.events)
            return replace(history, changes=tuple(map(handed_out, history.changes)), events=tuple(events))

    def save(self, path: str | os.PathLike[str], *, rows: bool = True) -> None:
        """Write the model as JSON. If that fails, an earlier file at the path is untouched.

        With `rows=False` the file holds none of the rows that were learned, so resuming from it is not exact.
        """
        write_atomically(path, self._encode(rows=rows), self._access)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page that works offline: the rule, its changes, and the search over time."""
        with self._uninterrupted():
            page = self._page()
        write_atomically(path, page.encode(), self._access)

    def _page(self) -> str:
        from stagger_sym._views.report.page import report_page

        return report_page(self._learner.record())

    def _handing_out(self) -> Callable[[Change], Change]:
        """A function that gives a change its times, and makes its rules exportable."""
        dated = self._learner.journal.source.dating()
        return lambda change: replace(
            dated(change), before=self._exportable(change.before), after=self._exportable(change.after)
        )

    @property
    def _of_label(self) -> Learner:
        return self._learner

    def _uninterrupted(self) -> Uninterrupted:
        return Uninterrupted(self._learner.lock)

    def _settled_explanation(self, x: Instance) -> Explanation:
        """As `explain_one`, but it multiplies out to what `predict_proba_many` gives."""
        return self._learner.explain_settled(stream.encode_row(self._learner, x)[0])

    def _encode(self, *, rows: bool) -> bytes:
        with self._uninterrupted():
            return codec.encode(self._learner, rows=rows)

    def _warn_of_disorder(self) -> None:
        row = self._learner.journal.source.first_out_of_order
        message = f"the times are out of order, first at row {row:,} (from 0); rows are learned as they come"
        warnings.warn(message, StaggerWarning, stacklevel=3)

    @classmethod
    def _around(cls, learner: Learner) -> Self:
        model = cls.__new__(cls)
        model._learner = learner
        return model

    def __getstate__(self) -> bytes:
        return self._encode(rows=True)

    def __setstate__(self, state: bytes) -> None:
        self._learner = codec.decode(state, {self._learner_type.name: self._learner_type})

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self.rows:,} rows: {self.concept}>"

    def _repr_html_(self) -> str:
        from stagger_sym._views.notebook import model_html

        with self._reading() as record:
            return model_html(record)


def record_of(model: Model) -> Record:
    """It shares the learner's state, so it is good until the next row is learned."""
    return model._learner.record()
