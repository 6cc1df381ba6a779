"""What is told of tables where no rule decides the label."""

import copy
from itertools import pairwise

import numpy as np
import pytest
from sympy import true

from stagger_sym import Stagger
from stagger_sym._evidence import tally
from stagger_sym._models.model import record_of
from tests.risks import ONSET, ROWS, UNTIL, in_north, learned, risk_table, table

SMALL_MEMORY = 2048
STORIES = [*((name, None) for name in ("rise", "fall", "step", "episode", "return", "ramp")), ("return", SMALL_MEMORY)]
each_story = pytest.mark.parametrize(("name", "memory"), STORIES)


def changes_of(name, memory=None):
    return learned(name, memory=memory)[0].changes


@pytest.mark.parametrize("name", ["steady", "inputs move"])
def test_nothing_is_reported_while_the_odds_of_each_row_stay(name):
    assert learned(name)[0].history.events == ()


def test_shocks_that_a_days_rows_share_are_no_lasting_change():
    assert {event.change.kind for event in learned("daily shocks")[0].history.events} <= {"noise"}


@pytest.mark.parametrize(("brief", "standing"), [(200, [200]), (1000, [1000, 2000])])
def test_the_drift_of_a_sharp_rule_stands_though_a_risk_with_shocks_follows(brief, standing):
    (frame, labels, _), row, model = table("daily shocks"), np.arange(ROWS), Stagger()
    early = np.where(row < brief, frame["plan"] == "monthly", frame["channel"] == "web")
    model.test_then_train(frame, np.where(row < 2 * brief, early, labels))
    assert model.history.events[0].change.onset == pytest.approx(brief, abs=10)
    onsets = [change.onset for change in model.changes if change.kind != "noise"]
    assert onsets[: len(standing)] == pytest.approx(standing, abs=20)


@pytest.mark.parametrize(("name", "sign"), [("rise", 1), ("fall", -1)])
def test_a_change_in_a_slice_is_named_and_dated(name, sign):
    (change,), frame = changes_of(name), table(name).frame[:200]
    assert (change.kind, change.pace, change.until) == ("drift", "abrupt", None)
    assert str(change).endswith("where region is north")
    assert list(map(change.affects, frame.to_dicts())) == in_north(frame).tolist()
    assert change.onset == pytest.approx(ONSET, abs=200)
    assert change.onset_range[0] <= change.onset <= change.onset_range[1] <= change.detected < ONSET + 1500
    assert sign * (change.rate_after - change.rate_before) > 0.35
    assert change.period_after.rate_elsewhere == pytest.approx(change.period_before.rate_elsewhere, abs=0.04)


def test_a_step_in_the_base_rate_is_a_change_for_everyone():
    (change,) = changes_of("step")
    assert (change.kind, change.where, change.until) == ("drift", true, None)
    assert change.onset == pytest.approx(ONSET, abs=200)
    assert change.rate_after > change.rate_before + 0.1


def test_a_change_that_moving_inputs_hide_is_told_by_its_effect_on_like_rows():
    model, rows = Stagger(), risk_table(lambda row, frame: -0.55 * (row >= ONSET), inputs_move_at=ONSET)
    model.test_then_train(*rows.rows(0))
    (change,), unchanged = model.changes, table("inputs move")
    assert change.rate_after == pytest.approx(change.rate_before, abs=0.03)
    assert change.effect == pytest.approx((rows.chances - unchanged.chances)[ONSET:].mean(), abs=0.04)
    assert "among like rows the rate fell by an estimated" in str(change)


def test_an_episode_that_passed_says_until_when():
    (change,) = changes_of("episode")
    assert (change.kind, change.where) == ("noise", true)
    assert (change.onset, change.until) == pytest.approx((ONSET, UNTIL), abs=100)
    assert change.rate_after > change.rate_before + 0.3


