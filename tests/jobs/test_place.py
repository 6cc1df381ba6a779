"""A log that grows and gains labels between runs, some of which are cut short."""

import numpy as np
import polars as pl
import pytest

from stagger_sym._files.table import Request, Table
from stagger_sym._jobs.place import Place


def log(random, rows=90):
    frame = pl.DataFrame({"n": range(rows), "time": random.integers(20, size=rows), "y": random.random(rows) < 0.5})
    return frame, random.integers(-4, 5, size=rows)  # the night on which each label comes


def night(path, bookmark, *, sort, stop=None):
    """The rows that are learned, those that are predicted, and the bookmark."""
    place = Place(Table(path, Request(target="y", time="time")), bookmark, "auto", sort=sort, kept=True)
    about = pl.concat(batch.about for batch in place.batches())[:stop]
    predicted = about[place.advance(about)]["row"].to_list()
    return about.drop_nulls("label")["row"].to_list(), predicted, place.bookmark(finished=stop is None)


@pytest.mark.parametrize("sort", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_row_is_learned_once_and_predicted_once(tmp_path, seed, sort):
    random, path = np.random.default_rng(seed), tmp_path / "log.csv"
    frame, comes = log(random)
    learned, predicted, bookmark = [], [], None
    for day, stop in enumerate([7, None, 3, 20, None]):
        frame.with_columns(y=pl.when(pl.Series(comes <= day)).then("y"))[: 30 + 15 * day].write_csv(path)
        own, new, bookmark = night(path, bookmark, sort=sort, stop=stop)
        learned, predicted = learned + own, predicted + new
    assert sorted(learned) == sorted(predicted) == list(range(90))


def test_another_file_under_the_same_name_is_read_from_its_start(tmp_path):
    path = tmp_path / "log.csv"
    log(np.random.default_rng(0))[0].write_csv(path)
    *_, bookmark = night(path, None, sort=False)
    log(np.random.default_rng(1))[0].write_csv(path)
    assert night(path, bookmark, sort=False)[0] == list(range(90))
