"""The commands on a table where no rule decides the label."""

import polars as pl
import pytest

from stagger_sym import load
from stagger_sym._models.model import record_of
from stagger_sym._views.formatting import percent
from tests.risks import learned, table

LEARN = "learn risks.csv --target left"


@pytest.fixture(autouse=True)
def _risks(_in_a_folder_with_sales):
    table("rise").frame.with_columns(left=table("rise").labels).write_csv("risks.csv")


def test_memory_bounds_the_saved_rows_and_is_remembered(cli):
    assert "region is north" in cli(f"{LEARN} --memory 2048 --save m.json").out
    for flag in "", "--memory 2048":
        assert cli(f"{LEARN} --resume m.json --skip 7900 --save m.json {flag}").status == 0
    record = record_of(load("m.json"))
    assert (record.settings["memory"], record.kept.weights.sum()) == (2048, 8200)
    assert len(record.kept) < 5500


def test_explain_gives_the_probability_that_predict_does(cli):
    learned("rise")[0].save("m.json")
    table("rise").frame[:4].write_csv("new.csv")
    predicted = pl.read_csv(cli("predict m.json new.csv").out.encode())["probability"]
    assert predicted.to_numpy() == pytest.approx(load("m.json").predict_proba_many(pl.read_csv("new.csv")), abs=1e-4)
    for row, probability in enumerate(predicted):
        assert f"is {percent(probability)}." in cli(f"explain m.json new.csv --row {row}").out
