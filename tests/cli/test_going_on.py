import re
import signal
from pathlib import Path

import polars as pl
import pytest

from stagger_sym import KeyedModels, load
from stagger_sym._models.model import record_of
from tests.jobs.sales import SECOND_RULE, sales

LEARN = "learn sales.csv --target sold --time day"
LINES = sales().write_csv().splitlines(keepends=True)


def probabilities(name):
    return pl.read_csv(name)["probability"].to_list()


def advised_flags(err):
    return re.search(r"--resume \S+ --skip \d+", err)[0]


@pytest.mark.parametrize("flag", ["", "--paper"])
def test_two_files_in_turn_are_one_stream(cli, flag):
    whole = cli(f"{LEARN} --json --predictions whole.csv {flag}").json
    sales()[:303].write_csv("first.csv")
    sales()[303:].rename(str.title).write_csv("second.csv", separator=";")
    cli(f"learn first.csv --target sold --time day --save m.json --predictions a.csv {flag}")
    second = cli("learn second.csv --resume m.json --json --predictions b.csv").json
    assert probabilities("a.csv") + probabilities("b.csv") == probabilities("whole.csv")
    assert (second["rows"], second["rule"]) == (297, whole["rule"])
    assert [change["onset"] for change in second["changes"]] == [change["onset"] for change in whole["changes"]]


@pytest.mark.parametrize("bad", ["small,red\n", "small,red,circle,2025-01-01,maybe\n", "small,red,circle,soon,yes\n"])
@pytest.mark.parametrize("mended", [True, False])
def test_a_bad_row_saves_the_rows_before_it_and_the_advice_works(cli, bad, mended):
    cli(f"{LEARN} --predictions whole.csv")
    command = f"{LEARN} --save m.json --predictions p.csv"
    Path("sales.csv").write_text("".join([*LINES[:251], bad, *LINES[251:]]))
    status, _, err = cli(command)
    assert (status, load("m.json").rows) == (1, 250)
    assert re.search(r"line 252.*\nm.json holds 250 rows.*--skip 251 to leave it out", err)
    if mended:
        sales().write_csv("sales.csv")
    assert cli(f"{command} {advised_flags(err) if mended else '--resume m.json --skip 251'}").status == 0
    assert probabilities("p.csv") == probabilities("whole.csv")


def test_a_run_that_was_cut_short_goes_on_by_itself(cli):
    Path("sales.csv").write_text("".join([*LINES[:251], "maybe\n"]))
    cli(f"{LEARN} --save m.json")
    sales().write_csv("sales.csv")
    assert "going on after the 250 rows" in cli(f"{LEARN} --save m.json --resume m.json").err
    assert load("m.json").rows == 600


def test_a_third_label_can_join_the_rest(cli):
    Path("sales.csv").write_text("".join([*LINES, "small,red,circle,2030-01-01,maybe\n"]))
    assert "--positive" in cli(f"{LEARN} --save m.json").err
    assert cli(f"{LEARN} --resume m.json --positive yes --json").json["rows"] == 1


@pytest.mark.parametrize("flag", ["", "--by size"])
def test_a_model_saved_without_rows_predicts_the_same_and_goes_on(cli, flag):
    cli(f"{LEARN} {flag} --save whole.json")
    cli(f"{LEARN} {flag} --save m.json --no-rows")
    models = KeyedModels.load("m.json").values() if flag else [load("m.json")]
    assert {len(record_of(model).kept) for model in models} == {0}
    bare, whole = (probabilities(cli(f"predict {name} sales.csv").out.encode()) for name in ("m.json", "whole.json"))
    assert bare == pytest.approx(whole)
    assert cli(f"{LEARN} --resume m.json --skip 500 --json").json["rows"] == 100


def test_a_file_is_learned_twice_only_if_that_is_asked_for(cli):
    cli(f"{LEARN} --save m.json")
    again = cli(f"{LEARN} --resume m.json --json")
    assert (again.json["rows"], "--skip 0 learns them again" in again.err) == (0, True)
    assert cli(f"{LEARN} --resume m.json --skip 0 --json").json["rows"] == 600


@pytest.mark.parametrize("flags", ["", "--by size"])
def test_the_advice_loses_no_label_that_came_late(cli, flags):
    sales()[:400].with_columns(sold=pl.when(pl.row_index() < 300).then("sold")).write_csv("sales.csv")
    cli(f"{LEARN} {flags} --save m.json --predictions p.csv")
    sales().write_csv("sales.csv")
    advice = re.search(r"--skip \d+", cli(f"{LEARN} --resume m.json").err)[0]
    result = cli(f"{LEARN} --resume m.json {advice} --save m.json --predictions p.csv --json")
    assert "after skipping 400, and learned 100 of those" in result.err
    assert (result.json["rows"], result.json["changes"]) == (300, cli(f"{LEARN} {flags} --json").json["changes"])
    assert pl.read_csv("p.csv")["row"].to_list() == list(range(600))
    assert cli(f"{LEARN} --resume m.json --skip auto --json").json["rows"] == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_live_pipe_is_answered_row_by_row_and_a_signal_saves(cli, start, number):
    cli(f"{LEARN} --predictions whole.csv")
    process = start("learn - --target sold --time day --predictions - --save m.json")
    process.stdin.write("".join(LINES[:2]))
    answers = [process.stdout.readline(), process.stdout.readline()]
    for line in LINES[2:31]:
        process.stdin.write(line)
        answers.append(process.stdout.readline())
    process.stdin.write("".join(LINES[31:451]))
    answers += [process.stdout.readline() for _ in LINES[31:451]]
    assert any(re.match(r"drift at 2024-.*color is green", line) for line in iter(process.stderr.readline, ""))
    process.send_signal(number)
    assert process.wait() == 128 + number
    err = process.stderr.read()
    assert "m.json holds 450 rows" in err
    assert cli(f"{LEARN} {advised_flags(err)} --predictions rest.csv --json").json["rule"] == SECOND_RULE
    assert probabilities("".join(answers).encode()) + probabilities("rest.csv") == probabilities("whole.csv")


def test_a_reader_that_leaves_ends_the_run_quietly(start):
    process = start("learn sales.csv --target sold --paper --predictions -")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 1)
