"""Starting from a file with no label, with columns to spare, and not in time order."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from stagger_sym._files.table import Request, Table
from tests.jobs.sales import SECOND_RULE, sales

RAW = "learn raw.csv --label paid>=15 --time day --sort --use size --use color --use shape"


def raw():
    paid = pl.when(pl.col("sold") == "yes").then(15).otherwise(14.5)
    return sales().with_columns(paid=paid, note=pl.col("sold"), shop=pl.row_index() % 2).drop("sold")


def story(result):
    return result.json["rows"], result.json["rule"], result.json["changes"]


@pytest.mark.parametrize("by", ["", "--by shop"])
def test_it_learns_what_a_clean_file_teaches_and_a_resume_remembers_how(cli, by):
    sales().with_columns(raw()["shop"]).write_csv("clean.csv")
    clean = cli(f"learn clean.csv --target sold --time day --json {by or '--ignore shop'}").json
    raw()[:350].reverse().write_csv("raw.csv")
    cli(f"{RAW} {by} --save m.json")
    raw()[350:].reverse().with_columns(more=pl.col("note")).write_csv("later.csv")
    result = cli("learn later.csv --resume m.json --json --save m.json --predictions p.csv")
    assert (story(result), "warning" in result.err) == ((250, SECOND_RULE, clean["changes"]), False)
    assert pl.read_csv("p.csv")["row"].to_list() == list(range(250))[::-1]
    raw()[500:].drop("paid").write_csv("new.csv")
    predicted = pl.read_csv(cli("predict m.json new.csv").out.encode())["prediction"]
    assert predicted.to_list() == (sales()[500:]["sold"] == "yes").to_list()


@pytest.mark.parametrize(
    ("label", "labels"),
    [
        ("Delay >= 15", [True, None, False, None]),
        ("delay >= 15 or delay is missing", [True, True, False, True]),
        ("delay > 0 and state is not open", [False, None, True, None]),
        ("closed is not missing", [False, True, True, False]),
        ("state in ('open', 'lost')", [True, True, False, None]),
    ],
)
def test_a_row_that_lacks_what_the_label_needs_has_none(label, labels, tmp_path):
    rows = "x,delay,state,closed\n1,15,open,NA\n3,NA,lost,2024-01-02\n2,14.9,shut,2024-01-05\n1,,,\n"
    (tmp_path / "raw.csv").write_text(rows)
    table = Table(tmp_path / "raw.csv", Request(label=label))
    (batch,) = table.batches()
    assert batch.about["positive"].to_list() == labels
    assert not {name for name in batch.attributes.columns if name in label.lower()}


def test_a_value_of_the_label_that_no_row_has_is_remarked_on(cli):
    assert "--label names 'Red', but no row" in cli("learn sales.csv --label color=Red --paper").err


def test_the_calendar_is_learned_from_and_predicted_with(cli):
    hours = np.sort(np.random.default_rng(0).integers(24 * 70, size=700)).tolist()
    times = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in hours]
    labels = [time.weekday() == 4 and time.hour > 11 for time in times]
    pl.DataFrame({"at": times, "y": labels}).write_csv("raw.csv")
    rule = cli("learn raw.csv --target y --time at --calendar --save m.json --json").json["rule"]
    assert re.fullmatch(r"at_hour > 11(\.5)? and at_weekday is Friday", rule)
    pl.DataFrame({"at": ["2025-01-03 18:00", "2025-01-03 08:00", "2025-01-04 18:00"]}).write_csv("new.csv")
    assert pl.read_csv(cli("predict m.json new.csv").out.encode())["prediction"].to_list() == [True, False, False]


def test_plain_numbers_have_no_calendar(cli):
    sales().with_columns(day=pl.row_index()).write_csv("raw.csv")
    assert "--calendar needs dates" in cli("learn raw.csv --target sold --time day --calendar").err
