import logging
import pickle
from pathlib import Path

import polars as pl
import pytest

from stagger_sym import Stagger, StaggerError
from stagger_sym._cli.messages import in_flags, showing_warnings
from tests.jobs.sales import sales

LEARN = "learn sales.csv --target sold"


@pytest.fixture
def _saved(cli):
    cli(f"{LEARN} --save m.json")


@pytest.mark.usefixtures("_saved")
@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("lern", 2, "Did you mean 'learn'"),
        ("learn sales.csv", 2, "--target"),
        (f"{LEARN} --workers 0", 2, "--workers"),
        (f"{LEARN} --json --predictions -", 2, "--predictions needs the name of a file"),
        (f"{LEARN} --no-rows", 2, "--no-rows needs --save"),
        (f"{LEARN} --memory 5000 --paper", 2, "--memory is for the default learner"),
        (f"{LEARN} --memory many", 2, "--memory"),
        (f"{LEARN} --memory 10", 1, "memory must be a whole number of rows, at least"),
        (f"{LEARN} --resume m.json --memory 5000", 1, "leave out --memory"),
        (f"{LEARN} --skip some", 2, "a number of rows, or auto"),
        (f"{LEARN} --skip -1", 2, "a number of rows, or auto"),
        (f"{LEARN} --skip auto --save m.json --no-rows", 2, "cannot go with --no-rows"),
        (f"{LEARN} --json --events -", 2, "--events needs the name of a file"),
        (f"{LEARN} --label size=small", 2, "cannot go with --target"),
        ("learn sales.csv --label sise=small", 1, "did you mean 'size'?"),
        ("learn sales.csv --label size>", 1, "size>"),
        ("learn sales.csv --label size>3", 1, "line 2, column 'size'"),
        ("learn sales.csv --label size=small --use size", 1, "makes the label, so it cannot be used too"),
        ("learn sales.csv --label size=small --resume m.json", 1, "was learned with --target 'sold'"),
        (f"{LEARN} --use colour", 1, "did you mean 'color'?"),
        (f"{LEARN} --use sold", 1, "both --target and --use"),
        (f"{LEARN} --use size --ignore size", 1, "both --use and --ignore"),
        (f"{LEARN} --sort", 1, "--sort needs a column of times"),
        (f"{LEARN} --calendar", 1, "--calendar needs a column of times"),
        (f"{LEARN} --events sales.csv", 1, "would overwrite sales.csv"),
        (f"{LEARN} --events m.json", 1, "its line 1 is not an event"),
        (f"{LEARN} --save -", 2, "need the name of a file"),
        ("learn absent.csv --target sold", 1, "absent.csv: No such file"),
        ("learn sales.csv --target sodl", 1, "did you mean 'sold'?"),
        ("learn sales.csv --target color", 1, "name the positive label with --positive"),
        ("learn sales.csv --target color --positive gren", 1, "never has the positive label 'gren'; did you mean"),
        (f"{LEARN} --ignore sold", 1, "both --target and --ignore"),
        (f"{LEARN} --time color", 1, "line 2, column 'color'"),
        (f"{LEARN} --encoding runic", 1, "not a known encoding"),
        (f"{LEARN} --skip 601", 1, "has only 600 rows"),
        (f"{LEARN} --workers 2", 1, "need --by"),
        (f"{LEARN} --by size --workers 2 --scheduler 127.0.0.1:1", 1, "either --workers or --scheduler"),
        (f"{LEARN} --by size --report a.html", 1, "--report is for one model"),
        (f"{LEARN} --save sales.csv", 1, "would overwrite sales.csv"),
        (f"{LEARN} --save a --predictions a", 1, "would overwrite the file of --save"),
        (f"{LEARN} --save absent/m.json", 1, "there is no folder absent"),
        (f"{LEARN} --resume m.json --predictions m.json", 1, "would overwrite m.json"),
        (f"{LEARN} --resume m.json --paper", 1, "cannot go on with --paper"),
        (f"{LEARN} --resume m.json --by size", 1, "cannot go on with --by"),
        (f"{LEARN} --resume m.json --positive no", 1, "is 'yes', not 'no'"),
        ("learn sales.csv --target size --resume m.json", 1, "was learned with --target 'sold'"),
        ("inspect sales.csv", 1, "sales.csv is damaged, or is not a stagger-sym model"),
        ("inspect m.json --key a", 1, "holds a single model"),
        ("explain m.json sales.csv --row 600", 1, "from 0 to 599"),
        ("predict m.json sales.csv --threshold 2", 2, "--threshold"),
        ("predict m.json sales.csv --threshold nan", 2, "--threshold"),
        ("predict m.json sales.csv -o sales.csv", 1, "would overwrite"),
        ("draw m.json -o a.bmp", 1, ".svg"),
        ("export m.json --to r", 2, "--to"),
        ("demo -o sales.csv", 1, "sales.csv"),
    ],
)
def test_a_mistake_gets_one_line(cli, line, status, words):
    before = Path("sales.csv").read_bytes(), Path("m.json").read_bytes()
    result = cli(line)
    (message,) = result.err.splitlines()
    assert (result.status, message[:7]) == (status, "error: ")
    assert words in message
    assert (Path("sales.csv").read_bytes(), Path("m.json").read_bytes()) == before


