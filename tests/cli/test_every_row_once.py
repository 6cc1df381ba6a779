"""The accidents of a nightly job."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stagger_sym._jobs import ledger
from stagger_sym._jobs.saving import locked
from stagger_sym._models.keyed import by_key, load_either
from tests.jobs.sales import sales

ROWS = sales()[:300]


def learned():
    return sum(model.rows for model in by_key(load_either(Path("m.json"))).values())


@pytest.fixture(params=["--time day", "--time day --sort --by size", "--ignore day"])
def night(cli, request):
    """Without times, many rows are alike."""
    Path("parts").mkdir()

    def run(files, file=None, flags=""):
        for name, rows in files.items():
            if isinstance(rows, pl.DataFrame):
                rows = rows.with_columns(day=None) if "ignore" in request.param else rows
                Path(name).write_text(rows.write_csv())
        resume = "--resume m.json" * Path("m.json").exists()
        return cli(f"learn {file or name} --target sold {request.param} --skip auto --save m.json {resume} {flags}")

    return run


def test_a_part_that_comes_after_a_later_one(night):
    night({"parts/1.csv": ROWS[:100], "parts/3.csv": ROWS[200:]}, "parts", "--predictions p.csv")
    night({"parts/2.csv": ROWS[100:200]}, "parts", "--predictions p.csv")
    assert learned() == 300
    assert sorted(pl.read_csv("p.csv")["row"]) == list(range(300))


def test_parts_that_are_deleted_packed_and_joined(night):
    night({f"parts/{start}.csv": ROWS[start : start + 50] for start in range(0, 200, 50)}, "parts")
    Path("parts/0.csv").unlink()
    Path("parts/50.csv.gz").write_bytes(gzip.compress(Path("parts/50.csv").read_bytes()))
    for start in 50, 100, 150:
        Path(f"parts/{start}.csv").unlink()
    night({"parts/joined.csv": ROWS[100:200], "parts/new.csv": ROWS[200:]}, "parts")
    assert learned() == 300


def test_each_nights_own_file_and_an_old_one_again(night):
    for start in 0, 100, 0, 200, 100:
        assert night({f"{start}.csv": ROWS[start : start + 100]}, flags="--predictions p.csv").status == 0
    assert learned() == 300
    assert pl.read_csv("p.csv")["row"].to_list() == list(range(300))


@pytest.mark.parametrize("gone", [range(60), range(130), range(70, 80), [25, 70, 120]])
@pytest.mark.parametrize("hashed", [2**17, 150])
def test_an_export_from_which_old_rows_are_gone(night, monkeypatch, gone, hashed):
    monkeypatch.setattr(ledger, "HASHED_ROWS", hashed)
    night({"log.csv": ROWS[:200]})
    result = night({"log.csv": ROWS.filter(~pl.row_index().is_in(list(gone)))})
    assert (result.status, learned()) == (0, 300)


def test_rows_that_cannot_be_told_apart_are_refused(night):
    night({"log.csv": ROWS[:200]})
    result = night({"log.csv": pl.concat([ROWS[:190], ROWS[200:]])})
    assert (result.status, learned()) == (1, 200)
    assert "the new ones cannot be told apart" in result.err
    night({}, "log.csv", "--skip 190")
    assert (night({}, "log.csv").status, learned()) == (0, 300)


def test_an_old_row_that_is_corrected_is_not_learned_again(night):
    night({"log.csv": ROWS[:200]})
    night({"log.csv": ROWS.with_columns(color=pl.when(pl.row_index() == 77).then(pl.lit("pink")).otherwise("color"))})
    assert learned() == 300


def test_a_column_that_is_added_makes_no_row_new(night):
    night({"log.csv": ROWS[:200]})
    night({"log.csv": ROWS.with_columns(note=1).select("note", *reversed(ROWS.columns))})
    assert learned() == 300


@pytest.mark.parametrize("cut", [1, 2, 9])
def test_half_a_line_waits_for_its_end(night, cut):
    night({"log.csv": ROWS[:201]})
    text = Path("log.csv").read_text()
    Path("m.json").unlink()
    Path("log.csv").write_text(text[:-cut])
    for _ in range(2):
        result = night({}, "log.csv")
        assert (result.status, learned(), "no line end" in result.err) == (0, 200, True)
    night({"log.csv": ROWS})
    assert learned() == 300


@pytest.mark.parametrize("file", ["parts", None])
def test_a_last_line_with_no_end_is_learned_when_a_later_file_comes(night, file):
    for start in 0, 100, 200:
        name = Path(f"parts/{start}.csv")
        name.write_text(ROWS[start : start + 100].write_csv().rstrip())
        for _ in range(2):
            night({}, file or name)
            assert learned() == start + 99


def test_a_file_with_no_last_line_end_is_read_whole_by_a_single_run(cli):
    Path("log.csv").write_text(ROWS.write_csv().rstrip())
    assert cli("learn log.csv --target sold --save m.json --json").json["rows"] == 300


def test_a_night_with_no_rows_is_no_error(night):
    night({"1.csv": ROWS})
    assert (night({"2.csv": ROWS[:0]}).status, learned()) == (0, 300)


def test_a_second_job_on_one_model_is_refused(night):
    with locked(Path("m.json")):
        assert "another run is learning into m.json" in night({"log.csv": ROWS}).err
    assert night({"log.csv": ROWS}).status == 0


@pytest.mark.parametrize("flags", ["", "--no-rows", "--by size"])
def test_a_new_model_replaces_only_one_of_the_same_rows(cli, flags):
    ROWS[:100].write_csv("first.csv")
    ROWS[100:].write_csv("second.csv")
    assert cli(f"learn first.csv --target sold --save m.json {flags}").status == 0
    refused = cli(f"learn second.csv --target sold --save m.json {flags}")
    assert (refused.status, "add --resume" in refused.err, learned()) == (1, True, 100)
    assert (cli(f"learn sales.csv --target sold --save m.json {flags}").status, learned()) == (0, 600)


@pytest.mark.parametrize("flags", ["", "--wait 3d"])
def test_old_rows_that_come_late_make_no_change(cli, flags):
    cli(f"learn sales.csv --target sold --time day --save m.json {flags}")
    pl.concat([sales(5)[:120], sales(5)[400:].with_columns(pl.col("day").dt.offset_by("200d"))]).write_csv("late.csv")
    result = cli(f"learn late.csv --resume m.json --json {flags}")
    assert ([change["kind"] for change in result.json["changes"]], result.json["rows"]) == (["drift"], 200)
    assert "120 rows" in result.err


def test_new_rows_of_few_kinds_are_not_taken_for_old_ones():
    random = np.random.default_rng(0)
    kinds = random.integers(2**63, size=6).astype(np.uint64)
    nights = [random.choice(kinds, 500, p=[0.7, 0.1, 0.05, 0.05, 0.05, 0.05]) for _ in range(30)]
    parts = [ledger.as_part("log.csv", np.full(500, ledger.DONE, np.int8), hashes) for hashes in nights]
    for night, hashes in enumerate(nights):
        known = ledger.Ledger(parts[:night], is_dated=False).known("log.csv", hashes)
        assert (known.states.any(), known.doubted) == (False, None)
