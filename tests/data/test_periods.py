from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from stagger_sym import StaggerError
from stagger_sym._data.periods import read_period
from stagger_sym._data.times import Scale, read_times

DATES, NUMBERS = Scale(), Scale(is_number=True)


@pytest.mark.parametrize(
    ("start", "stop", "spellings"),
    [
        ("2013-01-01", "2014-01-01", ["2013", 2013]),
        ("2012-01-01", "2014-01-01", ["2012..2013", "2012-2013", (2012, 2013)]),
        ("2013-12-01", "2014-01-01", ["2013-12", "December 2013", "dec 2013", "2013/12", np.datetime64("2013-12")]),
        ("2013-07-01", "2013-10-01", ["2013-Q3", "Q3 2013", pd.Period("2013Q3"), slice("2013-07", "2013-09")]),
        ("2013-07-01", "2013-08-01", ["2013-7", "2013-07-01 to 2013-07-31", (date(2013, 7, 1), date(2013, 7, 31))]),
        ("2013-07-01", "2013-07-08", ["2013-W27", pd.Period("2013-07-03", "W"), "2013-07-01:2013-07-07"]),
        ("2013-07-04", "2013-07-05", ["2013-07-04", "4 July 2013", "July 4, 2013", "20130704", date(2013, 7, 4)]),
        ("2013-07-04T09:00", "2013-07-04T13:46", ["2013-07-04T09..2013-07-04 13:45"]),
    ],
)
def test_dates_include_both_ends(start, stop, spellings):
    expected = [datetime.fromisoformat(end).replace(tzinfo=UTC).timestamp() for end in (start, stop)]
    for spelling in spellings:
        span = read_period(spelling, DATES)
        assert [span.start, span.stop, span.is_rows] == [*expected, False], spelling


@pytest.mark.parametrize("scale", [None, DATES])
@pytest.mark.parametrize(
    "rows", [range(2000), slice(2000), "0:2000", "0..1999", "0-1999", "rows 0 to 1,999", "rows ..1999"]
)
def test_rows(rows, scale):
    span = read_period(rows, scale)
    assert (span.name, span.start, span.stop, span.is_rows) == ("rows 0 to 1,999", 0, 2000, True)


def test_beside_plain_numbers_rows_must_be_called_so():
    rows, times = np.arange(4), read_times([2, 3, 7, 7.5], 4)
    assert read_period("3..7", NUMBERS).holds(rows, times).tolist() == [False, True, True, False]
    assert read_period("7..", NUMBERS).holds(rows, times).tolist() == [False, False, True, True]
    assert read_period("rows 3..7", NUMBERS).holds(rows, times).tolist() == [False, False, False, True]


def test_a_day_is_that_of_the_streams_zone_even_when_the_clocks_change():
    scale, first = Scale(zone="America/New_York"), datetime(2013, 3, 10, tzinfo=UTC)
    hours = read_times([first + timedelta(hours=hour) for hour in range(48)], 48).told_on(scale)
    assert np.flatnonzero(read_period("2013-03-10", scale).holds(np.arange(48), hours)).tolist() == list(range(5, 28))
    with_an_offset = read_period("2013-03-10T07:00Z..2013-03-10T04", scale)
    assert np.flatnonzero(with_an_offset.holds(np.arange(48), hours)).tolist() == [7, 8]


@pytest.mark.parametrize(
    ("period", "scale", "message"),
    [
        *(
            (text, DATES, "is no period")
            for text in ["July", "2013-13", "2013-02-30", "", "1..2..3", "9999", range(0, 9, 2)]
        ),
        ("2013-08..2013-07", DATES, "must begin before it ends"),
        (range(5, 5), None, "is empty"),
        ("2013-07", None, "no times"),
        ("2013-07", NUMBERS, "plain numbers"),
    ],
)
def test_what_is_no_period_is_refused(period, scale, message):
    with pytest.raises(StaggerError, match=message):
        read_period(period, scale)
