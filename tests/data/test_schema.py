import warnings

import numpy as np
import pandas as pd
import pytest

from stagger_sym import PaperStagger, StaggerError, StaggerWarning
from stagger_sym._data.attributes import MAX_VALUES
from stagger_sym._data.schema import Schema, review_schema
from stagger_sym._data.window import WINDOW_ROWS, Window
from stagger_sym._logic.atoms import Atom

RANDOM = np.random.default_rng(0)


@pytest.fixture
def model():
    model = PaperStagger()
    for number in range(40):
        model.learn_one({"price": number % 7, "color": "rgb"[number % 3], "new": number % 2 == 0}, number % 7 > 3)
    return model


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_none_nan_and_an_absent_key_are_all_missing(model, missing):
    row = dict.fromkeys(["price", "color", "new", "unheard of"], missing)
    assert model.predict_proba_one(row) == model.predict_proba_one({})


def test_numpy_scalars_and_a_pandas_row_are_ordinary(model):
    expected = model.predict_proba_one({"price": 5, "color": "r", "new": True})
    row = {"price": np.int8(5), "color": np.str_("r"), "new": np.True_}
    assert model.predict_proba_one(row) == model.predict_proba_one(pd.Series(row)) == expected


def test_a_value_never_seen_matches_no_value_and_is_not_missing(model):
    model.learn_one({"price": 1}, False)
    simple = [
        factor
        for factor in model.explain_one({"color": "y"}).factors
        if str(factor.expr).startswith(("color=", "missing(color"))
    ]
    assert simple
    assert not any(factor.matched for factor in simple if factor.expr.is_Atom)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"other": "x", "price": "3"}, r"'price' is numeric but got '3'.*nominal=\['price'\]"),
        ({"price": True}, "'price' is numeric but got True"),
        ({"color": 3}, "'color' is nominal but got 3"),
        ({"new": 1}, "'new' is nominal but got 1"),
        ({"price": 10**400}, "'price'.*too large"),
        ({"other": [[1], [2, 3]]}, "'other' holds a list"),
        ({"color": np.zeros(2)}, "'color' holds a ndarray"),
        ({"color": "\udc80"}, "'color'.*Unicode"),
        ({"\udc80": "r"}, "Unicode"),
        (["r", 1], "must be a mapping"),
    ],
)
def test_a_refused_row_names_the_cause_and_changes_nothing(model, row, message):
    before = model.__getstate__()
    for call in model.predict_one, model.explain_one, lambda row: model.learn_one(row, True):
        with pytest.raises(StaggerError, match=message):
            call(row)
    assert model.__getstate__() == before


@pytest.mark.parametrize("label", [None, float("nan"), "third", [True], np.zeros(2), float("inf")])
def test_a_refused_label_changes_nothing(model, label):
    before = model.__getstate__()
    with pytest.raises(StaggerError):
        model.learn_one({"other": "x"}, label)
    assert model.__getstate__() == before


def reviewed(values, in_use=()):
    schema, window, gone = Schema(), Window(), []
    window.reserve(WINDOW_ROWS, 1)
    for value in values:
        schema.add(schema.check({"a": value}))
        window.append(np.array(schema.encode({"a": value}, admit=True)), False, 0.5)
        if window.rows % 64 == 0:
            gone += review_schema(schema, window, lambda: in_use)
    return schema.attributes[0], gone


def test_text_that_never_repeats_is_set_aside_with_one_warning_and_holds_nothing():
    with pytest.warns(StaggerWarning, match="'a' holds ids") as caught:
        attribute, gone = reviewed(f"id{number}" for number in range(1000))
    assert (len(caught), attribute.kind, attribute.codes, len(gone)) == (1, "ignored", {}, 128)


@pytest.mark.parametrize("values", [np.arange(640), -np.arange(640), np.arange(640) // 10, RANDOM.random(640).cumsum()])
def test_a_number_that_moves_one_way_is_a_clock(values):
    with pytest.warns(StaggerWarning, match="'a' only rises or only falls"):
        attribute, _ = reviewed(values)
    assert not attribute.is_measurement


@pytest.mark.filterwarnings("ignore::stagger_sym.StaggerWarning")
def test_a_clock_that_starts_to_wander_is_taken_back():
    assert reviewed([*range(256), *np.random.default_rng(0).random(256)])[0].is_measurement


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.random(640),
        np.arange(640) % 24,
        np.arange(640) + RANDOM.normal(0, 50, 640),
        np.arange(640) // 300,
        [f"shop{number}" for number in RANDOM.integers(300, size=640)],
    ],
)
def test_ordinary_attributes_are_left_alone(values):
    with warnings.catch_warnings(action="error"):
        attribute, gone = reviewed(values)
    assert attribute.is_nominal or attribute.is_measurement
    assert gone == []


def test_a_full_attribute_frees_old_values_but_not_those_in_use():
    kept = Atom("a", "=", "v0")
    with pytest.warns(StaggerWarning, match="over 1,024 values"):
        attribute, gone = reviewed((f"v{number // 4}" for number in range(6400)), in_use=[kept])
    assert len(attribute.values) == MAX_VALUES
    assert {"v0", "v1599"} <= attribute.codes.keys()
    assert Atom("a", "=", "v1") in gone
    assert kept not in gone
    assert all(attribute.decode(code) == value for value, code in attribute.codes.items())
