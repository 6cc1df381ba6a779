"""Bins and the AND move, against the same worked out plainly."""

import math
from itertools import combinations

import numpy as np
import pytest

from stagger_sym._data.arrays import by_column
from stagger_sym._search.bins import MAX_BINS, MISSING_BIN, RARE_BIN, Bins, holding, passing
from stagger_sym._search.bins import Test as BinTest
from stagger_sym._search.conditions import match_rows
from stagger_sym._search.growing import Grower
from stagger_sym._search.narrowing import Residuals, cost_of, gain, narrowings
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
    found = narrowings(bins, codes, residuals, rows, most=len(KINDS), price=1e6)
    assert [one.test.column for one in found] == sorted(filter(best.get, best), key=best.get, reverse=True)
    for one in found:
        assert (one.gain, score(one.test)) == pytest.approx((best[one.test.column],) * 2)
    assert narrowings(bins, codes, residuals, rows, most=2, price=1e6) == found[:2]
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


@pytest.mark.parametrize("negated", [False, True])
def test_a_set_on_bins_holds_where_its_conditions_on_values_do(values, bins, negated):
    tests = BinTest.among(0, [5, 2, 3], negated), bins.ending_at(2, 3)
    expected = (np.isin(values[:, 0], [0, 1, 3]) != negated) & (values[:, 2] <= 2)
    assert holding(bins.encode(values), tests).tolist() == expected.tolist()
    assert match_rows(bins.conditions(tests), False, by_column(values), 0, ROWS).tolist() == expected.tolist()


@pytest.mark.parametrize("stretches", [1, 6])
def test_a_set_takes_the_values_that_pay_for_themselves(random, stretches):
    values = random.integers(200, size=(12_000, 1)).astype(float)
    bins, stretch = Bins.fitted(values, np.array([NOMINAL]), Bins()), np.arange(12_000) * stretches // 12_000
    inside, variances = values[:, 0] % 25 == 3, np.full(12_000, 0.1)
    extra = 0.9 * inside * (stretch >= stretches // 2) + random.normal(0, 0.2, 12_000)
    extra -= (np.bincount(stretch, extra) / np.bincount(stretch))[stretch]
    residuals = Residuals(extra, variances, stretch, np.bincount(stretch, variances))
    (found,) = narrowings(bins, bins.encode(values), residuals, np.arange(12_000), most=1)
    assert holding(bins.encode(values), (found.test._replace(negated=False),)).tolist() == inside.tolist()
    assert cost_of(bins, (found.test,)) == pytest.approx(math.log(2) + 8 * math.log(201))


def test_growing_takes_the_test_that_a_full_search_does(values, random):
    bins = Bins.fitted(values[:, :4], KINDS[:4], Bins())
    codes, rows = bins.encode(values), np.flatnonzero(random.random(ROWS) < 0.6)
    grower = Grower(bins, codes, random.random(ROWS) * (1 + (values[:, 0] % 2 == 1)), np.ones(ROWS), 0.15)

    def score(hits, weight, length, cost):
        return hits - 0.7 * weight - 0.1 * length - 0.01 * cost

    sets = [BinTest.among(0, pair, negated) for pair in combinations(range(2, 6), 2) for negated in (False, True)]
    tests = [*sets, *(test for column in range(3) for test in every_test(bins, column))]
    splits = [test for test in tests if 0 < len(passing(codes, test, rows)) < len(rows)]
    found = grower.narrowed(rows, score, (), most=4)
    assert len(found) == 3
    for one in found:
        own = (grower.scored(rows, (test,), score).score for test in splits if test.column == one.tests[0].column)
        assert one.score == pytest.approx(max(own)) == grower.scored(rows, one.tests, score).score
    assert grower.length_of(found[0].tests) == pytest.approx(1.15)


def test_the_rows_of_a_rare_label_get_bins_of_their_own(random):
    amounts = random.uniform(0, 1000, (20_000, 1))
    cuts = Bins.fitted(amounts, np.array([NUMERIC]), Bins(), amounts[:, 0] > 995).of(0)
    assert abs(cuts - 995).min() < 1
