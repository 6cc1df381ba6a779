"""Real tables, where the label is a risk, and the streams that are made from them by shuffling and planting."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

RUN_ROWS = 18_000
# The file, its positive label, and the columns that tell the time or are nearly ids.
TABLES = {
    "adult": ("adult.csv.gz", ">50K", ()),
    "spambase": ("spambase.csv.gz", "yes", ()),
    "telco": ("telco.csv.gz", "yes", ()),
    "credit": ("credit.csv.gz", "yes", ()),
    "food-inspections": ("food-inspections.csv.gz", "yes", ("date",)),
    "bank-marketing": ("bank-marketing.csv", "yes", ()),
    "weather": ("weather.csv", "yes", ()),
    "flights": ("flights.csv.gz", "yes", ("scheduled", "tailnum")),
    "elec2": ("elec2.csv", "UP", ("date",)),
}
# Those that have enough rows for a run.
LONG = "adult", "bank-marketing", "weather", "credit", "flights", "elec2"
# A planted slice is named rightly by rows that overlap it by more than this.
NAMED_OVERLAP = 0.7


class Run(NamedTuple):
    frame: pl.DataFrame
    labels: np.ndarray
    inside: np.ndarray | None = None  # the rows of a planted slice
    onset: int = 0


@cache
def table(data: Path, name: str) -> Run:
    file, positive, dropped = TABLES[name]
    read = pl.read_csv(data / file, null_values="?", infer_schema_length=None).drop(dropped)
    return Run(read[:, :-1], (read[:, -1] == positive).to_numpy())


def shuffled(whole: Run, random: np.random.Generator) -> Run:
    order = random.permutation(len(whole.labels))[:RUN_ROWS]
    return Run(whole.frame[order], whole.labels[order])


def with_moving_inputs(run: Run, random: np.random.Generator) -> Run:
    """Rows that rank high in one of the two most telling numbers tend to come late. No row's label changes."""
    numbers = [column for column in run.frame if column.dtype.is_numeric()]
    ranks = [column.fill_null(column.median()).rank().to_numpy() / len(column) for column in numbers]
    ranks.sort(key=lambda rank: -abs(np.corrcoef(rank, run.labels)[0, 1]))
    order = np.argsort(random.random(len(run.labels)) < 0.15 + 0.7 * ranks[random.integers(2)], kind="stable")
    return Run(run.frame[order], run.labels[order])


def with_planted_change(run: Run, random: np.random.Generator, share: float, taken: float = 0.5) -> Run:
    """From a row in the middle third, some of the rows that meet two conditions take the label that was rarer there."""
    rows = len(run.labels)
    while True:
        first, second = (_condition(run.frame[:, int(at)], random) for at in random.permutation(run.frame.width)[:2])
        inside = first & second
        if abs(inside.mean() / share - 1) < 0.2 and max(first.mean(), second.mean()) < 0.7:
            break
    onset, labels = int(random.integers(rows // 3, 2 * rows // 3)), run.labels.copy()
    labels[inside & (np.arange(rows) >= onset) & (random.random(rows) < taken)] = labels[inside].mean() < 0.5
    return Run(run.frame, labels, inside, onset)


def overlap(rows: np.ndarray, run: Run) -> float:
    """With the planted slice, as intersection over union."""
    return float((rows & run.inside).sum() / (rows | run.inside).sum())


def _condition(column: pl.Series, random: np.random.Generator) -> np.ndarray:
    value = column.drop_nulls()[int(random.integers(column.count()))]
    holds = (
        column == value
        if not column.dtype.is_numeric()
        else column <= value
        if random.random() < 0.5
        else column > value
    )
    return holds.fill_null(False).to_numpy()
