import polars as pl
import pytest

from stagger_sym import datasets
from tests.jobs.sales import FIRST_RULE, SECOND_RULE

LEARN = "learn shops.csv --target sold --by shop"


@pytest.fixture(autouse=True)
def shops(_in_a_folder_with_sales):
    """Only shop c changes its rule."""
    streams = {"a": datasets.classic(600), "b": datasets.classic(600, seed=1), "c": datasets.classic(300, seed=2)}
    frames = (one.frame.with_columns(sold=one.labels, shop=pl.lit(key))[:600] for key, one in streams.items())
    table = pl.concat(frame.with_row_index() for frame in frames).sort("index", "shop").drop("index")
    table.write_csv("shops.csv")
    return table


def test_each_group_is_what_that_key_gives_alone(cli, shops):
    summary = cli(f"{LEARN} --json").json
    assert summary["rows"] == 1800
    assert summary["rules"] == [{"rule": FIRST_RULE, "keys": ["a", "b"]}, {"rule": SECOND_RULE, "keys": ["c"]}]
    assert [(change["key"], change["kind"]) for change in summary["changes"]] == [("c", "drift")]
    for key in "abc":
        shops.filter(shop=key).drop("shop").write_csv("one.csv")
        assert summary["groups"][key] == cli("learn one.csv --target sold --json").json


def test_the_saved_models_are_chosen_by_key(cli):
    assert "2 keys: a, b" in cli(f"{LEARN} --save m.json").out
    assert SECOND_RULE in cli("inspect m.json --key c").out
    assert "choose one with --key" in cli("export m.json --to sql").err
    pl.DataFrame({"shop": [*"acz"], "size": "large", "color": "green", "shape": "square"}).write_csv("new.csv")
    result = cli("predict m.json new.csv")
    assert pl.read_csv(result.out.encode())["prediction"].to_list() == [False, True, None]
    assert "some keys have no model" in result.err
