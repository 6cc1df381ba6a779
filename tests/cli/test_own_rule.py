from pathlib import Path

import polars as pl
import pytest

from stagger_sym import KeyedModels, Stagger, StaggerError, learn_by_key, load
from tests.jobs.sales import FIRST_RULE, sales, shops

LEARN = "learn early.csv --target sold --time day"


@pytest.fixture(autouse=True)
def _early_sales(_in_a_folder_with_sales):
    sales()[:300].write_csv("early.csv")


def test_the_difference_is_told_in_text_json_and_a_notebook(cli):
    told = f"changes “color is red” to “{FIRST_RULE}”"
    assert told in cli(f"{LEARN} --rule COLOR='red' --save model.json").out
    assert told in cli(f"{LEARN} --rule color='red' --json").json["difference"]
    assert told in cli("inspect model.json").out
    assert told in load("model.json")._repr_html_()
    assert "difference" not in cli(f"{LEARN} --json").json


def test_a_resumed_model_takes_only_the_rule_that_it_began_with(cli):
    sales().with_columns(store=pl.int_range(600) % 3).write_csv("early.csv")
    command = f"{LEARN} --nominal store --save model.json"
    cli(command)
    assert "began without a rule" in cli(f"{command} --resume model.json --rule store=2").err
    cli(f"{command} --rule store=2")
    assert cli(f"{command} --resume model.json --rule store=2").status == 0
    assert "You started from “store is 2”" in cli(f"{command} --resume model.json").out
    assert "began with the rule “store is 2”" in cli(f"{command} --resume model.json --rule store=1").err


def test_a_value_may_first_come_late_or_for_one_key_only(cli):
    rows = pl.concat([shops()] * 4)
    rows.with_columns(rows["color"].cast(pl.String).scatter(len(rows) - 1, "pink")).write_csv("shops.csv")
    for flags in "", "--by shop":
        result = cli(f"learn shops.csv --target sold --ignore day --rule color='pink' --json {flags}")
        told = result.json["groups"]["b"] if flags else result.json
        assert told["difference"].startswith("You started from “color is pink”")
        assert "pink" not in result.err


def test_a_slip_is_refused_for_keys_in_the_library_too():
    shops().write_csv("shops.csv")
    for data in shops(), "shops.csv":
        with pytest.raises(StaggerError, match="the nearest is 'red'"):
            learn_by_key(data, "sold", "shop", time="day", models=KeyedModels(Stagger(rule="color = 'rde'")))


def test_a_slip_in_a_pipe_is_warned_of(start):
    process = start("learn - --target sold --time day --rule color='rde'")
    assert "the nearest is 'red'" in process.communicate(sales().write_csv())[1]
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--rule colour='red'", 1, "did you mean 'color'"),
        ("--rule color='rde'", 1, "the nearest is 'red'"),
        ("--rule color>3", 1, "holds categories"),
        ("--rule sold='yes'", 1, "gives the label"),
        ("--rule color='red' --use size", 1, "add it with --use"),
        ("--rule color='red' --paper", 2, "cannot go with --paper"),
    ],
)
def test_mistakes_are_named_before_anything_is_learned(cli, flags, status, message):
    result = cli(f"{LEARN} {flags} --predictions -")
    assert (result.status, result.out) == (status, "")
    assert message in result.err


def test_a_kept_clause_stays_over_nightly_runs_and_check_counts_each_term(cli):
    Path("t.csv").write_text("a,b,y\n" + "x,p,yes\nx,q,yes\nz,p,no\nz,q,no\nw,q,no\n" * 100)
    job = """learn t.csv --target y --keep "A = 'z' and b = 'p'" --save m.json --json"""
    assert cli(job).json["rule"] == "a is x or (a is z and b is p)"
    terms = cli(f"{job} --resume m.json --skip 0").json["rule_rates"]["terms"]
    assert [(term["precision"], term["recall_alone"]) for term in terms] == [(1, 1), (0, 0)]
    assert "cannot go on with another" in cli("""learn t.csv --target y --keep "a = 'w'" --resume m.json""").err
    terms = cli("""check t.csv --target y --rule "a = 'x' or b = 'p'" --json""").json["terms"]
    assert [(term["term"], term["matched"], term["matched_alone"], term["precision_alone"]) for term in terms] == [
        ("a is x", 200, 100, 1),
        ("b is p", 200, 100, 0),
    ]
