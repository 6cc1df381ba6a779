"""Rows are ordered by the instant, and dated by the local clock."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stagger_sym import Stagger, learn_by_key, load

PACIFIC = ZoneInfo("America/Los_Angeles")
# Every 97 minutes from February to December, so across both changes of daylight saving.
INSTANTS = [datetime(2024, 2, 1, tzinfo=UTC) + timedelta(minutes=97 * row) for row in range(4800)]
LOCAL = [instant.astimezone(PACIFIC) for instant in INSTANTS]
IS_OPEN = [9 <= time.hour < 17 for time in LOCAL]
OPENING_HOURS = "8 < at_hour <= 16"


def write(name, times, labels=IS_OPEN):
    pl.DataFrame({"at": times, "x": np.arange(len(times)) * 7 % 10, "y": labels}).write_csv(name)


@pytest.mark.parametrize(
    ("times", "flags"),
    [
        ([time.isoformat() for time in LOCAL], ""),
        ([time.isoformat() for time in INSTANTS], "--zone America/Los_Angeles"),
        ([int(time.timestamp()) for time in INSTANTS], "--zone America/Los_Angeles"),
        ([f"{time:%Y-%m-%d %H:%M}" for time in LOCAL], "--zone America/Los_Angeles"),
    ],
    ids=["as written", "in UTC", "Unix", "without an offset"],
)
def test_the_calendar_is_local_and_daylight_saving_is_no_drift(cli, times, flags):
    write("first.csv", times[:2000], IS_OPEN[:2000])
    write("rest.csv", times[2000:], IS_OPEN[2000:])
    assert cli(f"learn first.csv --target y --time at --calendar --save m.json {flags}").status == 0
    summary = cli("learn rest.csv --resume m.json --json --predictions learned.csv").json
    assert (summary["rule"], summary["changes"]) == (OPENING_HOURS, [])
    written = pl.read_csv("learned.csv")["time"]
    assert written.str.head(19).to_list() == [f"{time:%Y-%m-%d %H:%M:%S}" for time in LOCAL[2000:]]
    assert (written[0][19:], written[-1][19:]) == ("-07:00", "-08:00")
    assert cli("predict m.json rest.csv -o predicted.csv").status == 0
    assert pl.read_csv("predicted.csv")["prediction"].to_list() == IS_OPEN[2000:]


def test_periods_are_local(cli):
    write("data.csv", [f"2024-0{month}-01T00:30+01:00" for month in (1, 1, 2, 3, 3, 3)], [True, False] * 3)
    check = "check data.csv --target y --time at --rule x>4 --every month --json"
    assert [period["start"][:7] for period in cli(check).json["periods"]] == ["2024-01", "2024-02", "2024-03"]
    assert cli(f"{check} --zone UTC").json["periods"][0]["start"] == "2023-12-01"
    compare = "compare data.csv 2024-01 2024-03 --target y --time at --json"
    assert cli(compare).json["rows"] == [2, 3]
    assert cli(f"{compare.replace('03', '02')} --zone America/New_York").json["rows"] == [1, 3]


def test_rows_are_sorted_by_the_instant_whatever_their_clocks_say(cli):
    times = ["2024-01-01T09:00:00-05:00", "2024-01-01T12:00:00+01:00", "2024-01-02T01:00:00+12:00"]
    write("data.csv", times, [True, False, True])
    assert "out of order" not in cli("learn data.csv --target y --time at --sort --predictions learned.csv").err
    assert pl.read_csv("learned.csv")["row"].to_list() == [1, 2, 0]


def drifting(rows):
    x = np.arange(rows) * 7 % 10
    return pl.DataFrame({"x": x}), np.where(np.arange(rows) < 3000, x > 4, x <= 2)


def test_a_model_dates_and_compares_each_row_by_its_own_offset():
    zones = [PACIFIC, ZoneInfo("Asia/Kolkata"), UTC]
    times = [instant.astimezone(zones[row % 3]) for row, instant in enumerate(INSTANTS)]
    model = Stagger()
    model.test_then_train(*drifting(len(times)), time=[time.isoformat() for time in times])
    (change,) = model.changes
    assert change.onset_time.isoformat() == times[change.onset].isoformat()
    expected = tuple(sum(f"{time:%Y-%m-%d}" == day for time in times) for day in ("2024-03-10", "2024-11-03"))
    assert model.compare("2024-03-10", "2024-11-03").rows == expected
    model.save_report("page.html")
    assert f"{change.onset_time.day} August 2024" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("holder", ["pandas", "arrow", "parquet", "by key"])
def test_a_zone_that_is_a_bare_offset(cli, holder):
    frame, labels = drifting(3200)
    table = frame.to_pandas().assign(at=pd.to_datetime(INSTANTS[:3200]).tz_convert("+05:30"))
    model = Stagger()
    if holder == "parquet":
        table.assign(y=labels).to_parquet("data.parquet")
        assert cli("learn data.parquet --target y --time at --save m.json").status == 0
        model = load("m.json")
    elif holder == "by key":
        model = learn_by_key(table.assign(y=labels, key="a"), "y", "key", time="at")["a"]
    else:
        model.test_then_train(pa.Table.from_pandas(table) if holder == "arrow" else table, labels, time="at")
    (change,) = model.changes
    assert change.onset_time.isoformat() == table["at"][change.onset].isoformat()


def test_a_spreadsheets_dates_are_remarked_on_and_can_be_read(cli):
    write("data.csv", [45292.5, 45293, 45294.75], [True, False, True])
    assert "--date-order serial" in cli("learn data.csv --target y --time at").err
    assert "warning" not in cli("learn data.csv --target y --time at --date-order serial --save m.json").err
    assert cli("learn data.csv --resume m.json --skip 0 --predictions learned.csv").status == 0
    assert pl.read_csv("learned.csv")["time"][[0, 2]].to_list() == ["2024-01-01 12:00:00", "2024-01-03 18:00:00"]


def test_unix_times_that_begin_like_a_date_in_digits_stay_unix_times(cli):
    write("data.csv", [2024050212, 2024053812, 2024057412], [True, False, True])
    assert cli("learn data.csv --target y --time at --predictions learned.csv").status == 0
    assert pl.read_csv("learned.csv")["time"][0].startswith("2034-02-20")


@pytest.mark.parametrize(
    ("times", "flags", "message"),
    [
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "", "line 3, column 'at': '2024-01-01 11:00' differs"),
        ([1, 2], "--zone UTC", "--zone needs dates"),
        (["2024-01-01"] * 2, "--zone America/NewYork", "the nearest is 'America/New_York'"),
        (["2024-01-01"] * 2, "--zone ../../etc/passwd", "--zone takes a name"),
    ],
)
def test_what_cannot_be_put_on_one_clock_is_refused(cli, times, flags, message):
    write("data.csv", times, [True, False])
    result = cli(f"learn data.csv --target y --time at {flags}")
    assert (result.status, message in result.err) == (1, True), result.err


def test_a_resumed_model_takes_another_zone_unless_it_has_learned_the_calendar(cli):
    frame, labels = drifting(3200)
    frame.with_columns(at=pl.Series([time.isoformat() for time in INSTANTS[:3200]]), y=labels).write_csv("data.csv")
    again = "learn data.csv --resume m.json --skip auto --zone Asia/Tokyo --json"
    cli("learn data.csv --target y --time at --save m.json")
    (change,) = cli(again).json["changes"]
    assert change["onset_time"] == INSTANTS[change["onset"]].astimezone(ZoneInfo("Asia/Tokyo")).isoformat()
    cli("learn data.csv --target y --time at --calendar --save m.json")
    assert "--zone needs a new model" in cli(again).err


def test_the_terminal_shows_the_local_time(cli):
    write("data.csv", [time.isoformat() for time in LOCAL[:100]], IS_OPEN[:100])
    assert "since the start (2024-01-31 16:00)" in cli("learn data.csv --target y --time at --calendar").out


def test_models_by_key_share_the_zone(cli):
    frame, labels = drifting(3200)
    times = pl.Series([time.isoformat() for time in INSTANTS[:3200]])
    frame.with_columns(at=times, y=labels, key=pl.lit("a")).write_csv("data.csv")
    assert cli("learn data.csv --target y --time at --by key --zone America/Los_Angeles --events e.jsonl").status == 0
    event = json.loads(Path("e.jsonl").read_text().splitlines()[0])
    assert event["onset_time"] == LOCAL[event["onset"]].isoformat()
