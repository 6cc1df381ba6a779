import pytest

from stagger_sym._results.source import Source
from stagger_sym._views.dates import Dates
from tests.views.samples import daily

DAILY = Dates(Source(times=daily(4000)), 4000)


@pytest.mark.parametrize(
    ("bounds", "words"),
    [
        ((201, 208), "21 March 2013"),
        ((190, 230), "about 21 March 2013"),
        ((100, 290), "some time between 11 and 30 March 2013"),
        ((100, 400), "some time between 11 March and 10 April 2013"),
        ((100, 3100), "some time between 11 March 2013 and 5 January 2014"),
    ],
)
def test_an_onset_is_no_more_precise_than_its_range(bounds, words):
    assert DAILY.onset(205, bounds) == words


def test_a_row_between_far_kept_times_is_only_about_a_date():
    dates = Dates(Source(times={0: "2013-03-01", 100: "2013-03-20"}), 200)
    assert [dates.onset(50, (50, 50)), dates.onset(100, (100, 100))] == ["about 1 March 2013", "20 March 2013"]


def test_some_of_a_days_rows_are_not_called_the_day():
    assert DAILY.during(70, 80) == "on 8 March 2013 (rows 70 to 79)"
    assert DAILY.during(74, 80) == "for part of 8 March 2013 (rows 74 to 79)"
    assert DAILY.during(70, 100) == "from 8 to 10 March 2013 (rows 70 to 99)"
    assert DAILY.during(76, 84) == "for part of 8 to 9 March 2013 (rows 76 to 83)"


def test_the_days_that_are_whole_come_first():
    assert DAILY.during(68, 80) == "on 8 March 2013, and for part of the day before (rows 68 to 79)"
    assert DAILY.during(70, 92) == "from 8 to 9 March 2013, and for part of the day after (rows 70 to 91)"
    assert DAILY.during(68, 83) == "on 8 March 2013, and for part of the days before and after (rows 68 to 82)"


def test_a_short_stream_is_told_by_the_clock():
    dates = Dates(Source(times={row: f"2013-03-01T09:{row:02}:30+02:00" for row in range(60)}), 60)
    assert dates.onset(20, (18, 21)) == "about 09:20 on 1 March 2013"
    assert dates.span(5, 31) == "09:05 to 09:30 on 1 March 2013"


def test_dates_out_of_order_give_way_to_rows():
    dates = Dates(Source(times=dict(zip(daily(), reversed(daily().values()), strict=True))), 600)
    assert [dates.onset(200, (200, 200)), dates.during(70, 80)] == ["row 200", "in rows 70 to 79"]


def test_times_that_are_numbers_stand_beside_the_row():
    dates = Dates(Source(time_column="week", times={0: "20130101", 200: "20130108"}), 600)
    assert dates.onset(214, (190, 230)) == "about row 210 (week 20130108)"
