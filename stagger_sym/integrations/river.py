"""A river classifier. Needs the `river` extra."""

# river's interface calls a frame X.
# ruff: noqa: N803

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
from river import base

from stagger_sym import Change, Concept, Model, Stagger
from stagger_sym._data.arrays import Floats
from stagger_sym._data.frames import to_categories
from stagger_sym._data.weights import read_weights
from stagger_sym._learners import stream
from stagger_sym._learners.slips import warn_of_absent_columns
from stagger_sym._logic.atoms import Value
from stagger_sym._models.loading import new_model
from stagger_sym._models.multiclass import MulticlassStagger

__all__ = ["StaggerClassifier"]


class StaggerClassifier(base.MiniBatchClassifier):
    """A classifier that gives one readable rule and dates each change. Text needs no encoding.

    - `positive`: the positive label. True, 1, "yes" and "true" need no naming.
    - `nominal`: the features whose numbers are categories.
    - `learner`: the class `Stagger` or `PaperStagger`; or for more than two classes, `MulticlassStagger`.
    - `options`: the learner's other arguments, such as `{"max_literals": 6}`.

    `model` is the learner itself, for explanations, reports and saving.

    >>> from stagger_sym.datasets import classic
    >>> classifier = StaggerClassifier()
    >>> for x, y in classic(rows_per_concept=200):
    ...     classifier.learn_one(x, y)
    >>> classifier.predict_one({"size": "large", "color": "red", "shape": "square"}), len(classifier.changes)
    (True, 2)
    """

    def __init__(
        self,
        positive: Value | None = None,
        nominal: Iterable[str] | None = None,
        *,
        learner: type[Model] = Stagger,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.positive = positive
        names = [nominal] if isinstance(nominal, str) else [] if nominal is None else list(nominal)
        self.nominal = names or None  # river cannot clone an empty list
        self.learner = learner
        self.options = options
        self.model = new_model(learner, positive, names, options)

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        with self.model._uninterrupted():
            self.model.learn_one(x, y, weight=None if w == 1 else w)
            self._counts.update({y: w} if w else {})

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """The same as learning the frame's rows one by one."""
        self.model.test_then_train(X, y, weight=w)
        labels = to_categories("the labels", y)
        weights = None if w is None else read_weights(w, len(labels.positions))
        counts = np.bincount(labels.positions, weights, minlength=len(labels.distinct)).tolist()
        self._counts.update(
            {labels.distinct[at]: counts[at] for at in labels.in_order_of_appearance(slice(None)) if counts[at]}
        )

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        if self._multiclass:
            return self.model.predict_proba_one(x)
        return self._by_class(*self.model.predict_proba_one(x).values())

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        if self._multiclass:
            return self.model.predict_one(x)
        with self.model._uninterrupted():
            return self._likelier(stream.predict_row(self.model._learner, x))

    def predict_proba_many(self, X: Any) -> Any:
        """A frame like X, with a column for each class. Each row is what `predict_proba_one` gives."""
        chances = self._chances(X)
        by_class = (
            dict(zip(self._classes, chances.T, strict=True))
            if self._multiclass
            else self._by_class(1 - chances, chances)
        )
        frame = nw.from_native(X, eager_only=True)
        if frame.implementation.is_pandas_like():
            return nw.get_native_namespace(frame).DataFrame(by_class, index=nw.maybe_get_index(frame))
        named = {str(label): column for label, column in by_class.items()}  # as river names them
        return nw.from_dict(named, backend=frame.implementation).to_native()

    def predict_many(self, X: Any) -> Any:
        """A series of X's library, with what `predict_one` gives."""
        chances = self._chances(X)
        if self._multiclass:
            labels = [self._classes[row.argmax()] if len(row) else None for row in chances]
        else:
            likelier = np.array([self._likelier(0.0), self._likelier(1.0)], dtype=object)
            labels = likelier[(chances > 0.5).astype(int)].tolist()
        frame = nw.from_native(X, eager_only=True)
        if frame.implementation.is_pandas_like():
            return nw.get_native_namespace(frame).Series(labels, index=nw.maybe_get_index(frame))
        return nw.new_series("", labels, backend=frame.implementation).to_native()

    @property
    def concept(self) -> Concept:
        """The rule that holds now."""
        return self.model.concept

    @property
    def changes(self) -> list[Change]:
        """Drift, recurrence and noise, oldest first."""
        return self.model.changes

    @property
    def _multiclass(self) -> bool:
        return isinstance(self.model, MulticlassStagger)

    @property
    def _classes(self) -> list[Any]:
        return self.model._learner.schema.labels.seen

    @cached_property
    def _counts(self) -> Counter[Any]:
        """Of the labels. Made on first use, since released pickles have none."""
        return Counter()

    def _chances(self, X: Any) -> Floats:
        """The odds of the moment, since river expects a batch to agree with its rows."""
        chances = self.model.test_then_train(X, [None] * len(X))
        with self.model._uninterrupted():
            warn_of_absent_columns(self.model._learner, X)
        return chances

    def _by_class(self, negative: Any, positive: Any) -> dict[Any, Any]:
        """From the chances of the two sides. Labels that stand together against the positive one share theirs."""
        labels = self.model._learner.schema.labels
        seen = [label for label in (labels.negative_seen, labels.positive_seen) if label is not None]
        known: list[Any] = [*seen] or [labels.named]
        if labels.negatives_lumped:
            counts = {label: count for label, count in self._counts.items() if not labels.is_positive(label)}
            others = counts or {labels.negative_seen: 1}
            rows = sum(others.values())
            rest = negative if labels.positive_seen is not None else negative + positive
            offered = {label: rest * count / rows for label, count in others.items()}
            return offered if labels.positive_seen is None else offered | {labels.positive: positive}
        # One truth value implies the other, and river expects both of a binary classifier.
        if len(seen) == 2 or isinstance(known[0], bool):
            return {labels.negative: negative, labels.positive: positive}
        return dict.fromkeys(seen, negative + positive)

    def _likelier(self, chance: float) -> Any:
        """The likeliest class of the likelier side; None before any has been seen."""
        offered = self._by_class(*((0.0, 1.0) if chance > 0.5 else (1.0, 0.0)))
        return max(offered, key=offered.__getitem__, default=None)

    def _unit_test_skips(self) -> set[str]:
        """That check expects False and True before any row, when the labels could be anything."""
        return set() if isinstance(self.positive, bool) else {"check_predict_proba_one_binary"}
