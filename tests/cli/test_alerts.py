import errno
import json
from datetime import date, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest

from stagger_sym import load
from stagger_sym._cli import display
from stagger_sym._jobs import checkpoints, training
from stagger_sym._jobs.alerts import ANY_LASTING_CHANGE
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.options import Options
from tests.cli.test_live_changes import noise_then_drift
from tests.jobs.sales import SECOND_RULE, sales, shops
from tests.risks import risk_table

FLAGS = "--target sold --time day --sort"
NIGHTLY = "--save m.json --events e.jsonl --fail-on-change --skip auto"


def events(name="e.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def killed(file, *, saved_after, killed_after):
    """Leave the files as a kill would: the model as of one step of 20 rows, and the outputs as of a later one."""
    outputs = {"save": Path("m.json"), "events": Path("e.jsonl"), "predictions": Path("p.csv")}
    options = Options(Path(file), resume=Path("m.json"), alert=ANY_LASTING_CHANGE, **outputs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "FIRST_ROWS", 20)
        patch.setattr(training, "MAX_GROWTH", 1)
        patch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
        patch.setattr(checkpoints, "CHECKPOINT_SHARE", float("inf"))
        saved, steps = [Path("m.json").read_bytes()], Run(options).steps()
        saved += [Path("m.json").read_bytes() for _ in zip(range(killed_after), steps, strict=False)]
        steps.close()
    Path("m.json").write_bytes(saved[saved_after])


@pytest.mark.parametrize("saved_after", [0, 1, 6])
def test_a_nightly_job_that_is_killed_ends_as_one_run_does(cli, saved_after):
    sales().reverse().write_csv("sales.csv")
    whole = cli(f"learn sales.csv {FLAGS} --events whole.jsonl --predictions whole.csv --save whole.json --json").json
    for number, piece in enumerate([sales()[:250], sales()[250:450], sales()[450:]]):
        piece.reverse().write_csv(f"{number}.csv")
    assert cli(f"learn 0.csv {FLAGS} {NIGHTLY}").status == 0
    killed("1.csv", saved_after=saved_after, killed_after=7)
    assert (events()[0]["event"], events()[0]["kind"]) == ("reported", "drift")
    assert cli(f"learn 1.csv --resume m.json {NIGHTLY} --predictions p.csv").status == 3
    assert pl.read_csv("p.csv").drop("row").equals(pl.read_csv("whole.csv").drop("row")[250:450])
    assert [cli(f"learn {name} --resume m.json {NIGHTLY}").status for name in ("1.csv", "2.csv")] == [0, 0]
    assert events() == events("whole.jsonl")
    assert (load("m.json").rows, load("m.json").changes) == (600, load("whole.json").changes)
    assert (events()[-1]["id"], events()[-1]["after"]) == (whole["changes"][0]["id"], SECOND_RULE)


def test_an_event_dates_an_old_row_alike_wherever_the_steps_of_a_run_end(cli, monkeypatch):
    table = risk_table(lambda row, _: 0.3 * (row >= 7000), rows=20_000)
    times = pl.datetime(2024, 1, 1) + pl.duration(minutes=10 * pl.int_range(pl.len()))
    table.frame.with_columns(y=table.labels, at=times).write_csv("risk.csv")
    monkeypatch.setattr(training, "MAX_GROWTH", 1)
    for rows in 500, 20_000:
        monkeypatch.setattr(training, "FIRST_ROWS", rows)
        cli(f"learn risk.csv --target y --time at --events {rows}.jsonl")
    assert events("500.jsonl") == events("20000.jsonl")
    old = [line for line in events("500.jsonl") if line["row"] - line["onset"] > 2048]
    assert old
    for line in old:
        assert line["onset_time"][:10] == str(date(2024, 1, 1) + timedelta(line["onset"] // 144))


def test_noise_is_no_alert_until_it_turns_out_to_be_a_drift(cli):
    noise_then_drift()[:1050].write_csv("first.csv")
    noise_then_drift()[1050:].write_csv("second.csv")
    assert cli(f"learn first.csv --target y {NIGHTLY}").status == 0
    assert {line["kind"] for line in events()} == {"noise"}
    assert cli(f"learn second.csv --resume m.json {NIGHTLY}").status == 3
    assert [line["number"] for line in events()] == [event.number for event in load("m.json").history.events]


def test_a_line_that_was_cut_short_is_written_again(cli):
    cli(f"learn sales.csv {FLAGS} --events e.jsonl")
    whole = Path("e.jsonl").read_text()
    for lost in 1, 40:
        Path("e.jsonl").write_text(whole[:-lost])
        cli(f"learn sales.csv {FLAGS} --events e.jsonl")
        assert Path("e.jsonl").read_text() == whole


def test_events_can_be_printed_and_name_their_key(cli):
    shops().write_csv("shops.csv")
    result = cli(f"learn shops.csv {FLAGS} --by shop --events - --fail-on-change")
    assert {json.loads(line)["key"] for line in result.out.splitlines()} == {"d"}
    assert (result.status, result.err.splitlines()[-1]) == (3, "Found 1 new lasting change, for 'd'")


def errors(rates, rows_a_day=200):
    """A log of a model's errors, with this rate on each day."""
    random = np.random.default_rng(0)
    day = np.arange(len(rates)).repeat(rows_a_day)
    columns = {"day": np.datetime64("2025-01-01") + day, "kind": random.choice(list("abc"), len(day))}
    return pl.DataFrame(columns | {"wrong": random.random(len(day)) < np.array(rates)[day]})


def night(cli, rates, condition="rise > 0.05"):
    errors(rates + [0] * (60 - len(rates)))[: 200 * len(rates)].write_csv("log.csv")
    resume = "--resume m.json" * Path("m.json").exists()
    return cli(f"learn log.csv --target wrong --time day --skip auto --save m.json {resume} --alert '{condition}'")


@pytest.mark.parametrize(("condition", "status"), [("rise > 0.05", 0), ("rise < -0.05", 3), ("share < 0.5", 0)])
def test_an_alert_picks_by_direction_and_size(cli, condition, status):
    assert night(cli, [0.35] * 30 + [0.1] * 12, condition).status == status


def test_an_outage_alerts_on_its_first_night_and_once_more_when_it_has_lasted(cli):
    nights = [night(cli, [0.2] * 30 + [0.7] * days) for days in range(9)]
    statuses = [one.status for one in nights]
    assert (statuses[:2], statuses.count(3), statuses[-1]) == ([0, 3], 2, 0)
    assert nights[1].out.startswith("Alerts")


def test_an_alert_that_could_not_be_told_is_told_by_the_next_run(cli):
    rates = [0.2] * 30 + [0.7] * 8
    with mock.patch.object(display, "show", side_effect=OSError(errno.ENOSPC, "full")):
        assert night(cli, rates).status == 1
    assert cli("learn log.csv --resume m.json --save m.json").status == 0
    assert [night(cli, rates).status for _ in range(2)] == [3, 0]


@pytest.mark.parametrize(
    ("condition", "advice"),
    [("size > 1", "kind, rise and share"), ("rise > 5", "0.05"), ("kind = episode", "is noise")],
)
def test_a_condition_that_could_never_alert_is_refused(cli, condition, advice):
    status, _, err = night(cli, [0.2], condition)
    assert (status, advice in err) == (1, True)
