"""A frame is read exactly as its rows would be, whatever its library and types."""

import copy
import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stagger_sym import PaperStagger, Stagger, StaggerError, StaggerWarning
from stagger_sym._data import attributes, frames
from stagger_sym._data.arrays import WINDOW_ROWS
from stagger_sym._models.model import record_of

TEXT, NUMBERS, WHOLE, FLAGS = ["b", None, "a", "b"], [1.5, None, -2.0, 0.0], [7, None, 8, 7], [True, None, False, True]
DECIMALS = [Decimal("1.5"), None, Decimal(-2), Decimal(0)]
LABELS = [True, False, False, True]


def decoded(model):
    record = record_of(model)
    return [record.schema.decode(row) for row in record.kept.values]


def frame_of(series):
    return series.to_frame("a")


def typed(values):
    return [(type(value), value) for value in values]


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        *(
            (pl.Series(TEXT, dtype=dtype), TEXT)
            for dtype in (pl.String, pl.Categorical, pl.Enum(["z", "a", "b"]), pl.Object)
        ),
        *(
            (pd.Series(TEXT, dtype=dtype), TEXT)
            for dtype in (object, "string", "category", "string[pyarrow]", "large_string[pyarrow]")
        ),
        *((pl.Series(NUMBERS, dtype=dtype), NUMBERS) for dtype in (pl.Float64, pl.Float32)),
        *(
            (pd.Series(NUMBERS, dtype=dtype), NUMBERS)
            for dtype in (float, "float16", "Float64", object, "double[pyarrow]", "Sparse[float]")
        ),
        (pl.Series([1.5, float("nan"), -2.0, 0.0]), NUMBERS),
        (pl.Series(DECIMALS), NUMBERS),
        (pd.Series(DECIMALS), NUMBERS),
        (pl.Series(WHOLE, dtype=pl.UInt8), [7.0, None, 8.0, 7.0]),
        (pd.Series(WHOLE, dtype="Int64"), [7.0, None, 8.0, 7.0]),
        (pd.Series(WHOLE, dtype="category"), WHOLE),
        (pl.Series(FLAGS), FLAGS),
        *((pd.Series(FLAGS, dtype=dtype), FLAGS) for dtype in (object, "boolean", "category", "bool[pyarrow]")),
        (pd.Series(LABELS, index=[9, 9, 3, 1]), LABELS),
        (pd.Series(["b", pd.NA, np.nan, pd.NaT], dtype=object), ["b", None, None, None]),
        (pl.concat([pl.Series(TEXT[:2]), pl.Series(TEXT[2:])], rechunk=False), TEXT),
    ],
    ids=lambda part: f"{type(part).__module__[:6]}-{getattr(part, 'dtype', '')}",
)
def test_every_type_of_column_gives_plain_values(series, expected):
    model = PaperStagger()
    model.test_then_train(frame_of(series), LABELS)
    assert typed(row["a"] for row in decoded(model)) == typed(expected)
    by_row = PaperStagger(nominal=["a"] if series.dtype == "category" else [])
    for value, label in zip(series, LABELS, strict=True):
        by_row.learn_one({"a": value}, label)
    assert decoded(by_row) == decoded(model)


@pytest.mark.parametrize(
    "series", [pl.Series(WHOLE), pd.Series(WHOLE), pl.Series(DECIMALS), pd.Series([np.inf, 1, 2, np.inf])]
)
def test_declared_nominal_numbers_are_categories_that_survive_saving(series):
    model = PaperStagger(nominal=["a"])
    model.test_then_train(frame_of(series), LABELS)
    model.test_then_train(frame_of(series), LABELS)
    attribute = record_of(copy.deepcopy(model)).schema.attributes[0]
    assert len(attribute.codes) == len(attribute.values) == len({value for value in series if value == value} - {None})
    assert not [item for item in model.characterizations if "<" in str(item)]


@pytest.mark.parametrize(
    "series",
    [
        pl.Series([datetime.date(2020, 1, day) for day in (1, 2, 3, 4)]),
        pd.Series(pd.period_range("2020-01", periods=4, freq="M")),
        pd.Series(pd.date_range("2020-01-01", periods=4, tz="UTC")),
        pd.Series(pd.date_range("2020-01-01", periods=4), dtype="category"),
    ],
)
def test_dates_are_set_aside_with_a_warning(series):
    model = PaperStagger()
    with pytest.warns(StaggerWarning, match="'a' holds ids or times"):
        model.test_then_train(frame_of(series), LABELS)
    assert model.characterizations == []


STEPS = np.arange(120) * 7 % 4
UUIDS = [uuid.UUID(int=step) for step in STEPS.tolist()]
BANDS = pd.cut(STEPS, [-1, 0, 2, 3])
TENTHS = (STEPS + 1).astype(np.float32) / 10


