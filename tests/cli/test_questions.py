from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.risks import table

MINE = (pl.col("age") >= 40) & (pl.col("plan") == "monthly")
RULE = "--rule (age>=40)and(plan='monthly')"


@pytest.fixture
def loans():
    """From 1 January to 20 March 2024. The north's rate rises on 10 February."""
    frame, labels = table("rise").rows(0)
    days = pl.Series([date(2024, 1, 1) + timedelta(days=row // 100) for row in range(len(labels))])
    frame = frame.with_columns(day=days, late=labels)
    frame.write_csv("loans.csv")
    return frame


@pytest.mark.parametrize(("every", "unit"), [("--every day", "1d"), ("--every month", "1mo"), ("", "1w")])
def test_check_counts_each_period(cli, loans, every, unit):
    told = cli(f"check loans.csv --target late {RULE} --time day {every} --json").json
    late = pl.col("late")
    figures = {"rows": pl.len(), "matched": MINE.sum(), "precision": late.filter(MINE).mean()}
    figures["recall"] = MINE.filter(late).mean()
    own = loans.group_by(start=pl.col("day").dt.truncate(unit).cast(pl.String)).agg(**figures).sort("start")
    assert [{key: period[key] for key in own.columns} for period in told["periods"]] == own.to_dicts()
    assert {key: told[key] for key in figures} == loans.select(**figures).row(0, named=True)


def test_check_says_which_rows_lack_something(cli):
    lines = ["day,x,delay", "2024-01-01,5,20", "2024-01-01,,0", "2024-01-02,1,0", ",7,0", "2024-01-02,9,"]
    pl.read_csv("\n".join(lines).encode()).write_csv("gaps.csv")
    command = "check gaps.csv --label delay>=15 --rule x>2 --time day"
    shown = cli(command).out
    assert "matches 2 of 4 rows" in shown
    assert all(f"{lack}: 1 row." in shown for lack in ("the rule uses", "of a time", "of a label"))
    assert [(one["precision"], one["recall"]) for one in cli(f"{command} --json").json["periods"]] == [
        (1, 1),
        (None, None),
    ]


def test_compare_counts_all_the_rows_in_whatever_order(cli, loans):
    loans.reverse().write_csv("backwards.csv")
    told = cli("compare backwards.csv 2024-01 2024-03 --target late --time day --json").json
    months = [loans.filter(pl.col("day").dt.month() == month) for month in (1, 3)]
    assert (told["rows"], told["rates"]) == ([3100, 2000], [month["late"].mean() for month in months])
    assert told["from_inputs"] + told["from_relation"] == pytest.approx(told["rates"][1] - told["rates"][0])
    (north,) = told["slices"]
    assert north["rates"] == [month.filter(region="north")["late"].mean() for month in months]
    assert "region is north" in cli("compare loans.csv 0..3099 6000.. --target late").out


@pytest.mark.usefixtures("loans")
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("check loans.csv --target late --rule aeg>3", 1, "'age'"),
        ("check loans.csv --target late --rule plan='montly'", 1, "the nearest is 'monthly'"),
        ("check loans.csv --target late --rule plan>3", 1, "holds categories"),
        ("check loans.csv --target late --rule late", 1, "gives the label"),
        ("check loans.csv --target plan --positive weekly --rule age>3", 1, "never has the positive label"),
        ("check loans.csv --target late --rule age>3 --every day", 2, "--every needs --time"),
        ("check loans.csv --target late --rule age>3 --every day --time debt", 1, "plain numbers"),
        ("compare loans.csv 2024-01 2024-07 --target late --time day", 1, "from 2024-01-01 to 2024-03-20"),
        ("compare loans.csv 2024-01 2024-02 --target late", 1, "no times"),
        ("compare loans.csv 0..9 10..19", 2, "--target"),
    ],
)
def test_mistakes_are_named(cli, line, status, message):
    result = cli(line)
    assert (result.status, result.out) == (status, "")
    assert message in result.err


def test_compare_warns_of_a_column_that_gives_the_label_away(cli, loans):
    line = "compare loans.csv 2024-01 2024-03 --target late --time day"
    assert "warning" not in cli(line).err
    overdue = 20 * loans["late"].to_numpy() + np.random.default_rng(0).normal(0, 8, len(loans))
    loans.with_columns(days_overdue=overdue).write_csv("loans.csv")
    assert "leave it out by adding --ignore days_overdue" in cli(line).err
