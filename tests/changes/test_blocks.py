"""Cutting rows into blocks of time."""

from dataclasses import replace

import numpy as np
import pytest

from stagger_sym._changes.blocks import BLOCK_ROWS, blocks_of, with_closed_times
from stagger_sym._data.kept import KeptRows

DAY = 86_400


def rows_at(times):
    count = len(times)
    kept = KeptRows.consecutive(count, np.zeros((count, 0)), np.zeros(count), np.zeros(count))
    return replace(kept, times=np.asarray(times, float), utc_offsets=np.zeros(count))


def dated_blocks(times):
    return blocks_of(rows_at(times), has_dates=True)


@pytest.mark.parametrize(("rows_a_day", "rows"), [(500, 500), (30, 60)])
def test_a_block_is_the_fewest_whole_days_that_have_enough_rows(rows_a_day, rows):
    blocks = dated_blocks(np.arange(100 * rows_a_day) * DAY // rows_a_day)
    assert (blocks.unit, set(np.diff(blocks.edges))) == ("day", {rows})


def test_a_stream_of_three_days_has_blocks_of_an_hour():
    blocks = dated_blocks(np.arange(0, 3 * DAY, 10))
    assert (blocks.unit, len(blocks)) == ("part of a day", 72)


def test_days_are_those_of_the_local_clock():
    kept = rows_at(np.arange(0, 20 * DAY, 600))
    blocks = blocks_of(replace(kept, utc_offsets=np.full(len(kept), -5 * 3600.0)), has_dates=True)
    assert set(kept.times[blocks.edges[1:-1]] % DAY) == {5 * 3600}


@pytest.mark.parametrize("has_dates", [True, False])
def test_no_block_splits_the_rows_of_one_time(has_dates):
    times = np.sort(np.random.default_rng(0).integers(0, 90, 5000)) * 3600
    starts = blocks_of(rows_at(times), has_dates=has_dates).edges[1:-1]
    assert len(starts) > 10
    assert (times[starts] != times[starts - 1]).all()


def test_without_times_rows_are_counted():
    blocks = blocks_of(replace(rows_at(np.zeros(4800)), times=None), has_dates=False)
    assert (blocks.unit, set(np.diff(blocks.edges))) == ("rows", {BLOCK_ROWS})


def test_old_days_are_merged_and_still_count_their_shocks():
    blocks = dated_blocks(np.arange(10_000).repeat(50) * DAY)
    assert len(blocks) < 700
    assert blocks.shocks.sum() == 10_000
    assert set(blocks.shocks[-200:]) == {1}


def test_the_latest_time_is_left_open():
    assert with_closed_times(rows_at([1, 1, 2, 3, 3])).numbers.tolist() == [0, 1, 2]
    assert len(with_closed_times(rows_at([1, 1]))) == 0


@pytest.mark.parametrize(("swing", "rows"), [(0, 480), (800, 2400), (5000, 4032)])
def test_without_dates_a_change_must_outlast_the_swings_so_far(swing, rows):
    blocks = blocks_of(rows_at(np.arange(36_000)), has_dates=False, longest_swing=swing)
    assert blocks.lasting * np.diff(blocks.edges)[-1] == rows
