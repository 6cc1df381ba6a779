"""MOA's adaptive random forest, through CapyMOA, which needs Java."""

from __future__ import annotations

import jpype
import polars as pl
from capymoa.classifier import AdaptiveRandomForestClassifier
from capymoa.core import LabeledInstance
from capymoa.stream import Schema

from peer_learners.outcome import Outcome, measure, nominal_columns
from stagger_sym.datasets import Stream

TREES = 30


def adaptive_forest(stream: Stream, max_features: float | str) -> Outcome:
    frame = stream.frame
    values = {name: frame[name].drop_nulls().unique().sort().to_list() for name in nominal_columns(frame)}
    schema = Schema.from_custom([*frame.columns, "label"], "label", {**values, "label": ["no", "yes"]})
    coded = frame.with_columns(pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in values.items())
    rows = coded.cast(pl.Float64).to_numpy(order="c")
    model = AdaptiveRandomForestClassifier(schema, ensemble_size=TREES, max_features=max_features)

    def test_then_train() -> list[float]:
        probabilities = []
        for row, label in zip(rows, stream.labels.tolist(), strict=True):
            instance = LabeledInstance.from_array(schema, row, label)
            votes = model.predict_proba(instance)
            probabilities.append(0.5 if votes is None else votes[1])
            model.train(instance)
        return probabilities

    serializer = jpype.JClass("moa.core.SerializeUtils")
    return measure(test_then_train, lambda: int(serializer.measureObjectByteSize(model.moa_learner)))
