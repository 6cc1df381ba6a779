"""Real tables with their days, and streams of whole days or weeks shuffled: the shocks stay, and nothing lasts."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from tables import Run

from stagger_sym import Stagger

RUN_ROWS = 30_000
# The file, its positive label, the column of times, and other columns that tell the time or are nearly ids.
TABLES = {
    "flights": ("flights.csv.gz", "yes", "scheduled", ("tailnum",)),
    "hotel": ("hotel.csv.gz", "yes", "arrival", ()),
    "rain": ("rain.csv.gz", "yes", "Date", ()),
    "food-inspections": ("food-inspections.csv.gz", "yes", "date", ()),
    "elec2": ("elec2.csv", "UP", None, ("date",)),
}
# elec2 has no dates, but a row for each half hour.
ELEC2_ROWS_A_DAY = 48
FIRST_DAY = np.datetime64("2020-01-01")


class DatedRun(NamedTuple):
    run: Run
    days: np.ndarray  # each row's, never falling

    def learned(self) -> Stagger:
        model = Stagger()
        model.test_then_train(self.run.frame, self.run.labels, time=self.days)
        return model

    def at(self, rows: np.ndarray) -> DatedRun:
        return DatedRun(Run(self.run.frame[rows], self.run.labels[rows]), self.days[rows])


@cache
def table(data: Path, name: str) -> DatedRun:
    file, positive, time, dropped = TABLES[name]
    read = pl.read_csv(data / file, null_values="?", infer_schema_length=None).drop(dropped)
    if time is None:
        days = FIRST_DAY + np.arange(len(read)) // ELEC2_ROWS_A_DAY
    else:
        days = read.drop_in_place(time).str.head(len("2020-01-01")).str.to_date().to_numpy()
    return DatedRun(Run(read[:, :-1], (read[:, -1] == positive).to_numpy()), days)


def shuffled(whole: DatedRun, random: np.random.Generator, span: int) -> DatedRun:
    """A sample of the rows, with each `span` of days moved as one. The days then get new dates, one after another."""
    sample = whole.at(np.sort(random.permutation(len(whole.days))[:RUN_ROWS]))
    spans = (sample.days - sample.days[0]).astype(int) // span
    places = random.permutation(spans[-1] + 1)[spans]
    moved = sample.at(np.argsort(places, kind="stable"))
    is_new_day = np.append(False, moved.days[1:] != moved.days[:-1])
    return moved._replace(days=FIRST_DAY + np.cumsum(is_new_day))
