"""Tables of counts, and the parts of a move."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, condition
from stagger_sym._data.matching import match_frame

PERIODS = "2025-01 2025-02"
COUNTED = "--target hits --out-of trials --time day"


@pytest.fixture
def rows():
    """In February plan c fails more often, and more rows come from region z, where all fail more."""
    random = np.random.default_rng(0)
    day = np.arange(59).repeat(400)
    is_later = day >= 31
    region = np.where(random.random(len(day)) < 0.1 + 0.15 * is_later, "z", random.choice(["x", "y"], len(day)))
    plan = random.choice(list("abcd"), len(day))
    failed = random.random(len(day)) < 0.1 + 0.4 * (region == "z") + 0.2 * is_later * (plan == "c")
    rows = pl.DataFrame({"day": np.datetime64("2025-01-01") + day, "region": region, "plan": plan, "failed": failed})
    rows.write_csv("rows.csv")
    groups = "day", "region", "plan"
    rows.group_by(groups).agg(trials=pl.len(), hits=pl.sum("failed")).sort(groups).write_csv("counts.csv")
    rows.group_by(*groups, "failed").len("n").sort(*groups, "failed").write_csv("weights.csv")
    return rows


@pytest.mark.parametrize("counted", [f"counts.csv {COUNTED}", "weights.csv --target failed --weight n --time day"])
def test_every_command_counts_the_rows_that_a_table_stands_for(cli, rows, counted):
    plain = "rows.csv --target failed --time day"
    ours, theirs = (cli(f"check {file} --rule 'region is z' --json").json for file in (counted, plain))
    assert ours == theirs
    ours, theirs = (cli(f"compare {file} {PERIODS} --json").json for file in (counted, plain))
    assert [ours[name] for name in ("rows", "rates", "parts", "suspects")] == [
        theirs[name] for name in ("rows", "rates", "parts", "suspects")
    ]
    assert ours["from_relation"] == pytest.approx(theirs["from_relation"], abs=0.003)
    told = cli(f"learn {counted} --json --report page.html").json
    (change,) = (change for change in told["changes"] if change["kind"] != "noise")
    assert (told["rows"], change["where"], change["onset_time"][:10]) == (len(rows), "plan is c", "2025-02-01")
    assert f"of {len(rows):,} rows" in Path("page.html").read_text(encoding="utf-8")


def test_a_job_on_counts_goes_on_by_key_and_predicts_each_line_once(cli, rows):
    table = pl.read_csv("counts.csv")
    whole = cli(f"learn counts.csv {COUNTED} --by region --json").json
    table[:300].write_csv("first.csv")
    cli(f"learn first.csv {COUNTED} --by region --save m.json --predictions p.csv")
    assert cli("learn counts.csv --resume m.json --predictions p.csv --json").json["changes"] == whole["changes"]
    assert pl.read_csv("p.csv")["row"].to_list() == list(range(len(table)))


@pytest.mark.parametrize(
    ("line", "problem"), [("5,-1", "is no count"), ("5,", "is missing"), ("5,6", "'hits' is more than 'trials'")]
)
@pytest.mark.parametrize("command", ["learn", "check --rule 'x > 0'"])
def test_a_bad_count_is_an_error_that_names_its_line(cli, command, line, problem):
    Path("bad.csv").write_text(f"x,trials,hits\n1,0,0\n2,{line}\n")
    status, _, err = cli(f"{command} bad.csv --target hits --out-of trials")
    assert (status, "line 3" in err, problem in err) == (1, True, True)


def test_a_target_of_counts_is_told_of_out_of(cli, rows):
    status, _, err = cli(f"compare counts.csv {PERIODS} --target hits --time day")
    assert (status, "--out-of" in err, "--positive" in err) == (1, True, False)


def test_parts_are_disjoint_and_add_up_as_they_are_printed(cli, rows):
    told = cli(f"compare counts.csv {PERIODS} {COUNTED} --json").json
    *named, rest = told["parts"]
    inside = np.array([match_frame(part["where"], rows).matched for part in named])
    assert (inside.sum(axis=0).max(), rest["where"]) == (1, "all other rows")
    assert [sum(part["matched"]) for part in told["parts"]] == [*inside.sum(axis=1), (~inside.any(axis=0)).sum()]
    assert sum(part["from_share"] + part["from_rate"] for part in told["parts"]) == pytest.approx(
        told["rates"][1] - told["rates"][0], abs=1e-12
    )
    by_share, by_rate = (max(named, key=lambda part: part[name]) for name in ("from_share", "from_rate"))
    assert ("region is z" in by_share["where"], "plan is c" in by_rate["where"]) == (True, True)
    lines = cli(f"compare counts.csv {PERIODS} {COUNTED}").out.splitlines()
    table = lines[4 : 5 + len(named)]
    points = [float(next(word for word in line.split() if word[0] in "+-")) for line in table]
    assert sum(points) == pytest.approx(float(lines[0].split()[-2]))


def test_the_few_days_that_hold_a_move_are_named(cli, rows):
    steady = rows.with_columns(failed=pl.row_index() % 10 == 0)
    stormy = pl.col("day").cast(pl.String).is_in(["2025-02-03", "2025-02-20"])
    steady.with_columns(failed=pl.col("failed") | stormy).write_csv("storms.csv")
    out = cli(f"compare storms.csv {PERIODS} --target failed --time day").out
    assert "2 days hold most of that: 3, 20 February 2025. Without them the rate went from 10.0% to 10.0%." in out
    assert cli(f"compare rows.csv {PERIODS} --target failed --time day --json").json["few_days"] is None


def test_an_outage_of_one_minute_has_its_suspect():
    cells = pl.DataFrame({"minute": range(6)}).join(pl.DataFrame({"cdn": list("abc")}), how="cross")
    cells = cells.join(pl.DataFrame({"device": list("pqr")}), how="cross").join(
        pl.DataFrame({"y": [1, 0]}), how="cross"
    )
    stalled = pl.when(minute=5, cdn="b", device="q").then(300).otherwise(20)
    cells = cells.with_columns(n=pl.when(y=1).then(stalled).otherwise(1000 - stalled))
    model = Stagger()
    model.test_then_train(cells.drop("y"), cells["y"], time="minute", weight="n")
    suspects = model.compare("0..4", "5").suspects
    assert (suspects[0].where, suspects[0].rates) == (condition("cdn = 'b' and device = 'q'"), (0.02, 0.3))


def test_the_page_of_a_comparison_keeps_users_text_as_text(cli, rows):
    rows.with_columns(pl.col("plan").replace("c", "<script>c")).write_csv("odd.csv")
    assert cli(f"compare odd.csv {PERIODS} --target failed --time day --report page.html").status == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert ("<script>" in page, "&lt;script&gt;c" in page, page.count("<circle") % 59) == (False, True, 0)
    assert "would overwrite" in cli(f"compare odd.csv {PERIODS} --target failed --time day --report odd.csv").err
