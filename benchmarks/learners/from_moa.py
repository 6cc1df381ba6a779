"""MOA's ensembles, through CapyMOA, which needs Java."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import jpype
import polars as pl
from capymoa.classifier import AdaptiveRandomForestClassifier, StreamingGradientBoostedTrees, StreamingRandomPatches
from capymoa.core import LabeledInstance
from capymoa.stream import Schema

from learners.outcome import Outcome, measure, nominal_columns
from stagger_sym.datasets import Stream


def adaptive_forest(stream: Stream, **setting: Any) -> Outcome:
    return _run(AdaptiveRandomForestClassifier, stream, ensemble_size=30, **setting)


def random_patches(stream: Stream, **setting: Any) -> Outcome:
    return _run(StreamingRandomPatches, stream, **setting)


def boosted_trees(stream: Stream, rate: float) -> Outcome:
    """It fails on missing cells, so they get a value of their own.

    It scales its trees' log odds by the rate when it learns, but not when it predicts. That is made up for.
    """
    filled = stream.frame.with_columns(pl.col(pl.String).fill_null("?"), pl.selectors.numeric().fill_null(-1))
    return _run(StreamingGradientBoostedTrees, replace(stream, frame=filled), log_odds_scale=rate, learning_rate=rate)


def _run(learner: type, stream: Stream, log_odds_scale: float = 1, **setting: Any) -> Outcome:
    frame = stream.frame
    values = {name: frame[name].drop_nulls().unique().sort().to_list() for name in nominal_columns(frame)}
    schema = Schema.from_custom([*frame.columns, "label"], "label", {**values, "label": ["no", "yes"]})
    coded = frame.with_columns(pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in values.items())
    rows = coded.cast(pl.Float64).to_numpy(order="c")
    model = learner(schema, **setting)

    def test_then_train() -> list[float]:
        probabilities = []
        for row, label in zip(rows, stream.labels.tolist(), strict=True):
            instance = LabeledInstance.from_array(schema, row, label)
            votes = model.predict_proba(instance)
            no, yes = (1, 1) if votes is None else votes**log_odds_scale
            probabilities.append(yes / (no + yes))
            model.train(instance)
        return probabilities

    return measure(test_then_train, lambda: _bytes_of(model.moa_learner))


def _bytes_of(learner: object) -> float:
    try:
        return int(jpype.JClass("moa.core.SerializeUtils").measureObjectByteSize(learner))
    except jpype.JClass("java.io.NotSerializableException"):
        return math.nan
