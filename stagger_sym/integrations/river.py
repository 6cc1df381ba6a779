"""A river classifier. Needs the `river` extra."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from river import base

from stagger_sym import Change, Concept, Model, Stagger
from stagger_sym._logic.atoms import Value
from stagger_sym._models.loading import new_model

__all__ = ["StaggerClassifier"]


class StaggerClassifier(base.Classifier):
    """A binary classifier that gives one readable rule and dates each change. Text needs no encoding.

    - `positive`: the positive label. True, 1, "yes" and "true" need no naming.
    - `nominal`: the features whose numbers are categories.
    - `learner`: the class `Stagger` or `PaperStagger`.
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
        nominal: Sequence[str] | None = None,
        *,
        learner: type[Model] = Stagger,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.positive = positive
        self.nominal = nominal or None  # river cannot clone an empty tuple
        self.learner = learner
        self.options = options
        self.model = new_model(learner, positive, nominal, options)

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        self.model.learn_one(x, y)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        return self.model.predict_proba_one(x)

    @property
    def concept(self) -> Concept:
        """The rule that holds now."""
        return self.model.concept

    @property
    def changes(self) -> list[Change]:
        """Drift, recurrence and noise, oldest first."""
        return self.model.changes
