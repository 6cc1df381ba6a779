import warnings

import numpy as np
import pytest

from stagger_sym import StaggerWarning
from stagger_sym._data.attributes import MAX_VALUES
from stagger_sym._data.schema import Schema, review_schema
from stagger_sym._data.window import WINDOW_ROWS, Window
from stagger_sym._logic.atoms import Atom

RANDOM = np.random.default_rng(0)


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
