"""MOA's ensembles, through CapyMOA, which needs Java."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import jpype
import numpy as np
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
    outcome = by_class(learner, stream.frame, stream.labels.astype(int), 2, **setting)
    no, yes = outcome.probabilities.T**log_odds_scale
    return outcome._replace(probabilities=yes / (no + yes))


def by_class(learner: type, frame: pl.DataFrame, codes: np.ndarray, classes: int, **setting: Any) -> Outcome:
    """Its probabilities have a column for each class."""
    values = {name: frame[name].drop_nulls().unique().sort().to_list() for name in nominal_columns(frame)}
    labels = [f"class {code}" for code in range(classes)]
    schema = Schema.from_custom([*frame.columns, "label"], "label", {**values, "label": labels})
    coded = frame.with_columns(pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in values.items())
    rows = coded.cast(pl.Float64).to_numpy(order="c")
    model = learner(schema, **setting)

    def test_then_train() -> np.ndarray:
        chances = np.full((len(rows), classes), 1 / classes)
        for at, (row, code) in enumerate(zip(rows, codes.tolist(), strict=True)):
            instance = LabeledInstance.from_array(schema, row, code)
            if (votes := model.predict_proba(instance)) is not None:
                chances[at] = np.pad(votes, (0, classes - len(votes)))
            model.train(instance)
        return chances

    return measure(test_then_train, lambda: _bytes_of(model.moa_learner))


def _bytes_of(learner: object) -> float:
    try:
        return int(jpype.JClass("moa.core.SerializeUtils").measureObjectByteSize(learner))
    except jpype.JClass("java.io.NotSerializableException"):
        return math.nan
