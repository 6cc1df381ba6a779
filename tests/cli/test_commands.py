import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stagger_sym import PaperStagger, Stagger, load
from tests.jobs.sales import FIRST_RULE, SECOND_RULE, sales


@pytest.fixture
def saved(cli):
    assert cli("learn sales.csv --target sold --time day --save m.json").status == 0
    return load("m.json")


def test_help_imports_neither_sympy_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "stagger_sym", "learn", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"sympy", "numba", "numpy", "polars"})


def test_no_arguments_list_the_commands(cli):
    assert {"demo", "learn", "predict", "inspect", "explain", "draw", "export"} <= set(cli("").out.split())


def test_demo(cli):
    result = cli("demo")
    assert result.status == 0
    assert "learned rule: color is red and shape is squarish" in result.out
    assert result.out.count("drift at row") == 2
    assert "<svg" in Path("stagger-demo/search-space.svg").read_text(encoding="utf-8")
    assert load("stagger-demo/model.json").rows == 1200


def test_learn_prints_the_rule_its_weights_and_the_baselines(cli):
    status, out, err = cli("learn sales.csv --target sold")
    assert status == 0
    for words in f"sold is yes when {SECOND_RULE}", "LS", "LN", "majority label", "last label":
        assert words in out
    assert err == "Read 600 rows of sales.csv. Columns: 3 nominal ('size', 'color', 'shape'); 1 set aside ('day').\n"


@pytest.mark.parametrize(("flag", "learner"), [("", Stagger), ("--paper", PaperStagger)])
def test_json_and_predictions_are_those_of_the_library(cli, flag, learner):
    model, frame = learner(), sales()
    probabilities = model.test_then_train(frame.drop("day", "sold"), frame["sold"])
    predicted, actual = probabilities > 0.5, (frame["sold"] == "yes").to_numpy()
    majority = [2 * actual[:row].sum() > row for row in range(600)]
    summary = cli(f"learn sales.csv --target sold --time day --json --predictions p.csv {flag}").json
    assert len(summary.pop("changes")) == len(model.changes)
    assert [segment["where"] for segment in summary.pop("segments")] == list(map(str, model.segments))
    rates = summary.pop("rule_rates")
    counted = frame[rates["start"] : rates["stop"]]
    sold, matched = actual[rates["start"] : rates["stop"]], model.concept.matches(counted)
    assert (rates["rate"], rates["rate_elsewhere"]) == (sold[matched].mean(), sold[~matched].mean())
    assert summary == {
        "rows": 600,
        "accuracy": np.mean(predicted == actual),
        "precision": actual[predicted].mean(),
        "recall": predicted[actual].mean(),
        "baselines": {"majority": np.mean(majority == actual), "no_change": np.mean([False, *actual[:-1]] == actual)},
        "rule": str(model.concept),
    }
    written = pl.read_csv("p.csv")
    assert written.columns == ["row", "time", "probability", "prediction", "label"]
    assert written["probability"].to_list() == probabilities.tolist()
    assert (written["prediction"] == "yes").to_list() == predicted.tolist()


def test_a_change_is_dated(cli):
    (change,) = cli("learn sales.csv --target sold --time day --json").json["changes"]
    assert (change["kind"], change["noise"]) == ("drift", None)
    assert (change["before"], change["after"]) == (FIRST_RULE, SECOND_RULE)
    assert change["onset_range"][0] <= change["onset"] <= change["detected"]
    assert change["evidence"] > 0
    assert change["onset_time"].startswith(str(sales()["day"][change["onset"]]))


def test_reports_speak_in_dates(cli):
    (change,) = cli("learn sales.csv --target sold --time day --report a.html --save m.json --json").json["changes"]
    assert cli("inspect m.json --report b.html").status == 0
    for page in "a.html", "b.html":
        assert change["onset_time"][:10] in Path(page).read_text(encoding="utf-8")


def test_rows_without_a_label_are_predicted_and_not_learned(cli):
    sales().with_columns(sold=pl.when(pl.row_index() % 3 > 0).then("sold")).write_csv("gaps.csv")
    result = cli("learn gaps.csv --target sold --json --predictions p.csv")
    assert result.json["rows"] == 400
    assert "600 rows (200 with no label" in result.err
    assert pl.read_csv("p.csv")["probability"].count() == 600