@pytest.mark.parametrize(
    ("series", "rule"),
    [
        (pd.Series(BANDS), 'a is "(2, 3]"'),
        (pd.Series(BANDS).astype("interval"), 'a is "(2, 3]"'),
        (pd.Series(UUIDS), f"a is {uuid.UUID(int=3)}"),
        (pl.Series(UUIDS, dtype=pl.Object), f"a is {uuid.UUID(int=3)}"),
        (pd.Series(pd.to_timedelta(STEPS, "h")), "a > 150"),
        (pl.Series(STEPS.astype("timedelta64[h]").tolist()), "a > 150"),
        (pd.Series(TENTHS), "a > 0.35"),
        (pl.Series(TENTHS), "a > 0.35"),
    ],
)
def test_a_rule_on_cells_of_other_types_holds_for_those_cells(series, rule):
    model, frame, labels = Stagger(), frame_of(series), STEPS == 3
    model.test_then_train(frame, labels)
    model, rows = copy.deepcopy(model), [{"a": cell} for cell in series.to_numpy()]
    assert str(model.concept) == rule
    assert model.concept.matches(frame).tolist() == list(map(model.concept.matches, rows)) == labels.tolist()
    assert list(map(model.predict_one, rows)) == labels.tolist()


@pytest.mark.parametrize(
    "series", [pl.Series([None] * 4), pl.Series([None] * 4, dtype=pl.String), pd.Series([np.nan] * 4)]
)
def test_an_empty_column_has_no_type_yet(series):
    model = PaperStagger()
    model.test_then_train(frame_of(series), LABELS)
    model.learn_one({"a": "text"}, True)
    assert decoded(model)[-2:] == [{"a": None}, {"a": "text"}]


@pytest.mark.parametrize("library", [pl, pd])
def test_a_frame_with_no_rows_does_nothing(library):
    model, frame = PaperStagger(), library.DataFrame({"a": TEXT})[:0]
    assert model.test_then_train(frame, []).shape == model.predict_proba_many(frame).shape == (0,)


@pytest.mark.parametrize(
    ("frame", "labels", "message"),
    [
        (pl.DataFrame({"new": TEXT, "price": TEXT}), LABELS, "'price' is numeric but got 'b'"),
        (pl.DataFrame({"color": NUMBERS}), LABELS, "'color' is nominal but got 1.5"),
        (pd.DataFrame({"new": [1, 2, 3, "x"]}), LABELS, "'new' is numeric but got 'x'"),
        (pd.DataFrame({"new": [1, 2, 3, 10**400]}, dtype=object), LABELS, "'new'.*too large"),
        (pl.DataFrame({"new": [[1], [2], [], [3]]}), LABELS, "'new'.*list"),
        (pd.DataFrame({"new": [{}, {}, {}, {}]}), LABELS, "'new'.*dict"),
        (pl.DataFrame({"new": [b"a"] * 4}), LABELS, "'new'.*bytes"),
        (pd.DataFrame({"new": [1j] * 4}), LABELS, "'new'.*complex"),
        (pd.DataFrame([[1, 2]] * 4, columns=["x", "x"]), LABELS, "two columns named 'x'"),
        (np.zeros((4, 2)), LABELS, "expected a pandas or Polars DataFrame"),
        (pl.LazyFrame({"new": TEXT}), LABELS, "not a LazyFrame"),
        (pl.DataFrame({"new": TEXT}), LABELS[:3], "4 rows but there are 3 labels"),
        (pl.DataFrame({"new": TEXT}), [True, False, "maybe", True], "'maybe' is a third label"),
        (pl.DataFrame({"new": TEXT}), np.zeros((4, 2)), "labels"),
        (pl.DataFrame({"new": TEXT}), pd.DataFrame(np.eye(4)), "labels"),
        (pl.DataFrame({"new": TEXT}), "name", "labels"),
        (pl.DataFrame({"new": TEXT}), None, "labels"),
        (pd.DataFrame(np.zeros((4, 10_001))), LABELS, "at most 10,000 attributes"),
    ],
)
def test_a_refused_frame_names_the_cause_and_changes_nothing(frame, labels, message):
    model = PaperStagger()
    model.learn_one({"price": 1, "color": "red"}, True)
    before = model.__getstate__()
    with pytest.raises(StaggerError, match=message):
        model.test_then_train(frame, labels)
    assert model.__getstate__() == before


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series, pl.Series, pd.Categorical])
@pytest.mark.parametrize("labels", [["yes", "no", None, "no"], [1.0, 0.0, np.nan, 0.0], [True, False, None, False]])
def test_labels_come_in_any_container_and_a_missing_one_is_not_learned(kind, labels):
    model = PaperStagger()
    assert len(model.test_then_train(pl.DataFrame({"a": list("wxyz")}), kind(labels))) == 4
    assert [row["a"] for row in decoded(model)] == ["w", "x", "z"]
    assert record_of(model).kept.labels.tolist() == [True, False, False]
    assert list(model.predict_proba_one({})) == [labels[1], labels[0]]


