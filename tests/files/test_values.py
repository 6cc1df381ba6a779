from datetime import datetime

import pytest

from stagger_sym import StaggerError
from stagger_sym._results.source import Notation

DAY, MINUTE = datetime(2024, 1, 31), datetime(2024, 1, 31, 13, 45)


@pytest.fixture
def times(read):
    def read_times(*cells, **request):
        return read("t,y\n" + "".join(f'"{cell}",yes\n' for cell in cells), time="t", **request)["time"]

    return read_times


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "20240131", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024", "31-01-2024"),
        *("31 Jan 2024", "31-Jan-24", "January 31, 2024", "Wed, 31 Jan 2024"),
    ],
)
def test_dates(times, cell):
    assert times(cell, "") == [DAY, None]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31 13:45", "2024-01-31T13:45:00.000Z", "2024-01-31T15:45:00+02:00", "1/31/2024 1:45 PM"),
        *("2024-01-31 13:45:00 UTC", "1706708700", "1706708700000"),
    ],
)
def test_dates_with_a_time(times, cell):
    assert times(cell) == [MINUTE]


def test_plain_numbers_stay_numbers(times):
    assert times(1, 2.5) == [1, 2.5]


def test_a_later_day_over_12_settles_the_order(times):
    assert times("01/02/2024", "13/02/2024")[0] == datetime(2024, 2, 1)
    assert times("01/02/2024", "01/13/2024")[0] == datetime(2024, 1, 2)


def test_day_and_month_are_asked_about_when_ambiguous(times):
    with pytest.raises(StaggerError, match=r"line 2, column 't': '01/02/2024' may have.*--date-order"):
        times("01/02/2024", "02/02/2024")
    assert times("01/02/2024", date_order="dmy") == [datetime(2024, 2, 1)]
    assert times("01/02/2024", date_order="mdy") == [datetime(2024, 1, 2)]


@pytest.mark.parametrize("cell", ["soon", "2024-02-30", "1/31/2024"])
def test_a_bad_date_is_named(times, cell):
    with pytest.raises(StaggerError, match=f"line 3, column 't': '{cell}' is not a date"):
        times("31/01/2024", cell)


def test_a_day_over_12_settles_the_order_however_late(times, small_blocks):
    assert times(*["01/02/2024"] * 1500, "13/02/2024")[0] == datetime(2024, 2, 1)


def test_the_order_of_earlier_files_holds_where_a_file_shows_none(times):
    notation = Notation(date_order="dmy")
    assert times("01/02/2024", notation=notation) == [datetime(2024, 2, 1)]
    assert times("01/02/2024", "01/13/2024", notation=notation)[0] == datetime(2024, 1, 2)
