"""LightGBM, retrained after each part of a stream."""

from __future__ import annotations

from typing import Any

import lightgbm
import numpy as np
import polars as pl
from streams import parts_of

from learners.outcome import Outcome, measure
from stagger_sym.datasets import Stream

SETTINGS = {
    "objective": "binary",
    "num_iterations": 70,
    "num_leaves": 15,
    "min_data_in_leaf": 30,
    "lambda_l2": 5,
    "cat_smooth": 30,
    "num_threads": 1,
    "verbose": -1,
}


def retrained(stream: Stream, parts: int = 20, window: int | None = None, **setting: Any) -> Outcome:
    """On the latest `window` parts, or on all. It has no opinion of the first part."""
    (values, nominal), cuts, model = coded(stream.frame), parts_of(len(stream), parts), None

    def test_then_train() -> np.ndarray:
        nonlocal model
        probabilities = np.full(len(stream), 0.5)
        for number, part in enumerate(cuts[1:], 1):
            earlier = slice(cuts[max(0, number - (window or parts))].start, part.start)
            model = fitted(values[earlier], stream.labels[earlier], nominal, **setting)
            probabilities[part] = model.predict(values[part], num_threads=1)
        return probabilities

    return measure(test_then_train, lambda: len(model.model_to_string()))


def coded(frame: pl.DataFrame) -> tuple[np.ndarray, list[int]]:
    """The cells as numbers, and the places of the nominal columns."""
    nominal = [at for at, dtype in enumerate(frame.dtypes) if not dtype.is_numeric()]
    return frame.with_columns(pl.nth(nominal).rank("dense") - 1).cast(pl.Float64).to_numpy(), nominal


def fitted(values: np.ndarray, labels: np.ndarray, nominal: list[int], **setting: Any) -> lightgbm.Booster:
    return lightgbm.train(SETTINGS | setting, lightgbm.Dataset(values, labels, categorical_feature=nominal))
