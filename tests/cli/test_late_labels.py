"""A log of predictions, and labels that come days later."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stagger_sym._jobs import checkpoints, training, waiting
from stagger_sym._models.keyed import by_key, load_either, source_of

START = datetime(2025, 1, 1)
JOB = "--time at --id id --wait 5d --skip auto"


def orders(days=30, rows_a_day=100, worse_from=None):
    """Good news takes hours, and bad news up to four days."""
    random = np.random.default_rng(0)
    rows = days * rows_a_day
    at = np.datetime64(START, "us") + (np.arange(rows) * 86_400 // rows_a_day).astype("m8[s]")
    channel = random.choice(["web", "shop"], rows)
    rates = np.where(channel == "web", 0.3, 0.1) + 0.4 * (np.arange(rows) >= (worse_from or days) * rows_a_day)
    bad = random.random(rows) < rates
    known = at + np.where(bad, random.integers(48, 96, rows), random.integers(1, 6, rows)).astype("m8[h]")
    predicted = random.choice(["cat", "dog"], rows)
    actual = np.where(bad == (predicted == "cat"), "dog", "cat")
    columns = {"at": at, "channel": channel, "predicted": predicted, "actual": actual, "bad": bad, "known": known}
    return pl.DataFrame({"id": [f"order-{row}" for row in range(rows)], **columns})


def write(table, day, log="id at channel", labels="id bad", since=0):
    end, start = START + timedelta(day), START + timedelta(since)
    table.filter(pl.col("at").is_between(start, end, "left")).select(log.split()).write_csv("log.csv")
    news = table.filter(pl.col("known").is_between(start, end, "left")).sort("known")
    news.select(labels.split()).write_csv("labels.csv")


def nightly(cli, flags, model="m.json"):
    resume = f"--resume {model}" * Path(model).exists()
    outputs = f"--save {model} --events {model}.jsonl --predictions {model}.csv"
    return cli(f"learn log.csv --labels labels.csv {JOB} {flags} {resume} {outputs} --json")


def story(name):
    models = load_either(Path(name))
    events = sorted(Path(f"{name}.jsonl").read_text().splitlines())
    own = {key: (one.rows, one.changes, one.history.timeline.total) for key, one in by_key(models).items()}
    return own, events, Path(f"{name}.csv").read_text(), source_of(models).waiting.counts


@pytest.mark.parametrize("own_files", [False, True])
def test_unchanging_days_whose_positives_come_late_give_no_change(cli, own_files):
    table = orders()
    for day in range(3, 31, 3):
        write(table, day, since=(day - 3) * own_files)
        told = nightly(cli, "--target bad").json
    model = load_either(Path("m.json"))
    assert (model.history.events, model.rows, told["waiting"]["rows"]) == ((), 2500, 500)
    assert model.history.timeline.total.positives == table["bad"][:2500].sum()


@pytest.mark.parametrize("flags", ["", "--by channel"])
def test_nights_with_kills_end_as_a_single_run_does(cli, monkeypatch, flags):
    table = orders(worse_from=16)
    flags += " --label 'predicted <> actual' --label-time known"
    columns = "id at channel predicted", "id actual known"
    monkeypatch.setattr(waiting, "FIRST_ROWS", 150)
    monkeypatch.setattr(training, "FIRST_ROWS", 150)
    monkeypatch.setattr(training, "MAX_GROWTH", 1)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SHARE", float("inf"))
    saves, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda draft, to: (saves.append(draft.read_bytes()), replace(draft, to)))
    for day in 6, 12, 18, 24, 30:
        write(table, day, *columns)
        saves.clear()
        nightly(cli, flags)
        Path("m.json").write_bytes(saves[1])
        nightly(cli, flags)
    nightly(cli, flags, "whole.json")
    assert story("m.json") == story("whole.json")
    drifts = [line for line in map(json.loads, story("m.json")[1]) if line["kind"] == "drift"]
    assert {line["onset_time"][:10] for line in drifts} <= {"2025-01-16", "2025-01-17"}
    assert drifts


def test_a_label_that_came_after_the_wait_is_too_late_in_a_replay_too(cli):
    table = orders(days=10)
    write(table, 20, labels="id bad known")
    told = nightly(cli, "--target bad --label-time known --wait 1d").json
    assert told["waiting"]["late_labels"] == table["bad"].sum()


@pytest.mark.parametrize(
    ("label", "labels"),
    [("--target bad --unlabelled false", "id bad"), ("--label 'bad = yes' --unlabelled no", "id bad")],
)
def test_only_bad_news_comes(cli, label, labels):
    table = orders(days=10).with_columns(known=pl.when("bad").then("known"))
    table = table.with_columns(bad=pl.lit("yes")) if "yes" in label else table
    write(table, 10, labels=labels)
    told = nightly(cli, label).json
    expected = table[:500]["known"].count()
    assert (told["rows"], told["waiting"]["unlabelled"]) == (500, 500 - expected)
    assert load_either(Path("m.json")).history.timeline.total.positives == expected


@pytest.mark.parametrize("text", [None, "", "id,actual\n"])
@pytest.mark.parametrize("flags", ["", "--by channel"])
def test_a_night_with_no_labels_yet_is_no_error(cli, text, flags):
    table, columns = orders(days=8), ("id at channel predicted", "id actual")
    write(table, 1, *columns)
    Path("labels.csv").unlink() if text is None else Path("labels.csv").write_text(text)
    first = cli(f"learn log.csv --labels labels.csv {JOB} --label 'predicted <> actual' --save m.json {flags}")
    assert (first.status, "100 waiting" in first.err) == (0, True)
    write(table, 8, *columns)
    assert nightly(cli, flags).json["rows"] == 300
    assert "order-" not in Path("m.json").read_text()


def test_what_went_wrong_is_told_once(cli):
    write(orders(days=8), 8)
    nightly(cli, "--target bad")
    with Path("labels.csv").open("a") as file:
        file.write("nobody,true\norder-0,true\norder-0,false\n")
    told = "Also: 1 label for an unknown id; 1 label repeated; 1 label contradicting an earlier one."
    assert told in nightly(cli, "").err
    assert "Also" not in nightly(cli, "").err


@pytest.mark.parametrize("id", ["--id id", "--ignore id"])
def test_labels_that_are_filled_in_and_rows_out_of_order_are_learned_in_time_order(cli, id):
    table = orders(days=14)
    table = table[np.argsort(np.arange(1400) + np.random.default_rng(0).integers(200, size=1400))]
    for day in 4, 8, 14:
        log = table[: 100 * day].with_columns(bad=pl.when(pl.col("known") < START + timedelta(day + 2)).then("bad"))
        log.select("id", "at", "channel", "bad").write_csv("log.csv")
        resume = "--resume m.json" * (day > 4)
        assert cli(f"learn log.csv --target bad --time at {id} --wait 9d --save m.json {resume}").status == 0
    model = load_either(Path("m.json"))
    assert model.history.timeline.total[:2] == (500, table.sort("at")["bad"][:500].sum())
    assert source_of(model).first_out_of_order is None


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--time at --labels labels.csv --id id", "--wait"),
        ("--time at --labels labels.csv --wait 1d", "--id"),
        ("--labels labels.csv --wait 1d --id id", "--time"),
        ("--time at --labels labels.csv --wait 7 --id id", "--wait must be a length of time"),
        ("--time at --labels labels.csv --wait 3months --id id", "7d"),
        ("--time at --labels labels.csv --wait 1d --id id --save m.json --no-rows", "would lose"),
        ("--time at --labels labels.csv --wait 1d --id id --predictions labels.csv", "would overwrite"),
    ],
)
def test_a_slip_in_the_command_is_named(cli, flags, advice):
    write(orders(days=2), 2)
    status, _, err = cli(f"learn log.csv --target bad {flags}")
    assert status
    assert advice in err
