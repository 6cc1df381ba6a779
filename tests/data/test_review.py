import copy
import warnings

import numpy as np
import polars as pl
import pytest

from stagger_sym import PaperStagger, Stagger, StaggerWarning, load
from stagger_sym._cli import run
from stagger_sym._data.arrays import MAX_VALUES
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._data.review import review_schema
from stagger_sym._data.schema import Schema
from stagger_sym._logic.atoms import Atom
from stagger_sym._models.model import record_of
from tests.stores import add_rows

RANDOM = np.random.default_rng(0)
ROW = np.arange(6400)


def reviewed(values, in_use=(), nominal=()):
    """The attribute, the atoms that are gone, and every notice."""
    schema, outcomes, gone, notices = Schema(declared_nominal=list(nominal)), Outcomes(), [], []
    window = outcomes.window
    for value in values:
        schema.add(schema.check({"a": value}))
        add_rows(outcomes, np.array([schema.encode({"a": value}, admit=True)]), [False])
        if window.rows % 64 == 0:
            schema.attributes[0].restore_returned()
            gone += review_schema(schema, window, lambda: in_use)
            notices += schema.notices.values()
            schema.notices.clear()
    return schema.attributes[0], gone, notices


def texts(numbers):
    return [f"v{number}" for number in numbers]


