import io
import json
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from stagger_sym import load
from tests.tickets import tickets

LEARN = "learn tickets.csv --target team --multiclass --time at --ignore id"
TABLE = (
    tickets()
    .with_row_index("id")
    .with_columns(at=datetime(2025, 1, 1) + pl.duration(minutes=pl.col("id").cast(pl.Int64) * 10))
)


@pytest.fixture(autouse=True)
def _with_tickets(_in_a_folder_with_sales):
    TABLE.write_csv("tickets.csv")


def test_without_the_flag_a_third_label_is_an_error_that_names_it(cli):
    Path("typo.csv").write_text("a,y\n1,yes\n2,no\n3,ye\n")
    for line in "learn tickets.csv --target team", "learn typo.csv --target y":
        done = cli(line)
        assert (bool(done.status), "--multiclass" in done.err) == (True, True)


def test_the_story_says_who_lost_and_who_gained(cli):
    out = " ".join(cli(LEARN).out.split())
    assert "Changes: 1 lasting change" in out
    assert "January 2025, where topic is printer, desk fell from 80% to 12%, and ops rose from 11% to 78%" in out


def test_nightly_runs_give_the_events_and_predictions_of_one_and_alert_once(cli):
    cli(f"{LEARN} --events whole.jsonl --predictions whole.csv")
    statuses = []
    for rows in 2000, 5000, 6000:
        TABLE[:rows].write_csv("tickets.csv")
        resume = "--resume m.json --skip auto" * (rows > 2000)
        outputs = "--save m.json --events parts.jsonl --predictions parts.csv"
        statuses.append(cli(f"{LEARN} {resume} {outputs} --alert \"kind = 'drift'\"").status)
    assert [bool(status) for status in statuses] == [False, True, False]
    for suffix in "jsonl", "csv":
        assert Path(f"parts.{suffix}").read_text() == Path(f"whole.{suffix}").read_text()
    assert json.loads(Path("whole.jsonl").read_text().splitlines()[0])["rates"].keys() == {"desk", "ops"}


def test_labels_may_come_late(cli):
    TABLE.drop("team").write_csv("log.csv")
    TABLE.select("id", "team").reverse().write_csv("labels.csv")
    job = "--target team --multiclass --time at --id id --wait 1d --labels labels.csv --predictions p.csv"
    told = cli(f"learn log.csv {job} --save m.json --json").json
    assert told["waiting"]["rows"] == 144
    assert [change["where"] for change in told["changes"]] == ["topic is printer"]
    assert (pl.read_csv("p.csv")["prediction"] == TABLE["team"]).mean() > 0.75


def test_each_key_gets_a_model_of_its_classes(cli):
    assert cli(f"{LEARN} --by urgent --save m.json").status == 0
    assert "billing" in cli("export m.json --key false --class sales --to sql").out


def test_the_other_commands_take_its_model(cli):
    cli(f"{LEARN} --save m.json")
    Path("new.csv").write_text("topic,urgent\nprinter,true\nbilling,false\n")
    predicted = pl.read_csv(io.StringIO(cli("predict m.json new.csv").out))
    assert predicted["prediction"].to_list() == ["ops", "sales"]
    assert predicted.select("^probability of .*$").sum_horizontal().to_list() == pytest.approx([1, 1])
    assert "Prediction: team is sales" in cli("explain m.json new.csv --row 1").out
    assert "topic is billing" in cli("inspect m.json --class sales").out
    assert cli("export m.json --to sql").out.startswith("CASE")
    assert cli("draw m.json --class sales -o s.dot").status == 0
    assert Path("s.dot").read_text().strip() == load("m.json")["sales"].search_space().dot.strip()
    assert "no class 'nobody'" in cli("draw m.json --class nobody -o s.dot").err


def test_a_model_of_two_classes_is_not_resumed_as_one_of_many(cli):
    cli("learn tickets.csv --target team --positive ops --ignore id --time at --save m.json")
    done = cli(f"{LEARN} --resume m.json")
    assert done.status
    assert "--multiclass" in done.err