def test_ignore_and_nominal(cli):
    sales().with_columns(pl.col("size").replace({"small": 1, "medium": 2, "large": 3}))[:300].write_csv("coded.csv")
    assert cli("learn coded.csv --target sold --nominal size --json").json["rule"] == "color is red and size is 1"
    assert "color" not in cli("learn sales.csv --target sold --ignore color --json").json["rule"]


@pytest.mark.parametrize("threshold", [0.5, 1.0])
def test_predict(cli, saved, threshold):
    sales().drop("sold").rename(str.upper).write_csv("new.csv")
    written = pl.read_csv(cli(f"predict m.json new.csv --threshold {threshold}").out.encode())
    probabilities = saved.predict_proba_many(sales().drop("day", "sold"))
    assert written["probability"].to_list() == probabilities.tolist()
    assert written["prediction"].to_list() == np.where(probabilities > threshold, "yes", "no").tolist()


def test_inspect(cli, saved):
    out = cli("inspect m.json").out
    for words in SECOND_RULE, "drift at 2024-", "Frontier", "Story of the rule":
        assert words in out


@pytest.mark.parametrize("label", ["yes", "no"])
def test_explain(cli, saved, label):
    row = 400 + sales()["sold"][400:].index_of(label)
    out = cli(f"explain m.json sales.csv --row {row}").out
    assert f"sold is {label}" in out.splitlines()[0]
    assert "prior odds" in out


@pytest.mark.parametrize(("name", "mark"), [("a.svg", b"<svg"), ("a.png", b"PNG"), ("a.dot", b"digraph")])
def test_draw(cli, saved, name, mark):
    assert cli(f"draw m.json -o {name}").status == 0
    assert mark in Path(name).read_bytes()


def test_export(cli, saved):
    rows, names = sales()[300:].drop("day"), {}
    expected = (rows["sold"] == "yes").to_list()
    exec(cli("export m.json --to python").out, names)
    assert list(map(names["matches"], rows.to_dicts())) == expected
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_pandas().to_sql("sales", database)
        found = database.execute(f"SELECT {cli('export m.json --to sql').out} FROM sales")
        assert [bool(value) for (value,) in found] == expected


def test_export_in_a_dialect(cli, saved):
    assert "`color`" in cli("export m.json --to sql --dialect MySQL").out
    assert "the nearest is 'mysql'" in cli("export m.json --to sql --dialect mysq").err
    assert cli("export m.json --to python --dialect mysql").status == 2


def test_export_prints_no_control_character(cli):
    sales().with_columns(pl.col("color") + "\x1b[2J").write_csv("values.csv")
    sales().rename({"color": "color\x1b[2J"}).write_csv("names.csv")
    for name in "values", "names":
        cli(f"learn {name}.csv --target sold --save {name}.json")
        for to in "python", "sql", "sql --dialect postgres", "sql --dialect snowflake":
            status, out, err = cli(f"export {name}.json --to {to}")
            assert "\x1b" not in out + err
            assert "[2J" in out if name == "values" or to == "python" else status == 1 and "control character" in err


def test_users_text_stays_text(cli):
    name, label = "^[red]c\x1b[2J.*$", "=1+1"
    sales().rename({"color": name}).with_columns(pl.col("sold").replace("yes", label)).write_csv("odd.csv")
    result = cli(f"learn odd.csv --target sold --positive {label} --predictions p.csv --save m.json")
    assert "^[red]c" in result.out
    assert "\x1b" not in result.out + result.err + cli("explain m.json odd.csv --row 0").out
    assert set(pl.read_csv("p.csv")["prediction"]) == {"'=1+1", "no"}


def test_voting_gives_a_rule_about_the_physician_fee_freeze(cli, data_folder):
    Path("voting.csv").symlink_to(data_folder / "voting.csv")
    assert (
        "physician-fee-freeze" in cli("learn voting.csv --target party --positive democrat --paper --json").json["rule"]
    )
