"""LightGBM, retrained on all earlier rows after each twentieth of a stream."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import polars as pl
from tables import Run

PARTS, TREES = 20, 70
SETTINGS = {"objective": "binary", "num_leaves": 15, "min_data_in_leaf": 30, "lambda_l2": 5, "cat_smooth": 30}


def parts_of(run: Run) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.linspace(0, len(run.labels), PARTS + 1).astype(int).tolist())]


def retrained(run: Run) -> np.ndarray:
    """The chance of each row after the first part."""
    import lightgbm

    nominal = [at for at, dtype in enumerate(run.frame.dtypes) if not dtype.is_numeric()]
    values = run.frame.with_columns(pl.nth(nominal).rank("dense") - 1).cast(pl.Float64).to_numpy()
    predicted = []
    for part in parts_of(run)[1:]:
        earlier = lightgbm.Dataset(values[: part.start], run.labels[: part.start], categorical_feature=nominal)
        model = lightgbm.train({**SETTINGS, "verbose": -1, "num_threads": 1}, earlier, TREES)
        predicted.append(model.predict(values[part], num_threads=1))
    return np.concatenate(predicted)