@pytest.mark.parametrize(
    "values",
    [
        ROW[:640],
        -ROW[:640],
        ROW[:640] // 10,
        RANDOM.random(640).cumsum(),
        ROW // 150,
        ROW + RANDOM.normal(0, 3, len(ROW)),
        np.where(ROW % 50 == 0, 1e9, ROW),
        np.where(ROW % 3 == 0, np.nan, ROW)[1:],
        np.r_[ROW[:3000], ROW[:200], ROW[3000:]],
        np.r_[ROW, ROW[-len(ROW) // 5 :]],
    ],
    ids=["rising", "falling", "steps", "uneven", "days", "out of order", "strays", "gaps", "sent again", "slipped"],
)
def test_a_number_that_keeps_reaching_new_values_is_a_clock(values):
    attribute, _, notices = reviewed(values)
    assert not attribute.is_measurement
    assert "'a' only rises or only falls" in notices[-1]


@pytest.mark.parametrize(
    "values",
    [ROW // 100 % 24, ROW // 100 % 31 + 1, ROW % 1440, -(ROW % 3000), [*range(256), *RANDOM.random(256)]],
    ids=["hour", "day", "minute", "countdown", "wandering"],
)
def test_a_number_that_comes_round_is_taken_back_and_stays(values):
    attribute, _, (aside, back) = reviewed(values)
    assert attribute.is_measurement
    assert ("only rises or only falls" in aside, "is used again" in back) == (True, True)


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.random(640),
        ROW[:640] % 24,
        ROW[:640] + RANDOM.normal(0, 50, 640),
        ROW // 400,
        texts(RANDOM.integers(300, size=640)),
    ],
)
def test_ordinary_attributes_are_left_alone(values):
    attribute, gone, notices = reviewed(values)
    assert attribute.is_nominal or attribute.is_measurement
    assert (gone, notices) == ([], [])


@pytest.mark.parametrize("numbers", [ROW[:3000], np.where(ROW % 20 == 19, ROW - 200, ROW)[:3000]])
def test_ids_are_set_aside_with_one_warning_and_then_forgotten(numbers):
    attribute, gone, (notice,) = reviewed(texts(numbers))
    assert (attribute.kind, attribute.codes, len(gone)) == ("ignored", {}, MAX_VALUES)
    assert "'a' holds ids" in notice


@pytest.mark.parametrize(
    "numbers", [ROW[:640] % 200, ROW[:2000] % 1100, np.where(ROW < 3000, ROW, ROW % 3)], ids=["200", "1,100", "later"]
)
def test_text_that_comes_again_is_taken_back(numbers):
    attribute, _, notices = reviewed(texts(numbers))
    assert attribute.is_nominal
    assert {"v0", "v1", "v2"} <= attribute.codes.keys()
    assert "is used again" in notices[1]


def test_what_is_declared_nominal_is_never_set_aside():
    for values in texts(ROW[:640]), ROW[:640], ROW[:640].astype("datetime64[D]"):
        attribute, _, notices = reviewed(values, nominal=["a"])
        assert (attribute.is_nominal, len(attribute.codes), notices) == (True, 640, [])


def test_a_full_attribute_frees_old_values_but_not_those_in_use():
    kept = Atom("a", "=", "v0")
    attribute, gone, (notice,) = reviewed(texts(ROW // 4), in_use=[kept])
    assert "over 1,024 values" in notice
    assert len(attribute.values) == MAX_VALUES
    assert {"v0", "v1599"} <= attribute.codes.keys()
    assert Atom("a", "=", "v1") in gone
    assert kept not in gone
    assert all(attribute.decode(code) == value for value, code in attribute.codes.items())


def panel(rows):
    store = ROW[:rows] % 150
    return pl.DataFrame({"store": texts(store), "id": texts(ROW[:rows]), "late": np.isin(store, [7, 50])})


def test_a_panel_gets_its_rule_and_only_the_ids_a_warning():
    model, frame = Stagger(), panel(2000)
    with pytest.warns(StaggerWarning, match="'id' holds ids") as caught:
        model.test_then_train(frame.drop("late"), frame["late"])
    assert (str(model.concept), model.changes, len(caught)) == ("store is v50 or v7", [], 1)


def test_what_was_told_before_an_hour_came_round_is_withdrawn():
    hour, model = np.arange(20_000) // 200 % 24, Stagger()
    model.test_then_train(pl.DataFrame({"hour": hour}), hour > 14)
    assert (str(model.concept), model.changes) == ("hour > 14", [])


def test_a_large_panel_that_is_taken_back_is_predicted_as_it_is_then_learned():
    row, model = ROW[:1700], Stagger()
    stores = np.select([(row < 1100) | (row % 20 == 0), row < 1600], [row, row % 100], row - 1000)
    frame, labels = pl.DataFrame({"store": texts(stores)}), row % 20 == 0
    with warnings.catch_warnings(action="ignore", category=StaggerWarning):
        model.test_then_train(frame[:1200], labels[:1200])
        expected = copy.deepcopy(model).test_then_train(frame[1200:], labels[1200:]).tolist()
        for x, y, probability in zip(frame[1200:].to_dicts(), labels[1200:], expected, strict=True):
            assert model.predict_proba_one(x)[True] == probability
            model.learn_one(x, y)


def test_a_file_without_rows_holds_no_ids(tmp_path):
    model, frame = Stagger(), panel(400).with_columns(id="secret " + pl.col("id"))
    with pytest.warns(StaggerWarning):
        model.test_then_train(frame.drop("late"), frame["late"])
    model.save(tmp_path / "model.json", rows=False)
    assert b"secret v300" not in (tmp_path / "model.json").read_bytes()
    assert load(tmp_path / "model.json").concept == model.concept


@pytest.mark.parametrize(("learner", "rows"), [(Stagger, 4800), (PaperStagger, 600)])
def test_judgements_do_not_depend_on_batches_or_saving(learner, rows):
    row = ROW[:rows]
    frame = pl.DataFrame({"hour": row // 20 % 24, "id": texts(np.where(row < rows // 2, row, row % 3)), "clock": row})
    frame = frame.with_columns(account=7000 + row, second=86_400 * (row % (rows // 3)) // rows)
    labels = (row // 20 % 24 > 14) | (row >= rows // 2) & (row % 3 == 0)
    whole, pieces, probabilities = learner(), learner(), []
    with warnings.catch_warnings(action="ignore", category=StaggerWarning):
        expected = whole.test_then_train(frame, labels).tolist()
        for start in range(0, rows, rows // 6):
            for x, y in zip(frame[start : start + 40].to_dicts(), labels[start:], strict=False):
                probabilities.append(pieces.predict_proba_one(x).get(True))
                pieces.learn_one(x, y)
            rest = slice(start + 40, start + rows // 6)
            probabilities += pieces.test_then_train(frame[rest].to_pandas(), labels[rest]).tolist()
            pieces = copy.deepcopy(pieces)
    assert probabilities == expected
    assert record_of(pieces).schema == record_of(whole).schema
    used = [one.name for one in record_of(whole).schema.attributes if one.is_nominal or one.is_measurement]
    assert used == ["hour", "id", "second"]


@pytest.mark.parametrize("flags", [[], ["--nominal", "store"]])
def test_the_command_line_takes_a_column_back_after_resuming(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = panel(1500).drop("id")
    frame[:140].write_csv("first.csv")
    frame[140:].write_csv("rest.csv")
    assert run(["learn", "first.csv", "--target", "late", "--save", "model.json", *flags]) == 0
    assert ("holds ids" in capsys.readouterr().err) == (not flags)
    assert run(["learn", "rest.csv", "--resume", "model.json", "--save", "model.json"]) == 0
    assert str(load("model.json").concept) == "store is v50 or v7"
