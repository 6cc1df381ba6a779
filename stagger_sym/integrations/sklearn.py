"""A scikit-learn classifier. Needs the `sklearn` extra."""

# scikit-learn's interface calls the rows X.
# ruff: noqa: N803, N806

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_like_dataframe, is_polars_dataframe
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from stagger_sym import Change, Concept, Model, Stagger, StaggerError
from stagger_sym._data.arrays import Floats
from stagger_sym._data.frames import as_frame
from stagger_sym._data.labels import Labels, plain
from stagger_sym._data.weights import read_weights
from stagger_sym._learners.slips import warn_of_another_index
from stagger_sym._logic.atoms import Value
from stagger_sym._models.loading import new_model
from stagger_sym._models.multiclass import MulticlassStagger

__all__ = ["EXPECTED_FAILED_CHECKS", "StaggerClassifier"]

# The checks of `check_estimator` that an order-dependent learner cannot meet, with reasons.
EXPECTED_FAILED_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": "the check shuffles the rows, and their order counts"
}


class StaggerClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that learns rows in their order, and ends with the rule that holds for the latest.

    Frames may hold text, categories, booleans and gaps, and the rule uses their column names.

    - `positive`: the class that the rule describes; by default `classes_[1]`.
    - `nominal`: the columns whose numbers are categories. An array's columns are "x0", "x1" and so on.
    - `learner`: the class `Stagger` or `PaperStagger`. With more than two classes, `Stagger` is a `MulticlassStagger`.
    - `options`: the learner's other arguments, such as `{"max_literals": 6}`.

    After fitting, `model_` is the learner itself, for explanations, reports and saving.

    >>> from stagger_sym.datasets import classic
    >>> stream = classic(rows_per_concept=200)
    >>> print(StaggerClassifier().fit(stream.frame[:400], stream.labels[:400]).concept_)
    color is green or shape is circle
    """

    def __init__(
        self,
        positive: Value | None = None,
        nominal: Sequence[str] | None = None,
        *,
        learner: type[Model] = Stagger,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.positive = positive
        self.nominal = nominal
        self.learner = learner
        self.options = options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget all that was learned, then learn these rows in order."""
        self.__dict__.pop("model_", None)
        warn_of_another_index(X, y, stacklevel=4)
        return self._learn(X, _labels(y), None, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning. The first call needs `classes`, unless its rows have both."""
        warn_of_another_index(X, y, stacklevel=4)
        labels = _labels(y)
        if classes is None and not self.__sklearn_is_fitted__() and len(np.unique(labels)) == 1:
            raise StaggerError("these first rows have one class only: name both with classes=")
        return self._learn(X, labels, classes, sample_weight)

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        check_is_fitted(self)
        chances = self.model_.predict_proba_many(self._frame(X, reset=False))
        if isinstance(self.model_, MulticlassStagger):
            by_class = np.zeros((len(chances), len(self.classes_)))
            by_class[:, np.searchsorted(self.classes_, self.model_.classes)] = chances
            return by_class
        positive = chances[:, np.newaxis]
        if len(self.classes_) == 1:
            return np.ones_like(positive)
        return np.where(self._is_positive, positive, 1 - positive)

    def predict(self, X: Any) -> NDArray[Any]:
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    @property
    def concept_(self) -> Concept:
        """The rule that holds now."""
        check_is_fitted(self)
        return self.model_.concept

    @property
    def changes_(self) -> list[Change]:
        """Drift, recurrence and noise, oldest first."""
        check_is_fitted(self)
        return self.model_.changes

    def _learn(self, X: Any, labels: NDArray[Any], classes: Any, sample_weight: Any) -> Self:
        is_first = not self.__sklearn_is_fitted__()
        frame = self._frame(X, reset=is_first)
        check_consistent_length(frame, labels)
        model = self._start(np.unique(labels if classes is None else classes)) if is_first else self.model_
        for given in labels, [] if classes is None else classes:
            if strangers := set(np.unique(given).tolist()) - set(self.classes_.tolist()):
                raise StaggerError(f"{min(strangers)!r} is not among the classes {self.classes_.tolist()}")
        weights = None if sample_weight is None else read_weights(sample_weight, len(labels))
        if is_first and weights is not None and not weights.any():
            raise StaggerError("every sample weight is zero, so there is nothing to learn")
        if weights is not None and not model._learner.takes_weights and (weights % 1 == 0).all():
            # scikit-learn expects of any classifier that a whole weight is so many copies.
            copies = np.arange(len(labels)).repeat(weights.astype(np.int64))
            frame = as_frame(frame)[copies].to_native()
            labels = labels[copies]
            weights = None
        model.test_then_train(frame, labels, weight=weights)
        self.model_: Model = model
        return self

    def _start(self, classes: NDArray[Any]) -> Model:
        if self.learner is MulticlassStagger or (len(classes) > 2 and self._takes_many_classes):
            alike = Labels(classes=[])
            if len(set(map(alike.code_of, classes))) < len(classes):
                raise StaggerError(f"some of the classes {classes.tolist()} differ only in how they are spelled")
            self.classes_ = classes
            return new_model(MulticlassStagger, self.positive, self.nominal, self.options)
        if len(classes) > 2:
            advice = "use Stagger with no positive class and no rule, or OneVsRestClassifier"
            raise StaggerError(f"Only binary classification is supported. For {len(classes):,} classes, {advice}.")
        positive = plain(classes[-1] if self.positive is None else self.positive)
        self._is_positive = [Labels(positive).is_positive(label) for label in classes]
        if len(classes) == 2 and sum(self._is_positive) != 1:
            raise StaggerError(f"the positive label {positive!r} must match exactly one of {classes.tolist()}")
        self.classes_ = classes
        return new_model(self.learner, positive, self.nominal, self.options)

    def _frame(self, X: Any, *, reset: bool) -> Any:
        """As scikit-learn does, this matches columns by position, having checked their names."""
        if is_pandas_like_dataframe(X) or is_polars_dataframe(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if 0 in X.shape:
                raise StaggerError(f"the frame must have rows and columns, and its shape is {X.shape}")
        else:
            # NumPy would make text of the numbers in a list that holds both.
            dtype = object if isinstance(X, list | tuple) else None
            array = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
            X = pl.DataFrame(_series(f"x{number}", column) for number, column in enumerate(array.T))
        names = list(getattr(self, "feature_names_in_", (f"x{number}" for number in range(self.n_features_in_))))
        if is_polars_dataframe(X):
            return X.rename(dict(zip(X.columns, names, strict=True)))
        return X.set_axis(names, axis="columns")

    @property
    def _takes_many_classes(self) -> bool:
        has_rule = isinstance(self.options, Mapping) and not self.options.keys() <= {"max_literals", "memory"}
        return self.learner in (Stagger, MulticlassStagger) and self.positive is None and not has_rule

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._takes_many_classes
        tags.input_tags.allow_nan = True
        return tags


def _labels(y: Any) -> NDArray[Any]:
    labels = np.asarray(column_or_1d(y, warn=True))
    check_classification_targets(labels)
    return labels


def _series(name: str, column: NDArray[Any]) -> pl.Series:
    if column.dtype != object:
        return pl.Series(name, column)
    for cell in column:
        if not isinstance(cell, Hashable):  # scikit-learn asks for this type of error, in these words
            raise TypeError(f"each cell of the argument must be a string or a number, and {name} holds {cell!r}")
    return pl.Series(name, column.tolist(), dtype=pl.Object)
