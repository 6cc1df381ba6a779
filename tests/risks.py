"""Risk tables: many attributes move the odds a little, and no short rule decides the label."""

import functools
from typing import NamedTuple

import numpy as np
import polars as pl

from stagger_sym import Stagger

ROWS, ONSET, UNTIL = 8000, 4000, 4400


class Table(NamedTuple):
    frame: pl.DataFrame
    labels: np.ndarray
    chances: np.ndarray

    def rows(self, start, stop=None):
        return self.frame[start:stop], self.labels[start:stop]


def risk_table(extra=lambda row, frame: 0.0, *, rows=ROWS, seed=0, inputs_move_at=None):
    """`extra` gives what is added to each row's log odds. The region says nothing of the label but through it."""
    random, row = np.random.default_rng(seed), np.arange(rows)
    moved = row >= (inputs_move_at or rows)
    frame = pl.DataFrame(
        {
            "region": random.choice(["north", "south", "east", "west", "centre"], rows),
            "plan": np.where(random.random(rows) < np.where(moved, 0.7, 0.3), "monthly", "yearly"),
            "channel": random.choice(["web", "shop", "phone"], rows),
            "age": random.integers(18, 80, rows),
            "debt": (random.normal(50, 10, rows) + 5 * moved).round(),
        }
    )
    log_odds = frame.select(
        -1.4
        + 0.7 * (pl.col("plan") == "monthly")
        + 0.04 * (pl.col("debt") - 50)
        - 0.015 * (pl.col("age") - 50)
        + 0.8 * ((pl.col("channel") == "web") & (pl.col("age") < 40))
    ).to_numpy()[:, 0]
    chances = 1 / (1 + np.exp(-log_odds - extra(row, frame)))
    return Table(frame, random.random(rows) < chances, chances)


def in_north(frame):
    return (frame["region"] == "north").to_numpy()


def _daily_shocks(row, frame):
    return np.random.default_rng(1).normal(0, 0.5, len(row))[row // 80]


def _wandering(row, frame):
    return 1.2 * np.sin(row / 240) + 0.6 * np.sin(row / 610)


TABLES = {
    "steady": {},
    "inputs move": {"inputs_move_at": ONSET},
    "daily shocks": {"extra": _daily_shocks},
    "rise": {"extra": lambda row, frame: 2.0 * in_north(frame) * (row >= ONSET)},
    "fall": {"extra": lambda row, frame: 2.0 * in_north(frame) * (row < ONSET)},
    "step": {"extra": lambda row, frame: 0.9 * (row >= ONSET)},
    "episode": {"extra": lambda row, frame: 2.0 * ((row >= ONSET) & (row < UNTIL))},
    "return": {"extra": lambda row, frame: 2.0 * in_north(frame) * ((row >= 2500) & (row < 5500))},
    "ramp": {"extra": lambda row, frame: 2.0 * ((row - 2000) / 8000).clip(0, 1) - 1, "rows": 12_000},
    "wandering": {"extra": _wandering, "rows": 16_000},
}


@functools.cache
def table(name, seed=0):
    return risk_table(**TABLES[name], seed=seed)


def learned(name, seed=0, memory=None):
    """A model of the whole table, and the prediction that each row got. Tests must not teach it more."""
    return _learned(name, seed, memory)


@functools.cache
def _learned(name, seed, memory):
    model = Stagger(memory=memory)
    return model, model.test_then_train(*table(name, seed).rows(0))


def log_loss(predictions, labels):
    return -np.log(np.where(labels, predictions, 1 - predictions)).mean()
