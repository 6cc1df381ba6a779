"""Bins and the AND move, against the same worked out plainly."""

import math

import numpy as np
import pytest

from stagger_sym._search.bins import MAX_BINS, MISSING_BIN, RARE_BIN, Bins, holding, passing
from stagger_sym._search.narrowing import Residuals, gain, narrowings
from stagger_sym._search.table import NOMINAL, NUMERIC, SET_ASIDE
from tests.kernels import plain

ROWS = 600
KINDS = np.array([NOMINAL, NUMERIC, NUMERIC, SET_ASIDE, NOMINAL, NUMERIC, NUMERIC])


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def values(random):
    """Few values, fractions, whole numbers, ids, more values than bins, a constant, and nothing at all."""
    columns = random.integers(4, size=ROWS), random.normal(size=ROWS), random.integers(6, size=ROWS), np.arange(ROWS)
    values = np.column_stack([*columns, random.integers(500, size=ROWS), np.ones(ROWS), np.full(ROWS, np.nan)])
    values[:, :2][random.random((ROWS, 2)) < 0.1] = np.nan
    return values


@pytest.fixture
def bins(values):
    return Bins.fitted(values, KINDS, Bins())


def plain_bin(value, edges, nominal):
    if math.isnan(value):
        return MISSING_BIN
    if nominal:
        return edges.index(value) if value in edges else RARE_BIN
    return next(code for code in range(1, len(edges)) if value <= edges[code])


def every_test(bins, column):
    ending = filter(None, (bins.ending_at(column, code) for code in range(len(bins.of(column)))))
    sides = {side for test in ending for side in (test, bins.opposite(test))}
    return sorted({side._replace(negated=negated) for side in sides for negated in (False, True)})


def test_each_value_gets_its_bin(values, bins):
    assert (len(bins.of(3)), len(bins.of(4))) == (0, MAX_BINS)
    unseen = np.array([[9, math.inf, -5, 0, -1, 2, 7], [-1, -math.inf, 2.5, 0, 777, 0, -7]])
    rows = np.vstack([values, unseen])
    for column in np.flatnonzero(KINDS != SET_ASIDE):
        edges = bins.of(column).tolist()
        expected = [plain_bin(value, edges, KINDS[column] == NOMINAL) for value in rows[:, column]]
        assert bins.encode(rows)[column].tolist() == expected


def test_a_test_on_bins_holds_where_its_condition_on_values_does(values, bins):
    codes, some = bins.encode(values), np.arange(0, ROWS, 7)
    for test in (test for column in range(3) for test in every_test(bins, column)):
        (condition,) = bins.conditions((test,)).tolist()
        expected = [row for row in some if plain.holds(condition, values[row])]
        assert some[holding(codes, (test,))[some]].tolist() == passing(codes, test, some).tolist() == expected


def test_a_value_that_fills_most_rows_leaves_bins_for_the_others(random):
    amounts = np.where(random.random(5000) < 0.9, 0, random.uniform(1, 100, 5000))[:, np.newaxis]
    assert len(Bins.fitted(amounts, np.array([NUMERIC]), Bins()).of(0)) > 10


def test_the_best_test_of_each_attribute_is_that_of_a_full_search(values, bins, random):
    codes, rows = bins.encode(values), np.flatnonzero(random.random(ROWS) < 0.6)
    residuals = Residuals.timeless(random.normal(size=ROWS), random.uniform(0.05, 0.25, ROWS))

    def score(test):
        inside = passing(codes, test, rows)
        return gain(residuals.values[inside].sum(), residuals.variances[inside].sum()) * (len(inside) < len(rows))

    best = {column: max(map(score, every_test(bins, column)), default=0) for column in range(len(KINDS))}
    found = narrowings(bins, codes, residuals, rows, most=len(KINDS))
    assert [one.test.column for one in found] == sorted(filter(best.get, best), key=best.get, reverse=True)
    for one in found:
        assert (one.gain, score(one.test)) == pytest.approx((best[one.test.column],) * 2)
    assert narrowings(bins, codes, residuals, rows, most=2) == found[:2]
    assert narrowings(bins, codes, residuals, rows[:0], most=2) == []


def test_over_time_a_slice_scores_for_moving_and_not_for_being_off(values, bins):
    stretch, variances, inside = np.arange(ROWS) // 100, np.full(ROWS, 0.2), values[:, 2] <= 1

    def best(extra):
        centred = extra - (np.bincount(stretch, extra) / 100)[stretch]
        residuals = Residuals(centred, variances, stretch, np.bincount(stretch, variances))
        return narrowings(bins, bins.encode(values), residuals, np.arange(ROWS), most=1)[0]

    moved, always = best(0.6 * inside * (stretch >= 3)), best(0.6 * inside)
    assert holding(bins.encode(values), (moved.test,)).tolist() in (inside.tolist(), (~inside).tolist())
    assert moved.gain > 10 * always.gain
