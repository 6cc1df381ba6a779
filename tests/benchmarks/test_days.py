"""The streams of shuffled days, and the peers that watch them."""

import importlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

DAYS, ROWS_A_DAY = 140, 50


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def dated(days, rates):
    """Its one attribute is the day that each row first had."""
    day = np.arange(DAYS).repeat(ROWS_A_DAY)
    labels = np.random.default_rng(0).random(len(day)) < rates[day]
    return days.DatedRun(days.Run(pl.DataFrame({"day": day}), labels), days.FIRST_DAY + day)


@pytest.mark.parametrize("span", [1, 7])
def test_whole_spans_of_days_move_and_get_new_dates(script, span):
    days = script("days")
    moved = days.shuffled(dated(days, np.zeros(DAYS)), np.random.default_rng(0), span)
    assert (moved.days == days.FIRST_DAY + np.arange(DAYS).repeat(ROWS_A_DAY)).all()
    spans = moved.run.frame["day"].to_numpy().reshape(-1, span * ROWS_A_DAY)
    assert (spans - spans[:, :1] == np.arange(span).repeat(ROWS_A_DAY)).all()
    assert sorted(spans[:, 0]) == list(range(0, DAYS, span)) != spans[:, 0].tolist()


def test_the_chart_allows_for_shocks_and_rings_on_the_day_of_a_step(script):
    charts = script("daily_charts")
    rates = np.random.default_rng(1).uniform(0.1, 0.4, DAYS)
    rates[100:] = 0.95
    daily = charts.Days.of(dated(script("days"), rates))
    assert charts.alerts(charts.laney, daily, threshold=4) == [101 * ROWS_A_DAY - 1]
