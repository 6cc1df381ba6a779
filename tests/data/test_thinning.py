"""Thinning keeps the totals true and the size bounded."""

import copy

import numpy as np
import pytest

from stagger_sym import Stagger, StaggerError
from stagger_sym._data.arrays import WINDOW_ROWS
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._data.thinning import MIN_ROWS, Thinning, thinning_of
from tests.stores import add_rows

SIZE, BLOCK = 8192, 512


def remember(labels, size=SIZE):
    """What is kept after each block. Each row's one value is its number."""
    outcomes, thinning, after_each = Outcomes(), Thinning(size), []
    for stop in range(BLOCK, len(labels) + 1, BLOCK):
        rows = np.arange(stop - BLOCK, stop)
        add_rows(outcomes, rows[:, np.newaxis], labels[rows])
        if thinning.is_due(outcomes.store):
            thinning.thin(outcomes)
        after_each.append(copy.deepcopy(outcomes.kept()))
    return after_each


def labels_at(rate, rows=10 * SIZE):
    return np.random.default_rng(0).random(rows) < rate


def test_nothing_is_thinned_while_it_fits():
    kept = remember(labels_at(0.3, SIZE))[-1]
    assert (kept.numbers.tolist(), set(kept.weights)) == (list(range(SIZE)), {1})


@pytest.mark.parametrize("rate", [0, 0.01, 0.5, 0.99])
def test_ten_times_the_rows_fit_and_both_totals_stay_true(rate):
    labels = labels_at(rate)
    for kept in remember(labels):
        stop = kept.numbers[-1] + 1
        assert len(kept) <= SIZE + BLOCK
        assert (kept.weights.sum(), kept.weights @ kept.labels) == (stop, labels[:stop].sum())
        assert len(kept.between(stop - WINDOW_ROWS)) == min(stop, WINDOW_ROWS)
        assert (kept.values[:, 0] == kept.numbers).all()
        assert (kept.labels == labels[kept.numbers]).all()


@pytest.mark.parametrize("rare", [True, False])
def test_the_rarer_label_is_spared(rare):
    labels = labels_at(0.01) == rare
    kept = remember(labels)[-1]
    assert kept.numbers[kept.labels == rare].tolist() == np.flatnonzero(labels == rare).tolist()


def test_the_rate_of_each_period_is_kept():
    labels = np.concatenate([labels_at(rate, 2 * SIZE) for rate in (0.1, 0.4, 0.2, 0.05, 0.3)])
    kept = remember(labels)[-1]
    period = kept.numbers // (2 * SIZE)
    rates = np.bincount(period, kept.weights * kept.labels) / np.bincount(period, kept.weights)
    assert rates == pytest.approx(labels.reshape(5, -1).mean(axis=1), abs=0.01)


def test_thinning_favours_no_phase_of_a_cycle():
    kept = remember(np.zeros(10 * SIZE, bool))[-1]
    assert np.bincount(kept.numbers % 4, kept.weights) / (10 * SIZE) == pytest.approx([0.25] * 4, abs=0.04)


def test_the_offset_is_what_thinning_added_to_the_log_odds():
    kept = remember(labels_at(0.1))[-1]
    thinning, offsets = thinning_of(kept)
    rate = kept.labels[thinning > 1].mean()
    assert np.log(rate / (1 - rate)) - offsets[0] == pytest.approx(np.log(1 / 9), abs=0.1)
    assert (thinning[-WINDOW_ROWS:] == 1).all()
    assert not offsets[-WINDOW_ROWS:].any()


def test_thinning_changes_strides_and_leaves_the_weights_that_rows_came_with():
    outcomes = Outcomes()
    add_rows(outcomes, np.zeros((4 * SIZE, 1)), labels_at(0.5, 4 * SIZE))
    outcomes.store.weights[:] = 3
    Thinning(SIZE).thin(outcomes)
    kept = outcomes.kept()
    assert (kept.strides.sum(), kept.weights.sum()) == (4 * SIZE, 12 * SIZE)
    assert set(outcomes.store.weights[: len(kept)]) == {3}


def test_the_oldest_rows_are_dropped_in_the_end():
    after_each = remember(labels_at(0.3, 40 * WINDOW_ROWS), size=MIN_ROWS)
    assert after_each[-1].numbers[0] > 20 * WINDOW_ROWS
    assert max(map(len, after_each)) <= MIN_ROWS + WINDOW_ROWS + BLOCK


@pytest.mark.parametrize("memory", [0, -5, MIN_ROWS - 1, 5000.5, "5000", True])
def test_a_memory_that_is_no_fit_number_of_rows_is_refused(memory):
    with pytest.raises(StaggerError, match="memory must be a whole number of rows, at least"):
        Stagger(memory=memory)
