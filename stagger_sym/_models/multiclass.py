"""The model of more than two classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from stagger_sym._data.arrays import Floats
from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError
from stagger_sym._files.names import suggestion
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._learners import stream
from stagger_sym._learners.classes.learner import MulticlassLearner
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Instance, Value
from stagger_sym._models.default import check_max_literals, thinning_to
from stagger_sym._models.model import Model, new_schema
from stagger_sym._models.one_label import OneLabel
from stagger_sym._results.classes import ClassExplanation, ClassRules
from stagger_sym._results.concept import Concept
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.record import Record


class MulticlassStagger(Model):
    """Learns a rule for each of up to 120 classes, and tells one story of how their shares changed.

    It has the calls of a `Stagger`. What is asked of one rule is asked of `model[label]`: that class against the rest.
    `nominal`, `max_literals` and `memory` are as for `Stagger`.

    >>> from stagger_sym.datasets import classic
    >>> frame = classic(rows_per_concept=300).frame
    >>> model = MulticlassStagger()
    >>> model.test_then_train(frame, frame["size"].replace({"medium": "box", "large": "crate", "small": "bag"})).shape
    (900, 3)
    >>> print(model["crate"].concept)
    size is large
    >>> model.predict_one({"size": "small", "color": "red", "shape": "circle"})
    'bag'
    """

    __module__ = "stagger_sym"  # what pickles name
    _learner_type = MulticlassLearner
    _learner: MulticlassLearner

    def __init__(self, nominal: Iterable[str] = (), *, max_literals: int = 40, memory: int | None = None) -> None:
        check_max_literals(max_literals)
        schema = new_schema(None, nominal)
        schema.labels = Labels(classes=[])
        self._learner = MulticlassLearner(schema, max_literals=int(max_literals), thinning=thinning_to(memory))

    @property
    def classes(self) -> list[Value]:
        """In the order in which they first came, which is that of a frame's columns of probabilities."""
        return list(self._learner.schema.labels.classes or ())

    def __getitem__(self, label: Any) -> OneClass:
        code = self._learner.schema.labels.known_class(label)
        if code is None or code >= len(self._learner.classes):
            hint = suggestion(str(label), list(map(str, self.classes)), "the classes are")
            raise StaggerError(f"there is no class {label!r}; {hint}")
        return OneClass(self, code)

    def predict_one(self, x: Instance) -> Any:
        """The likeliest class; None before any has come."""
        probabilities = self.predict_proba_one(x)
        return max(probabilities, key=probabilities.__getitem__, default=None)

    def predict_proba_one(self, x: Instance) -> dict[Any, float]:
        """They sum to 1, over the classes that have come."""
        with self._uninterrupted():
            return dict(zip(self.classes, stream.predict_row(self._learner, x), strict=True))

    def explain_one(self, x: Instance) -> ClassExplanation:  # type: ignore[override]
        """Each class's factors, and how their chances are scaled to this row's prediction."""
        return self._explained(x, lambda member, row: member.explain(row))

    @property
    def concept(self) -> ClassRules:  # type: ignore[override]
        """The rule of each class that holds now, by label."""
        with self._uninterrupted():
            learner = self._learner
            rules = {
                label: OneClass(self, code).concept for code, label in enumerate(self.classes[: len(learner.classes)])
            }
            recent = learner.kept_rows().between(max(learner.era_start, learner.window.start))
            weights = recent.weights.copy()
            for _, rule in ClassRules(rules, None).cases:
                weights[learner.schema.matches(rule.expr, recent.values)] = 0
            learner.update_timeline()
            left = (
                np.bincount(recent.label_codes, weights)
                if weights.any()
                else learner.journal.timeline.baselines.of_classes
            )
            return ClassRules(rules, self.classes[int(np.argmax(left))] if rules else None)

    def _settled_explanation(self, x: Instance) -> ClassExplanation:  # type: ignore[override]
        return self._explained(x, lambda member, row: member.explain_settled(row))

    def _explained(self, x: Instance, explain: Callable[[Learner, Floats], Explanation]) -> ClassExplanation:
        with self._uninterrupted():
            row = stream.encode_row(self._learner, x)[0]
            explained = [
                (label, explain(own, row)) for label, own in zip(self.classes, self._learner.classes, strict=False)
            ]
            return ClassExplanation(dict(sorted(explained, key=lambda pair: -pair[1].probability)))

    @property
    def _of_label(self) -> Learner:
        raise StaggerError("each class has its own rule and search, so ask this of one of them: model[label]")

    def _exportable(self, concept: Concept) -> Concept:
        """A change of many classes has no rule on either side."""
        return concept

    def _page(self) -> str:
        from stagger_sym._views.report.classes import classes_page

        return classes_page(self._learner.record(), self._learner.class_record)

    def __repr__(self) -> str:
        return f"<MulticlassStagger after {self.rows:,} rows: {len(self.classes)} classes>"

    def _repr_html_(self) -> str:
        return self.concept._repr_html_() + (self.changes._repr_html_() or "")  # type: ignore[attr-defined]


class OneClass(OneLabel):
    """One class against the rest. It follows its model, and cannot learn by itself."""

    def __init__(self, model: MulticlassStagger, code: int) -> None:
        self._model = model
        self._code = code
        self._access = model._access

    @property
    def _of_label(self) -> Learner:
        return self._model._learner.classes[self._code]

    def _record_of_label(self) -> Record:
        return self._model._learner.class_record(self._code)

    def _uninterrupted(self) -> Uninterrupted:
        return self._model._uninterrupted()

    def __repr__(self) -> str:
        return f"<{self._model.classes[self._code]!r} against the rest: {self.concept}>"


# doctest passes over a class that names another module.
__test__ = {"MulticlassStagger": MulticlassStagger.__doc__}