def test_column_names_that_are_not_text_meet_the_same_keys():
    model = PaperStagger()
    model.test_then_train(pd.DataFrame([["a"], ["b"]] * 20), [True, False] * 20)
    assert [model.predict_one({0: "a"}), model.predict_one({"0": "b"}), model.concept.matches({0: "a"})] == [1, 0, 1]


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (pd.Series([1, 0, 3, 1], dtype=">i4"), [1.0, 0.0, 3.0, 1.0]),
        (pd.Series([1, None, 2**60, 1], dtype="int64[pyarrow]"), [1.0, None, 2.0**60, 1.0]),
        (pd.Series(WHOLE, dtype=pd.ArrowDtype(pa.dictionary(pa.int8(), pa.int64()))), [7.0, None, 8.0, 7.0]),
        (pd.Series([True, "a", None, False]), [True, "a", None, False]),
        (pd.Series([1, 2.5, Decimal(3), None]), [1.0, 2.5, 3.0, None]),
        (pl.Series(WHOLE, dtype=pl.Int128), [7.0, None, 8.0, 7.0]),
    ],
)
def test_rare_types_and_mixed_objects(series, expected):
    model = PaperStagger()
    model.test_then_train(frame_of(series), LABELS)
    assert typed(row["a"] for row in decoded(model)) == typed(expected)


def test_an_arrow_table_is_read_as_the_same_polars_frame():
    columns = {"text": TEXT, "number": NUMBERS, "flag": FLAGS}
    table, arrow, polars = pa.table(columns), PaperStagger(), PaperStagger()
    arrow.test_then_train(table, table["flag"])
    polars.test_then_train(pl.DataFrame(columns), FLAGS)
    assert decoded(arrow) == decoded(polars) != []


@pytest.mark.parametrize(
    "frame", [pd.DataFrame([[1, 2]], columns=[0, "0"]), pa.table([[1], [2], [3]], names=["a", "0", "0"])]
)
def test_a_repeated_name_is_named(frame):
    with pytest.raises(StaggerError, match="two columns named '0'"):
        PaperStagger().predict_proba_many(frame)


@pytest.mark.filterwarnings("ignore::stagger_sym.StaggerWarning")
@pytest.mark.parametrize(
    ("learner", "limit"),
    [(Stagger, attributes.MAX_VALUES), (PaperStagger, 130)],  # the paper learner takes a step for every value
)
def test_dicts_and_frames_agree_past_the_limit_on_values(learner, limit, monkeypatch):
    """The column fills, meets values that it has no room for, and frees codes for values both new and returning."""
    monkeypatch.setattr(attributes, "MAX_VALUES", limit)
    rows, random = WINDOW_ROWS + 400, np.random.default_rng(0)
    common, rare = random.integers(3, size=rows), 3 + random.integers(3000, size=rows)
    shops = np.where(random.random(rows) < 0.3, common, rare)
    frame = pl.DataFrame({"shop": [f"shop {shop}" for shop in shops]})
    noisy = (shops == np.arange(rows) // 1500) ^ (random.random(rows) < 0.05)
    labels = [None if row % 17 == 0 else label for row, label in enumerate(noisy.tolist())]

    def outcome(model):
        lineage = dict(model.lineage.nodes(data=True)), set(model.lineage.edges)
        afterwards = model.predict_proba_many(frame[:300]).tolist()
        return model.concept, model.characterizations, model.changes, model.history, lineage, afterwards

    by_row, expected, values_held = learner(), [], set()
    schema = record_of(by_row).schema
    for x, y in zip(frame.iter_rows(named=True), labels, strict=True):
        expected.append(by_row.predict_proba_one(x)[True])
        if y is not None:
            by_row.learn_one(x, y)
            values_held.update(schema.attributes[0].codes.keys() & x.values())
    assert len(values_held) > limit

    pandas = frame.to_pandas()
    for table, size in (frame, rows), (frame, 13), (pandas, 97), (pandas.astype("category"), 1000):
        model = learner()
        batches = [slice(start, start + size) for start in range(0, rows, size)]
        assert [p for batch in batches for p in model.test_then_train(table[batch], labels[batch])] == expected
        assert outcome(model) == outcome(by_row)


@pytest.mark.parametrize("late", [[], [None], ["new"], ["new", None]])
@pytest.mark.parametrize("first", [[None], ["^a$", "*", "", None], ["a", "b", "c", "d", "e"]])
def test_a_long_column_of_text_is_numbered_whatever_its_first_cells_show(first, late):
    cells = first * (frames.LONG_COLUMN + 1) + late
    column = frames.to_categories(
        "a", pl.concat([pl.Series("^a$", part, pl.String) for part in (cells[:7], cells[7:])])
    )
    assert [[*column.distinct, None][position] for position in column.positions.tolist()] == cells


def test_rows_that_are_encoded_ahead_get_the_attributes_and_values_that_come_later():
    rows = [
        {"a": "xy"[row % 2] if row < 300 else "z", "b": None if row < 70 else row % 5, "c": None if row < 400 else "w"}
        for row in range(500)
    ]
    model = Stagger()
    for part in rows[:100], rows[100:]:
        frame = pl.DataFrame(part, {"a": pl.String, "b": pl.Int64, "c": pl.String})
        model.test_then_train(frame, np.arange(len(part)) % 3 == 0)
    assert decoded(model) == rows
