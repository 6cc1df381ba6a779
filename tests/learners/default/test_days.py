"""What is told of rows that come day by day, and share each day's shock."""

import copy
import functools

import numpy as np
import pytest
from sympy import true

from stagger_sym import Stagger
from tests.risks import in_north, risk_table

DAYS = 160
ROWS_A_DAY = 100
ROWS = DAYS * ROWS_A_DAY
DAY = np.arange(ROWS) // ROWS_A_DAY
DATES = np.datetime64("2024-01-01") + DAY
FIRST = 100  # the day on which something happens
ONSET = FIRST * ROWS_A_DAY
EXTRAS = {
    "steady": lambda frame: 0.0,
    "storm": lambda frame: 2.5 * (DAY == FIRST),
    "outage": lambda frame: 2.5 * (DAY >= FIRST),
    "slice": lambda frame: 1.5 * in_north(frame) * (DAY >= FIRST),
    "undone": lambda frame: 1.5 * ((DAY >= 60) & (DAY < FIRST)),
}


@functools.cache
def table(name, seed=0):
    shocks = np.random.default_rng([seed, 1]).normal(0, 0.35, DAYS)[DAY]
    return risk_table(lambda row, frame: shocks + EXTRAS[name](frame), rows=ROWS, seed=seed)


@functools.cache
def learned(name, seed=0):
    model = Stagger()
    model.test_then_train(*table(name, seed).rows(0), time=DATES)
    return model


def lasting(model):
    return [change for change in model.changes if change.kind != "noise"]


def nights_until(model, is_wanted):
    told = (event for event in model.history.events if event.kind == "reported" and event.row >= ONSET)
    return next(DAY[event.row] - FIRST + 1 for event in told if is_wanted(event.change))


@pytest.mark.parametrize("seed", range(3))
def test_shocks_alone_raise_no_alert(seed):
    assert {event.change.kind for event in learned("steady", seed).history.events} <= {"noise"}


def test_what_a_weekday_does_is_learned_and_not_taken_for_shocks():
    is_weekend = DAY % 7 >= 5
    shocks = np.random.default_rng(1).normal(0, 0.2, DAYS)[DAY]
    frame, labels, _ = risk_table(lambda row, frame: shocks + 1.5 * is_weekend, rows=ROWS)
    frame = frame.with_columns(weekday=(DAY % 7).astype(str))
    model = Stagger()
    model.test_then_train(frame, labels, time=DATES)
    settled = model.predict_proba_many(frame)
    assert settled[is_weekend].mean() == pytest.approx(labels[is_weekend].mean(), abs=0.04)
    assert [change for change in model.changes if change.kind != "noise" or change.onset > ROWS / 3] == []


def test_a_storm_is_told_on_its_day_and_closed_when_it_has_passed():
    model = learned("storm")
    told, *_, closed = (event for event in model.history.events if event.change.onset == ONSET)
    assert (DAY[told.row], told.change.kind, told.change.until) == (FIRST, "noise", None)
    assert (closed.change.id, closed.change.until) == (told.change.id, ONSET + ROWS_A_DAY)
    assert lasting(model) == []


def test_an_episode_that_lasts_gives_way_to_a_drift_with_another_id():
    model = learned("outage")
    assert nights_until(model, lambda change: change.kind == "noise") == 1
    assert nights_until(model, lambda change: change.kind == "drift") <= 6
    (drift,) = (change for change in model.changes if change.onset == ONSET)
    assert (drift.kind, drift.where) == ("drift", true)
    assert drift.rise > 0.4


def test_a_slice_that_moves_among_shocks_is_named_and_told_once():
    (change,) = lasting(learned("slice"))
    assert str(change).endswith("where region is north")
    assert change.onset_range[0] <= ONSET <= change.onset_range[1]
    assert change.detected < ONSET + 2000


def test_a_drift_that_is_undone_stays_a_drift():
    rose, returned = lasting(learned("undone"))
    assert (rose.kind, rose.until, returned.kind) == ("drift", returned.onset, "recurrence")
    assert (rose.onset, returned.onset) == pytest.approx((60 * ROWS_A_DAY, ONSET), abs=ROWS_A_DAY)


@pytest.mark.parametrize("name", EXTRAS)
def test_an_id_keeps_its_meaning(name):
    meanings = {}
    for event in learned(name).history.events:
        meaning = event.change.kind == "noise", event.change.rise > 0
        assert meanings.setdefault(event.change.id, meaning) == meaning


@pytest.mark.parametrize("name", ["storm", "outage", "slice"])
def test_the_order_of_the_rows_within_each_day_leaves_the_story_as_it_is(name):
    def story(model):
        return [(change.kind, change.onset, change.until, change.where) for change in model.changes]

    frame, labels, _ = table(name)
    order = np.lexsort((labels, DAY))
    model = Stagger()
    model.test_then_train(frame[order], labels[order], time=DATES)
    assert story(model) == story(learned(name))


def test_nightly_runs_tell_what_one_run_does():
    model = Stagger()
    for start in range(0, ROWS, 1730):
        rows = slice(start, start + 1730)
        model.test_then_train(*table("outage").rows(rows.start, rows.stop), time=DATES[rows])
        model = copy.deepcopy(model)
    assert model.history.events == learned("outage").history.events


@pytest.mark.parametrize(("rise", "is_told"), [(0.4, False), (3.0, True)])
def test_within_three_days_only_a_gross_change_lasts(rise, is_told):
    times = np.datetime64("2024-01-01T00:00:00") + np.arange(ROWS) * 16
    model = Stagger()
    model.test_then_train(*risk_table(lambda row, frame: rise * (row >= ONSET), rows=ROWS).rows(0), time=times)
    assert bool(lasting(model)) == is_told
    assert not is_told or model.history.events[0].row < ONSET + 40  # about ten minutes


def test_a_change_over_a_long_pause_is_dated_at_its_end():
    model = Stagger()
    rows = risk_table(lambda row, frame: 0.5 * (row >= ONSET), rows=ROWS)
    model.test_then_train(*rows.rows(0), time=DATES + 200 * (DAY >= FIRST))
    assert [change.onset for change in lasting(model)] == [ONSET]


def test_a_gross_change_in_a_short_stream_is_told():
    model = Stagger()
    model.test_then_train(table("steady").frame[:120], (np.arange(120) >= 60) ^ (np.arange(120) % 13 == 5))
    assert [(change.kind, change.onset) for change in model.changes] == [("drift", 60)]
