"""Everything in this folder that asks for `model_class` runs on each learner of two classes."""

import warnings
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from stagger_sym import Model, PaperStagger, Stagger, StaggerWarning
from stagger_sym._data.arrays import WINDOW_ROWS


class Run(NamedTuple):
    model: Model
    probabilities: np.ndarray


@pytest.fixture(scope="session", params=[Stagger, PaperStagger], ids=["default", "paper"])
def model_class(request):
    return request.param


@pytest.fixture(autouse=True)
def _no_warnings_about_ids():
    with warnings.catch_warnings(action="ignore", category=StaggerWarning):
        yield


@pytest.fixture(scope="session")
def messy():
    """Longer than the window, with drift, noise, gaps, ids, a clock, and values and attributes that come and go."""
    rows, random = WINDOW_ROWS + 250, np.random.default_rng(0)
    row = pl.int_range(rows)

    def gaps(name):
        return pl.when(pl.Series(random.random(rows) > 0.05)).then(name).alias(name)

    frame = pl.DataFrame(
        {
            "color": random.choice(["red", "green", "blue"], rows),
            "price": random.uniform(0, 100, rows).round(1),
            "member": random.random(rows) < 0.5,
            "late": random.choice(["x", "y"], rows),
        }
    ).with_columns(
        color=pl.when(row > 900, row % 11 == 0).then(pl.lit("mauve")).otherwise(gaps("color")),
        price=gaps("price"),
        member=pl.when(row < 2000).then("member"),
        late=pl.when(row > 333).then("late"),
        id=pl.format("no. {}", row),
        clock=row,
    )
    rule = (
        pl.when(row < 700)
        .then((pl.col("color") == "red") & pl.col("member"))
        .when(row < 1800)
        .then((pl.col("price") > 60) | (pl.col("color") == "blue"))
        .otherwise(pl.col("late") == "x")
    )
    truth = frame.select(rule.fill_null(False)).to_series().to_numpy()
    labels = pl.Series(truth ^ (random.random(rows) < 0.02)).scatter(np.flatnonzero(random.random(rows) < 0.03), None)
    return frame, labels


@pytest.fixture(scope="session")
def unbroken(model_class, messy):
    """The whole of `messy` in one call. Tests must not teach this model more."""
    model = model_class()
    with warnings.catch_warnings(action="ignore", category=StaggerWarning):
        return Run(model, model.test_then_train(*messy))


@pytest.fixture(scope="session")
def outcome():
    """All that a user can read from a model."""

    def read(model):
        lineage = dict(model.lineage.nodes(data=True)), set(model.lineage.edges)
        return model.rows, model.concept, model.characterizations, model.changes, model.history, lineage

    return read
