"""The evidence for a change, on sums by block alone."""

import math

import numpy as np
import pytest

from stagger_sym._changes import evidence
from stagger_sym._changes.blocks import BlockSums
from stagger_sym._changes.steps import NEEDED

DAYS = 200
DAY = np.arange(DAYS)
each_seed = pytest.mark.parametrize("seed", range(4))


def sums_of(extra=0.0, shocks=0.0, *, rows=100, rate=0.3, seed=0, days=DAYS):
    """Days that are expected at `rate`, and whose log odds are higher by `extra` and by a shock of this size."""
    random = np.random.default_rng(seed)
    log_odds = math.log(rate / (1 - rate)) + extra + random.normal(0, shocks, days)
    positives = random.binomial(rows, 1 / (1 + np.exp(-log_odds)))
    count = np.full(days, float(rows))
    return BlockSums(count, count * rate, positives - count * rate, count * rate * (1 - rate), np.ones(days))


def step_in(sums):
    return evidence.weigh_step(sums, range(1, len(sums.rows)))


@each_seed
@pytest.mark.parametrize("shocks", [0.0, 0.3, 1.0])
def test_a_level_that_holds_shows_no_step_whatever_its_shocks(shocks, seed):
    assert step_in(sums_of(shocks=shocks, seed=seed)).evidence < 2


@each_seed
@pytest.mark.parametrize(("rise", "shocks"), [(0.3, 0.0), (-0.6, 0.4)])
def test_a_step_is_found_with_its_onset_and_its_size(rise, shocks, seed):
    step = step_in(sums_of(rise * (DAY >= 120), shocks, seed=seed))
    assert step.evidence > NEEDED
    assert step.earliest <= 120 <= step.latest
    assert step.rise == pytest.approx(rise, abs=0.2)


def test_independent_rows_lose_little_by_the_chance_that_they_share_shocks():
    sums = sums_of(0.2 * (DAY >= 100))
    known_to_be_independent = (sums.residual[100:].sum() - sums.residual[:100].sum()) ** 2 / (2 * sums.variance.sum())
    assert step_in(sums).evidence > 0.75 * known_to_be_independent - 8


def test_one_storm_is_no_step_though_it_is_the_last_day():
    assert step_in(sums_of(3.0 * (DAY == DAYS - 1), 0.3, rows=10_000)).evidence < 2


def test_three_days_prove_little_however_many_rows_they_have():
    assert step_in(sums_of(np.array([0, 0, 0.3]), rows=1_000_000, days=3)).evidence < NEEDED


@each_seed
def test_shocks_that_last_a_week_are_no_step(seed):
    weekly = np.random.default_rng([seed, 1]).normal(0, 0.6, DAYS)[DAY // 7]
    step = step_in(sums_of(weekly, seed=seed))
    assert step.evidence < NEEDED
    assert step.shocks.likeness > 0.5


@each_seed
def test_the_ties_of_a_rare_label_are_no_step(seed):
    assert step_in(sums_of(rate=0.002, seed=seed)).evidence < 2


def test_counts_in_the_billions_are_weighed_by_their_shocks():
    assert step_in(sums_of(shocks=0.2, rows=10**9)).evidence < 2
    assert step_in(sums_of(0.3 * (DAY >= 120), 0.2, rows=10**9)).evidence > NEEDED


@pytest.mark.parametrize("size", [0.0, 0.3, 0.8])
def test_the_size_of_shocks_is_measured(size):
    shocks = evidence.shocks_of(sums_of(shocks=size))
    assert shocks.size == pytest.approx(size, abs=0.07 + size / 4)
    assert shocks.size <= shocks.most
    assert shocks.are_plain == (size > 0)


def test_one_block_says_nothing_of_shocks():
    assert evidence.shocks_of(sums_of(days=1)) == evidence.UNKNOWN_SHOCKS


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
@pytest.mark.parametrize("shocks", [0.0, 0.3])
def test_the_error_of_a_sum_is_how_far_it_varies(shocks, unit):
    random = np.random.default_rng(0)
    stretch = np.arange(6400) // 200
    draws = [unit * (random.normal(0, 1, 6400) + random.normal(0, shocks, 32)[stretch]) for _ in range(20)]
    errors = [evidence.error_of_sum(residuals, np.ones(6400), np.ones(6400), stretch) for residuals in draws]
    assert np.median(errors) == pytest.approx(unit * math.sqrt(6400 * (1 + 200 * shocks**2)), rel=0.4)


@pytest.mark.parametrize(("extra", "leads"), [((DAY - 40).clip(0, 120) / 120, True), (1.0 * (DAY >= 100), False)])
def test_a_slope_leads_a_step_only_where_the_rate_built_up(extra, leads):
    slope = evidence.weigh_slope(sums_of(extra), 100 * np.arange(DAYS + 1), [10_000], rises=True)
    assert (slope.lead > 3) == leads
    assert not leads or (slope.start, slope.stop) == pytest.approx((4000, 16_000), abs=2000)
