import numpy as np
import pandas as pd
import pytest

from stagger_sym import PaperStagger, StaggerError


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


@pytest.mark.filterwarnings("ignore:the row lacks")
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
