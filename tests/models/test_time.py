"""`time=` dates rows, and has no part in learning."""

import pickle
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stagger_sym import Stagger, StaggerError, StaggerWarning, learn_by_key
from stagger_sym._models.model import record_of
from stagger_sym.datasets import classic

STREAM = classic(150)
HOURS = [datetime(2024, 1, 1) + timedelta(hours=row) for row in range(len(STREAM.frame))]
DATED = STREAM.frame.with_columns(at=pl.Series(HOURS))


def kept_times(model):
    return record_of(model).kept.times


def test_changes_carry_their_rows_times_and_a_sharp_rule_changes_alike_with_them(model_class):
    plain, dated = model_class(), model_class()
    plain.test_then_train(STREAM.frame, STREAM.labels)
    dated.test_then_train(DATED, STREAM.labels, time="at")
    assert [change.after.expr for change in dated.changes] == [change.after.expr for change in plain.changes] != []
    for change in [*dated.changes, *(event.change for event in dated.history.events)]:
        assert (change.onset_time, change.detected_time) == (HOURS[change.onset], HOURS[change.detected])
    assert str(dated.changes[0].onset_time.date()) in str(dated.changes[0])
    assert plain.changes[0].onset_time is None


def test_rows_frames_and_a_save_between_them_keep_the_same_times(model_class):
    whole, pieces = model_class(), model_class()
    whole.test_then_train(DATED, STREAM.labels, time="at")
    pieces.test_then_train(STREAM.frame[:170], STREAM.labels[:170], time=HOURS[:170])
    pieces = pickle.loads(pickle.dumps(pieces))
    for x, y in zip(DATED[170:].iter_rows(named=True), STREAM.labels[170:], strict=True):
        pieces.learn_one(x, y, time="at")
    assert record_of(pieces).source == record_of(whole).source
    assert kept_times(pieces).tolist() == kept_times(whole).tolist()
    assert kept_times(whole)[-1] == HOURS[-1].replace(tzinfo=UTC).timestamp()


def test_thinned_rows_keep_their_own_times():
    stream, model = classic(2000), Stagger(memory=4096)
    model.test_then_train(stream.frame, stream.labels, time=np.arange(6000) / 2)
    kept = record_of(model).kept
    assert kept.weights.max() > 1
    assert kept.times.tolist() == (kept.numbers / 2).tolist()


@pytest.mark.parametrize(
    "times",
    [
        ["2024-03-01", "2024-03-02T00:00"],
        [date(2024, 3, 1), date(2024, 3, 2)],
        np.array(["2024-03-01", "2024-03-02"], "M8[D]"),
        pd.Series(pd.to_datetime(["2024-03-01", "2024-03-02"])),
        pd.to_datetime(["2024-03-01", "2024-03-02"]),
        pl.Series([date(2024, 3, 1), date(2024, 3, 2)]),
    ],
)
def test_times_are_read_as_users_hold_them(times):
    model = Stagger()
    model.test_then_train(pl.DataFrame({"a": [1, 2]}), [True, False], time=times)
    assert record_of(model).source.times == {0: "2024-03-01T00:00:00", 1: "2024-03-02T00:00:00"}


def test_times_are_told_in_the_zone_of_the_first():
    model = Stagger()
    model.learn_one({"a": 1}, True, time=datetime(2024, 7, 1, 9, tzinfo=ZoneInfo("Europe/Paris")))
    model.learn_one({"a": 1}, True, time="2024-07-01T08:00Z")
    assert record_of(model).source.time_of(1) == "2024-07-01T10:00:00+02:00"


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("when", "neither a column"),
        (["2024-01-02"], "2 rows but there are 1 times"),
        (["2024-01-02", "3 May"], "'3 May' is no time"),
        ([5, 6], "cannot be followed by plain numbers"),
        ("2024-01-02T00:00Z", "cannot be followed by dates with a time zone"),
    ],
)
def test_bad_times_are_refused_and_change_nothing(time, message):
    model = Stagger()
    model.learn_one({"a": 1}, True, time="2024-01-01")
    saved = pickle.dumps(model)
    with pytest.raises(StaggerError, match=message):
        model.test_then_train(pl.DataFrame({"b": [1, 2]}), [True, False], time=time)
    assert pickle.dumps(model) == saved


def test_times_out_of_order_are_warned_of():
    with pytest.warns(StaggerWarning, match="out of order, first at row 2"):
        Stagger().test_then_train(pl.DataFrame({"a": [1, 2, 3]}), [True, False, True], time=[1, 3, 2])


def test_models_by_key_are_dated():
    models = learn_by_key(DATED.with_columns(y=STREAM.labels, shop=pl.lit("a")), "y", "shop", time="at")
    change = models["a"].changes[0]
    assert change.onset_time == HOURS[change.onset]
    assert "at" not in record_of(models["a"]).schema.index
