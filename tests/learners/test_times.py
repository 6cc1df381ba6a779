from datetime import datetime

import numpy as np
import polars as pl
import pytest

from stagger_sym._data.times import read_times
from stagger_sym._learners import times as dates
from stagger_sym._results.history import Journal
from stagger_sym._results.source import Source


def seconds_into_2024(seconds):
    return pl.Series(np.datetime64(datetime(2024, 1, 1), "us") + np.asarray(seconds).astype("timedelta64[s]"))


def kept_of(times, batch):
    journal, read = Journal(), read_times(times, len(times))
    for start in range(0, len(times), batch):
        piece = read[start : start + batch]
        dates.mark_rows(journal, piece, read.scale, start + len(piece), 0)
    return journal.source.times


def test_a_year_is_dated_to_the_day_and_its_last_rows_exactly():
    random = np.random.default_rng(0)
    busy = np.where(np.arange(366) % 7 == 6, 0.01, 1)  # Sundays have a dozen rows
    days = random.choice(366, 330_000, p=busy / busy.sum())
    times = seconds_into_2024(np.sort(days * 86_400 + random.integers(86_400, size=len(days))))
    source = Source(times=kept_of(times, 50_000))
    assert len(source.times) < 5000
    starts = np.flatnonzero(np.diff(np.sort(days))) + 1
    for row in [0, *starts.tolist(), *(starts - 1).tolist()]:
        assert source.time_of(row)[:10] == str(times[row].date())
    for row in range(len(times) - dates.RECENT_ROWS, len(times), 7):
        assert source.time_of(row) == times[row].isoformat()


def test_a_time_that_seldom_changes_is_not_kept_for_each_recent_row():
    times = seconds_into_2024(np.arange(100_000) // 1000 * 86_400)
    assert sum(row >= 98_000 for row in kept_of(times, 100_000)) < 40


STEPS = np.random.default_rng(1).choice([0, 0, 1, 50_000], 400)
STREAMS = {
    "in order": seconds_into_2024(STEPS.cumsum()),
    "backwards": seconds_into_2024(-STEPS.cumsum()),
    "shuffled": seconds_into_2024(STEPS.cumsum()).shuffle(2),
    "with gaps": seconds_into_2024(STEPS.cumsum()).scatter([0, 1, 2, 64, *range(200, 240), 399], None),
    "with offsets": pl.Series(
        [f"{time}{'+01:00' if row % 3 else '-08:00'}" for row, time in enumerate(seconds_into_2024(STEPS.cumsum()))]
    ).str.replace(" ", "T"),
    "numbers": pl.Series(STEPS.cumsum() / 2),
}


@pytest.mark.parametrize("times", STREAMS.values(), ids=STREAMS)
def test_what_is_kept_is_true_bounded_and_the_same_in_batches_of_any_size(times, monkeypatch):
    monkeypatch.setattr(dates, "RECENT_ROWS", 20)
    monkeypatch.setattr(dates, "MAX_SAMPLE", 8)
    monkeypatch.setattr(dates, "THINNING_ROWS", 11)
    monkeypatch.setattr(dates, "_named_rows", lambda _: [77, 397])
    kept = kept_of(times, len(times))
    assert all(list(kept_of(times, batch).items()) == list(kept.items()) for batch in (1, 7, 64))
    assert {77, 397} <= kept.keys()
    assert len(kept) <= 8 + 8 + 20 + 11 + 2
    read = float if times.dtype.is_float() else str if times.dtype == pl.String else datetime.fromisoformat
    assert [read(text) for text in kept.values()] == times.forward_fill().gather(list(kept)).to_list()