@pytest.mark.parametrize(
    ("frame", "flags", "words"),
    [
        (sales().sort("sold"), "", "sorted by their label"),
        (sales().with_columns(paid=pl.col("sold") == "yes"), "", "'paid' alone gives the label away"),
        (sales().with_columns(paid=(pl.col("sold") == "yes") * 9.5), "", "'paid' alone gives the label away"),
        (sales()[[0, 2, 1, *range(3, 600)]], "--time day", "out of order by 'day', first at row 2"),
        (sales().with_columns(sold=pl.lit("no")), "", "no row is positive"),
        (sales().with_columns(sold="color").drop("color"), "--positive red", "against all other labels"),
        (sales().with_columns(id=pl.format("id{}", pl.row_index())), "", "'id' holds ids"),
    ],
)
def test_a_doubtful_file_gets_one_warning(cli, frame, flags, words):
    frame.write_csv("sales.csv")
    result = cli(f"{LEARN} --json {flags}")
    (warning,) = [line for line in result.err.splitlines() if line.startswith("warning: ")]
    assert words in warning
    assert result.json["rows"] == 600


@pytest.mark.usefixtures("_saved")
@pytest.mark.parametrize("line", ["predict m.json new.csv", "learn new.csv --resume m.json"])
def test_a_column_that_the_rule_uses_is_missed(cli, line):
    sales().drop("color").write_csv("new.csv")
    result = cli(line)
    assert result.status == 0
    assert "warning: new.csv lacks 'color', which the rule uses" in result.err


@pytest.mark.usefixtures("_saved")
def test_a_file_with_none_of_the_columns_is_refused(cli):
    Path("new.csv").write_text("a,b\n1,2\n")
    assert "has none of the model's columns" in cli("predict m.json new.csv").err


def test_logged_notices_reach_standard_error_once(capsys):
    with showing_warnings():
        logging.getLogger("stagger_sym").warning("compiling %s", "kernels")
    assert capsys.readouterr() == ("", "compiling kernels\n")


def test_a_label_that_reads_like_an_argument_is_left_as_it_is(cli):
    Path("new.csv").write_text("a,sold\nx,yes\nx,no\nx,not positive= at all\n")
    assert cli("learn new.csv --target sold").err == (
        "error: new.csv, line 4, column 'sold': 'not positive= at all' is a third label beside 'yes' and 'no': "
        "name one with --positive to learn it against the rest, or learn all with --multiclass\n"
    )


def test_an_error_from_a_worker_can_still_be_put_in_flags():
    model = Stagger()
    model.learn_one({"zip code": 1}, True)
    with pytest.raises(StaggerError) as caught:
        model.learn_one({"zip code": "N1"}, True)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.args == (str(caught.value),)
    assert str(error).endswith("start a new model with nominal=['zip code']")
    assert in_flags(error).endswith("start a new model with --nominal 'zip code'")
