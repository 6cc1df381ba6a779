"""Value sets where the rest of the package meets them."""

import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, StaggerWarning, load
from stagger_sym._data.arrays import MAX_VALUES
from stagger_sym._learners.default.learner import DefaultLearner
from stagger_sym._learners.stream import learn_frame
from stagger_sym._logic.atoms import Atom
from stagger_sym._models.model import new_schema


def test_a_set_is_learned_and_survives_a_save(tmp_path):
    random = np.random.default_rng(0)
    dests = random.integers(20, size=3000)
    model = Stagger(nominal=["dest"])
    model.test_then_train(pl.DataFrame({"dest": dests}), random.random(3000) < np.where(dests < 6, 0.7, 0.1))
    model.save(tmp_path / "model.json")
    assert Atom("dest", "in", range(6)) in [segment.expr for segment in load(tmp_path / "model.json").segments]


def test_the_values_of_a_set_in_use_keep_their_codes():
    learner = DefaultLearner(new_schema(None, nominal=["dest"]))
    dests = [*range(MAX_VALUES), *[0] * 2100]
    learner.atoms_in_use = lambda: [Atom("dest", "in", [5, 6])]
    with pytest.warns(StaggerWarning, match="make room"):
        learn_frame(learner, pl.DataFrame({"dest": dests}), [row % 2 == 0 for row in range(len(dests))])
    codes = learner.schema.attributes[0].codes
    assert [value in codes for value in (4, 5, 6, 7)] == [False, True, True, False]
