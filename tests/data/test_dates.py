"""Files, the library and periods read a date alike."""

from datetime import datetime

import pytest

from stagger_sym._data.dates import parse_date
from stagger_sym._data.periods import read_period
from stagger_sym._data.times import WITHOUT_ZONE, read_time
from tests.files.tables import read_table

SPELLINGS = {
    "20240502": "2024-05-02",
    "2024050212": "2024-05-02 12:00",
    "202405021230": "2024-05-02 12:30",
    "20240502123045": "2024-05-02 12:30:45",
    "20240502123045250": "2024-05-02 12:30:45.25",
    "20240502T1230": "2024-05-02 12:30",
    "2024-W18-4": "2024-05-02",
    "2024/5/2 7:05": "2024-05-02 07:05",
    "2 May 2024": "2024-05-02",
    "02-Sep-24": "2024-09-02",
    "Thursday, May 2, 2024 12:30 AM": "2024-05-02 00:30",
    "May 2, 2024 12:30\u202fPM": "2024-05-02 12:30",
    "13/05/2024": "2024-05-13",
    "02.05.2024 12:30": "2024-05-02 12:30",
    "2024-05-02 12:30:45.25": "2024-05-02 12:30:45.25",
    "2024-05-02T12:30:45,25": "2024-05-02 12:30:45.25",
    "May 2024": "2024-05-01",
}


@pytest.mark.parametrize(("text", "iso"), SPELLINGS.items())
def test_one_spelling_gives_one_time_everywhere(text, iso, tmp_path):
    expected = datetime.fromisoformat(iso)
    (tmp_path / "data.tsv").write_text(f"at\ty\n{text}\tyes\n", encoding="utf-8")
    assert read_table(tmp_path / "data.tsv", target="y", time="at")["time"] == [expected]
    assert read_time(text) == read_time(expected)
    assert read_period(text, WITHOUT_ZONE).start == read_time(expected)[0]


@pytest.mark.parametrize("text", ["2024-05-02 12:30-07:00", "2024-05-02 12:30:00-07", "2 May 2024 12:30 PM -0700"])
def test_an_offset_is_kept(text):
    assert parse_date(text).isoformat() == "2024-05-02T12:30:00-07:00"


@pytest.mark.parametrize(
    "text", ["", "1714653000", "20240502123", "2024133112", "02/05/2024", "3 May", "12:30", "9" * 9999]
)
def test_what_is_no_date_or_could_be_two_gives_none(text):
    assert parse_date(text) is None
