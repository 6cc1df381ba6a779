import pickle

import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, load
from stagger_sym._data.arrays import OTHER_LABEL, WINDOW_ROWS
from stagger_sym._data.outcomes import Outcomes, keep
from stagger_sym._data.times import Times
from stagger_sym._models.model import record_of
from tests.stores import add_rows


def numbered(rows):
    """Each row's one value is its number, and every third is positive."""
    outcomes = Outcomes()
    add_rows(outcomes, np.arange(rows)[:, np.newaxis], np.arange(rows) % 3 == 0)
    return outcomes


@pytest.mark.parametrize("rows", [0, 5, WINDOW_ROWS, WINDOW_ROWS + 1, 2 * WINDOW_ROWS + 100])
def test_a_range_of_the_window_gives_its_rows_oldest_first(rows):
    outcomes = numbered(rows)
    for start, stop in (0, None), (-9, None), (rows - 150, rows - 2), (rows, None), (0, 3), (2, rows + 9):
        expected = [row for row in range(rows)[-WINDOW_ROWS:] if start <= row < (rows if stop is None else stop)]
        assert outcomes.window.values(start, stop).ravel().tolist() == expected
        assert outcomes.positive(start, stop).tolist() == [row % 3 == 0 for row in expected]


def test_the_window_is_the_tail_of_the_store_and_no_copy():
    outcomes = numbered(3 * WINDOW_ROWS)
    keep(np.r_[0:1000:7, 2 * WINDOW_ROWS : 3 * WINDOW_ROWS], outcomes)
    assert outcomes.window.column(0).tolist() == list(range(2 * WINDOW_ROWS, 3 * WINDOW_ROWS))
    assert np.shares_memory(outcomes.window.column(0), outcomes.kept().values)


def test_rows_that_were_put_are_not_seen_until_they_are_learned():
    outcomes = numbered(2)
    outcomes.reserve(3, 1)
    outcomes.store.put(np.array([[2], [3], [4]]), np.ones(3, np.int8))
    outcomes.advance(0.25)
    assert outcomes.window.column(0).tolist() == outcomes.kept().numbers.tolist() == [0, 1, 2]
    assert outcomes.predicted(0).tolist() == [0.5, 0.5, 0.25]


def test_a_late_attribute_and_late_times_were_missing_in_earlier_rows():
    outcomes = numbered(1)
    outcomes.reserve(1, 2)
    outcomes.store.put_times(Times(np.array([60.0]), np.array([3600.0]), None))
    add_rows(outcomes, np.array([[1, 7]]), [True])
    kept = outcomes.kept()
    np.testing.assert_array_equal([kept.values[:, 1], kept.times], [[np.nan, 7], [np.nan, 60]])


def taught(labels):
    model = Stagger(positive="bad")
    model.test_then_train(pl.DataFrame({"a": ["x"] * len(labels)}), labels)
    return model


def test_each_row_keeps_its_own_label_also_through_a_save():
    model = pickle.loads(pickle.dumps(taught(["ok", "bad", "late", "OK", "lost"])))
    model.learn_one({"a": "x"}, "Late")
    record = record_of(model)
    labels = record.schema.labels
    by_code = [labels.negative_seen, labels.positive_seen, *labels.lumped]
    assert [by_code[code] for code in record.kept.label_codes] == ["ok", "bad", "late", "ok", "lost", "late"]
    assert record.kept.labels.tolist() == [0, 1, 0, 0, 0, 0]


def test_endless_labels_share_a_code_and_none_is_saved_without_the_rows(tmp_path):
    model = taught(["bad", "ok", *(f"note {number}" for number in range(300))])
    assert record_of(model).kept.label_codes.tolist() == [1, 0, *range(2, OTHER_LABEL), *[OTHER_LABEL] * 175]
    model.save(tmp_path / "model.json", rows=False)
    assert "note" not in (tmp_path / "model.json").read_text()
    assert load(tmp_path / "model.json").predict_one({"a": "x"}) is False