def test_a_return_to_the_earlier_rate_is_a_recurrence():
    left, returned = changes_of("return")
    assert (left.kind, returned.kind, returned.recurs_from) == ("drift", "recurrence", 0)
    assert (left.where, left.until) == (returned.where, returned.onset)
    assert (left.onset, returned.onset) == pytest.approx((2500, 5500), abs=250)


def test_a_slow_ramp_is_told_once():
    (change,) = changes_of("ramp")
    assert (change.kind, change.pace, change.where) == ("drift", "gradual", true)
    assert change.onset_range == pytest.approx((2000, 10_000), abs=2000)
    assert change.rate_after > change.rate_before + 0.25


def test_a_rate_that_never_rests_is_not_told_as_dozens():
    kinds = [change.kind for change in changes_of("wandering")]
    assert len(kinds) - kinds.count("noise") <= 6
    assert kinds.count("noise") <= 12


@each_story
def test_every_figure_agrees_with_a_count_of_the_rows(name, memory):
    frame, labels, _ = table(name)
    exact = []
    for change in changes_of(name, memory):
        affected = np.array([change.affects(x) for x in frame.to_dicts()])
        assert change.period_before.stop == change.onset <= change.period_after.start
        for period, rate in (change.period_before, change.rate_before), (change.period_after, change.rate_after):
            rows = slice(period.start, period.stop)
            counts, counted_rate = tally(affected[rows], labels[rows]), labels[rows][affected[rows]].mean()
            assert period.counts == pytest.approx(counts, abs=0 if period.exact else 0.04 * counts.total)
            assert rate == pytest.approx(counted_rate, abs=1e-12 if period.exact else 0.06)
            exact.append(period.exact)
    assert any(exact)
    assert all(exact) or memory


@each_story
def test_the_changes_make_one_story(name, memory):
    model, _ = learned(name, memory=memory)
    assert all(one.after.expr == following.before.expr for one, following in pairwise(model.changes))
    assert model.changes[-1].after.expr == model.concept.expr


@pytest.mark.parametrize(("name", "memory"), [*STORIES, ("wandering", None)])
def test_replaying_the_events_gives_the_changes(name, memory):
    def as_told(change):
        return change.kind, change.onset, change.until, change.pace, change.moved

    (model, _), standing = learned(name, memory=memory), {}
    for number, event in enumerate(model.history.events):
        assert event.number == number
        assert (standing.pop(event.change.id, None) is None) == (event.kind == "reported")
        if event.kind != "withdrawn":
            standing[event.change.id] = as_told(event.change)
    assert standing == {change.id: as_told(change) for change in model.changes}


@pytest.mark.parametrize("between", [lambda model: model, copy.deepcopy], ids=["read", "saved and loaded"])
def test_batches_and_stops_change_nothing_though_rows_are_thinned(between):
    (whole, expected), model, predictions = learned("return", memory=SMALL_MEMORY), Stagger(memory=SMALL_MEMORY), []
    for start, stop in pairwise([0, 1, 700, 2047, 2113, 2900, 2901, 3333, 4224, 5000, 5999, 6336, 6500, 7777, None]):
        predictions += model.test_then_train(*table("return").rows(start, stop)).tolist()
        assert bool(model.changes) or model.rows < 4000
        model = between(model)
    assert len(record_of(model).kept) < model.rows * 2 / 3
    assert predictions == expected.tolist()
    assert (model.concept, model.changes, model.history) == (whole.concept, whole.changes, whole.history)


@pytest.mark.parametrize("name", ["rise", "fall"])
def test_the_share_and_the_rise_of_a_change_are_those_of_the_rows(name):
    (change,) = learned(name)[0].changes
    rows = table(name)
    inside, is_after = change.affects(rows.frame), np.arange(len(rows.labels)) >= change.onset
    assert change.share == pytest.approx(inside[is_after].mean())
    assert change.rise == pytest.approx(rows.labels[inside & is_after].mean() - rows.labels[inside & ~is_after].mean())
