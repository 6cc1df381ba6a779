"""The evidence for a change, on residuals alone."""

import math

import numpy as np
import pytest

from stagger_sym._changes import evidence
from stagger_sym._changes.evidence import Series, Windows

ROWS, RATE = 12_800, 0.3
ROW = np.arange(ROWS)


def series_of(extra=0.0, seed=0):
    """Rows that are predicted at `RATE`, and whose true rate is higher by `extra`."""
    positive = np.random.default_rng(seed).random(ROWS) < RATE + extra
    return Series(ROW, positive - RATE, np.full(ROWS, RATE * (1 - RATE)), np.ones(ROWS))


def shocks_of(series, onsets=()):
    return evidence.shock_variance(series, evidence.stretches_of(series.numbers), onsets)


def dated(series, shocks=0.0):
    return evidence.date(series.numbers, evidence.split_gains(series, shocks))


def daily(spread, rows=100):
    return np.random.default_rng(9).normal(0, spread, ROWS)[ROW // rows]


def test_a_range_of_a_series_goes_by_row_number():
    thinned = Series(*(part[::10] for part in series_of()))
    assert thinned.between(15, 50).numbers.tolist() == [20, 30, 40]


def test_stretches_cover_equal_spans_however_the_rows_are_thinned():
    numbers = np.r_[0:6000:8, 6000:8000]
    assert evidence.stretches_of(numbers, 4).tolist() == (numbers // 2000).tolist()
    assert evidence.stretches_of(np.arange(5)).tolist() == [0] * 5


def test_a_row_is_worth_less_under_shocks_but_less_so_when_thinned():
    series = Series(np.arange(2), np.zeros(2), np.ones(2), np.array([1.0, 9.0]))
    assert series.worth(0).tolist() == [1, 1]
    assert series.worth(1).tolist() == [0.5, 0.9]


@pytest.mark.parametrize("seed", range(5))
def test_independent_rows_show_no_shocks_and_no_change(seed):
    series = series_of(seed=seed)
    assert shocks_of(series) == 0
    assert dated(series).evidence < 3
    assert evidence.partition(series, 0, penalty=9, shortest=0) == []


def test_shocks_are_measured_by_what_they_add_to_a_long_sum():
    assert shocks_of(series_of(daily(0.1))) == pytest.approx(100 * 0.1**2 / (RATE * (1 - RATE)), rel=0.5)


def test_a_known_step_is_no_shock():
    assert shocks_of(series_of(0.4 * (ROW >= 5000)), [5000]) == 0


@pytest.mark.parametrize("step", [0.15, -0.15])
def test_a_step_either_way_is_dated(step):
    found = dated(series_of(step * (ROW >= 9000)))
    assert found.evidence > 50
    assert 8700 < found.earliest <= found.onset <= found.latest < 9300


def test_the_range_of_an_onset_holds_the_true_one():
    found = [dated(series_of(0.1 * (ROW >= 9000), seed)) for seed in range(40)]
    assert sum(one.earliest <= 9000 <= one.latest for one in found) >= 35


def test_predictions_that_were_always_off_are_no_change():
    assert dated(series_of(0.3)).evidence < 3


def test_shocks_discount_the_evidence():
    series = series_of(0.15 * (ROW >= 9000))
    assert dated(series, shocks=4).evidence < dated(series).evidence / 4


def test_evidence_is_the_mean_over_all_onsets():
    found = evidence.date(np.array([10, 20, 30, 40, 50]), np.array([0.0, 30.0, 0.0, 0.0]))
    assert found == (pytest.approx(30 - math.log(4)), 25, 21, 30)


def test_a_partition_finds_each_step_and_keeps_them_apart():
    series = series_of(0.25 * ((ROW >= 3000) & (ROW < 8000)))
    assert evidence.partition(series, 0, penalty=9, shortest=0) == pytest.approx([3000, 8000], abs=100)
    assert np.diff([0, *evidence.partition(series, 0, penalty=9, shortest=4000), ROWS]).min() > 4000


def test_clipping_takes_out_a_storm_and_leaves_a_lasting_change():
    storm, lasting = series_of(0.7 * (ROW >= ROWS - 100)), series_of(0.08 * (ROW >= 6000))
    assert dated(evidence.clipped(storm, 0)).evidence < 7 < dated(storm).evidence
    assert dated(evidence.clipped(lasting, 0)).evidence > 15


@pytest.mark.parametrize("extra", [0.4, -0.28])
def test_the_strongest_window_is_the_episode(extra):
    windows = Windows(series_of(extra * ((ROW >= 5000) & (ROW < 5300))), 0)
    found = windows.strongest(1500, [])
    assert found[1:] == pytest.approx((5000, 5300), abs=25)
    assert windows.weigh(5000, 5300) > 20 > 0 > windows.weigh(7000, 7300)
    other = windows.strongest(1500, [found[1:]])
    assert other is None or other.evidence < 5


def test_a_rise_that_is_not_over_is_no_episode():
    found = Windows(series_of(0.4 * (ROW >= ROWS - 300)), 0).strongest(1500, [])
    assert found is None or found.evidence < 5


def test_a_slope_is_told_from_steps():
    slope, stairs = 0.5 * ((ROW - 3000) / 6000).clip(0, 1), 0.25 * (ROW >= 3000) + 0.25 * (ROW >= 9000)
    assert evidence.ramp(series_of(slope), [5000, 7000], 0) == pytest.approx((3000, 9000), abs=800)
    assert evidence.ramp(series_of(stairs), [3000, 9000], 0) is None


def test_a_slope_reaches_the_steps_that_it_stands_for_and_has_rows_before_it():
    late_surge = 0.05 * (ROW >= 2000) + 0.05 * (ROW >= 6000) + 0.6 * ((ROW - 11_000) / 1000).clip(0, 1)
    assert evidence.ramp(series_of(late_surge), [2000, 6000], 0) is None
    start, stop = evidence.ramp(series_of(0.5 * ROW / ROWS), [2000, 6000], 0)
    assert 0 < start <= 2400
    assert stop >= 5600


@pytest.mark.parametrize("group", [[], [0], [2, 2, 5], [0, 0, 1, 3, 3, 3]])
@pytest.mark.parametrize("count", [0, 8])
def test_sums_by_group_allow_for_empty_groups(group, count):
    group, values = np.array(group, int), np.arange(1.0, len(group) + 1)
    assert evidence.sums_by(group, values, count).tolist() == np.bincount(group, values, count).tolist()


@pytest.mark.parametrize("onsets", [[], [0], [4], [3, 3, 9], [2, 50]])
def test_a_period_starts_at_its_onset(onsets):
    numbers = np.array([2, 3, 5, 9, 10])
    expected = [sum(onset <= number for onset in onsets) for number in numbers]
    assert evidence.periods_of(numbers, onsets).tolist() == expected
