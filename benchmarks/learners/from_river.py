"""river's learners, row by row."""

from __future__ import annotations

import pickle
from typing import Any

from river import base, compose, forest, linear_model, optim, preprocessing, tree

from learners.outcome import Outcome, measure, nominal_columns
from stagger_sym.datasets import Stream


def hoeffding_tree(stream: Stream, **setting: Any) -> Outcome:
    return _run(tree.HoeffdingTreeClassifier(nominal_attributes=_nominal(stream), **setting), stream)


def adaptive_tree(stream: Stream, **setting: Any) -> Outcome:
    return _run(tree.HoeffdingAdaptiveTreeClassifier(nominal_attributes=_nominal(stream), seed=0, **setting), stream)


def adaptive_forest(stream: Stream, share: float | None = None, **setting: Any) -> Outcome:
    """Ten trees. Each split is chosen among this share of the attributes; by default, their square root."""
    features = "sqrt" if share is None else round(share * stream.frame.width)
    model = forest.ARFClassifier(max_features=features, nominal_attributes=_nominal(stream), seed=0, **setting)
    return _run(model, stream)


def logistic(stream: Stream, rate: float) -> Outcome:
    nominal = nominal_columns(stream.frame)
    scaler, encoder = preprocessing.StandardScaler(), preprocessing.OneHotEncoder(drop_zeros=True)
    if len(nominal) in (0, stream.frame.width):
        features = encoder if nominal else scaler
    else:
        features = (compose.SelectType(str) | encoder) + (compose.Discard(*nominal) | scaler)
    return _run(features | linear_model.LogisticRegression(optim.SGD(rate), intercept_lr=rate), stream)


def _nominal(stream: Stream) -> list[str] | None:
    return nominal_columns(stream.frame) or None


def _run(model: base.Classifier, stream: Stream) -> Outcome:
    rows = [({name: value for name, value in x.items() if value is not None}, y) for x, y in stream]

    def test_then_train() -> list[float]:
        probabilities = []
        for x, y in rows:
            votes = model.predict_proba_one(x)
            probabilities.append(votes.get(True, 0.0) if any(votes.values()) else 0.5)
            model.learn_one(x, y)
        return probabilities

    return measure(test_then_train, lambda: len(pickle.dumps(model)))
