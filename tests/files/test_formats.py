import gzip
import sys
import warnings
from datetime import datetime, timedelta

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pytest

from stagger_sym import StaggerError, StaggerWarning
from tests.files.tables import read_table

FRAME = pl.DataFrame(
    {
        "when": [datetime(2024, 1, 31, 13, 45), datetime(2024, 2, 1)],
        "code": ["007", "12"],
        "price": [1.5, None],
        "member": [True, False],
        "y": [1, 0],
    }
)
READING = FRAME.rename({"when": "time"}).to_dict(as_series=False)
ARFF = """% A comment
@relation sales
@attribute when date "yyyy-MM-dd HH:mm"
@attribute 'code' {007, 12}
@attribute price numeric
@attribute member {true, false}
@attribute y {0, 1}
@data
'2024-01-31 13:45',007,1.5,true,1
'2024-02-01 00:00',12,?,false,0
"""


def write_workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


WRITERS = {
    "data.csv": FRAME.write_csv,
    "data.txt": lambda path: FRAME.write_csv(path, separator="\t"),
    "data.jsonl": FRAME.write_ndjson,
    "data.log": FRAME.write_ndjson,
    "data.jsonl.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_ndjson().encode())),
    "data[1].parquet": lambda path: FRAME.to_pandas().to_parquet(path),
    "data.xlsx": lambda path: write_workbook(path, notes=[["Hi"]], data=[["Title"], [], FRAME.columns, *FRAME.rows()]),
    "data.arff": lambda path: path.write_text(ARFF),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_reading(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read_table(tmp_path / name, target="y", time="when") == READING


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx", "data.csv.gz", "data.arff", "data.jsonl"])
@pytest.mark.parametrize("content", ["not what its name says\n", ""])
def test_a_damaged_file_is_named(read, name, content):
    with pytest.raises(StaggerError, match=name):
        read(content, name)


@pytest.mark.parametrize(("name", "module"), [("data.xlsx", "python_calamine"), ("data.arff", "arff")])
def test_a_missing_extra_gets_an_install_hint(read, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(StaggerError, match=r"pip install .*\[formats\]"):
        read("x", name)


def test_json_keys_come_and_go_and_nest(read):
    lines = '{"a": 1, "y": true}\n\n{"b": {"c": "x"}, "Y": false, "tags": [1, 2]}\n{"a": NaN, "y": null}\n'
    assert read(lines, "data.jsonl") == {
        "a": [1, None, None],
        "b.c": [None, "x", None],
        "tags": [None, "[1, 2]", None],
        "y": [True, False, None],
    }


def test_a_bad_json_line_is_named(read):
    with pytest.raises(StaggerError, match="line 2: expected one JSON object a line"):
        read('{"a": 1, "y": 1}\n{"a": \n', "data.jsonl")


def test_parquet_structs_are_flattened_and_lists_set_aside(tmp_path):
    pl.DataFrame({"b": [{"c": 1}], "tags": [[1]], "y": [True]}).write_parquet(tmp_path / "data.parquet")
    assert read_table(tmp_path / "data.parquet", target="y") == {"b.c": [1], "y": [True]}


def test_late_text_in_a_sheet_is_named_by_its_row(tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", data=[[], ["x", "y"], *[[1.5, 1]] * 1200, ["oops", 0]])
    with pytest.raises(StaggerError, match="row 1203, column 'x': 'oops'"):
        read_table(path, target="y")


def test_a_second_sheet_of_data_is_remarked_on(tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", jan=[["x", "y"], [1, 1]], feb=[["x", "y"], [2, 1]])
    with pytest.warns(StaggerWarning, match="only 'jan' is read"):
        assert read_table(path, target="y")["x"] == [1]


def test_a_folder_is_read_in_the_order_of_its_names(tmp_path):
    (tmp_path / "part-10.csv").write_text("y,X\nno,10\n")
    (tmp_path / "part-2.csv").write_text("x,y\n2,yes\n")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-1.csv").write_text("x,y\n1,yes\n")
    assert read_table(tmp_path, target="y") == {"x": [2, 10], "y": [True, False]}


@pytest.mark.parametrize(
    ("name", "target", "positive", "rows", "positives", "numeric", "nominal"),
    [
        ("vote", "class", "democrat", 435, 267, 0, 16),
        ("labor", "class", "good", 57, 37, 8, 8),
        ("credit-g", "class", "bad", 1000, 300, 7, 13),
        ("breast-cancer", "class", "recurrence-events", 286, 85, 0, 9),
        ("weather.numeric", "play", None, 14, 9, 2, 2),
        ("weather.nominal", "play", None, 14, 9, 0, 4),
    ],
)
def test_weka_samples(inputs_folder, name, target, positive, rows, positives, numeric, nominal):
    columns = read_table(inputs_folder / "arff" / f"{name}.arff", target=target, positive=positive)
    labels = columns.pop("y")
    numbers = sum(any(isinstance(cell, float) for cell in cells) for cells in columns.values())
    assert (len(labels), sum(labels), numbers, len(columns) - numbers) == (rows, positives, numeric, nominal)


def test_a_weka_date_attribute_is_a_time(inputs_folder):
    columns = read_table(inputs_folder / "arff" / "airline.arff", time="Date")
    assert (columns["time"][0], columns["passenger_numbers"][0]) == (datetime(1949, 1, 1), 112)


def test_partitions_are_columns(tmp_path):
    for level in "year=2024/month=10", "year=2024/month=9", "year=2025/month=1":
        (tmp_path / level).mkdir(parents=True)
        (tmp_path / level / "0.csv").write_text("y\nyes\n")
    assert read_table(tmp_path, target="y") == {"year": [2024, 2024, 2025], "month": [9, 10, 1], "y": [True] * 3}


def test_partitions_that_are_neither_time_nor_key_are_remarked_on(tmp_path):
    for level in "city=San%20Jos%C3%A9", "city=a%2Fb":
        (tmp_path / level).mkdir()
        pl.DataFrame({"y": [True]}).write_parquet(tmp_path / level / "0.parquet")
    with pytest.warns(StaggerWarning, match="split by 'city', so its rows are not in time order"):
        assert read_table(tmp_path, target="y")["city"] == ["San José", "a/b"]
    with warnings.catch_warnings(action="error"):
        assert read_table(tmp_path, target="y", by="city")["key"] == ["San José", "a/b"]


def test_files_of_a_folder_that_are_not_read_are_named(tmp_path):
    (tmp_path / "README.md").touch()
    (tmp_path / "2.json").write_text('{"x": 2, "y": 1}')
    assert read_table(tmp_path, target="y")["x"] == [2]
    (tmp_path / "1.jsonl").write_text('{"x": 1, "y": 1}')
    with pytest.warns(StaggerWarning, match=r"also holds '2\.json', not read"):
        assert read_table(tmp_path, target="y")["x"] == [1]


def test_narrow_floats_keep_their_digits(tmp_path):
    for number, dtype in enumerate([pl.Float32, pl.Float64, pl.Float32]):
        pl.DataFrame({"x": pl.Series([0.4, None], dtype=dtype), "y": [1, 0]}).write_parquet(tmp_path / f"{number}.pq")
    assert read_table(tmp_path, target="y")["x"] == [0.4, None] * 3


@pytest.mark.parametrize("name", ["data.parquet", "data.csv"])
def test_the_index_and_periods_of_pandas_are_no_attributes(tmp_path, name):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [1, 0, 1]}, index=[7, 3, 4])
    if name == "data.csv":
        frame.rename_axis("Unnamed: 0").to_csv(tmp_path / name)
    else:
        months, spans = pd.period_range("2024-01", periods=3, freq="M"), pd.interval_range(0, 3)
        frame.assign(month=months, span=spans).to_parquet(tmp_path / name)
    assert read_table(tmp_path / name, target="y") == {"x": [1, 2, 3], "y": [True, False, True]}


def test_parquet_intervals_are_set_aside(tmp_path):
    duckdb.sql("select 1 as x, interval 3 day as wait, true as y").write_parquet(str(tmp_path / "data.parquet"))
    for ignore in (), ("wait",):
        assert read_table(tmp_path / "data.parquet", target="y", ignore=ignore) == {"x": [1], "y": [True]}


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.csv"])
def test_durations_are_minutes(tmp_path, name):
    waits = [timedelta(minutes=90), None, timedelta(days=1, seconds=30), timedelta(minutes=-5)]
    frame = pd.DataFrame({"wait": waits, "y": 1})
    if name == "data.xlsx":
        write_workbook(tmp_path / name, data=[["wait", "y"], *([wait, 1] for wait in waits)])
    else:
        (frame.to_csv if name == "data.csv" else frame.to_parquet)(tmp_path / name)
    with pytest.warns(StaggerWarning, match="'wait' holds durations or times, read as minutes"):
        assert read_table(tmp_path / name, target="y")["wait"] == [90, None, 1440.5, -5]


@pytest.mark.parametrize(
    "written",
    [
        ARFF.replace(",1\n", ",1,\n").replace(",0\n", ",0,\n"),
        ARFF.replace("}\n", "}% it's a note\n").replace(",1\n", ",1 % and another\n"),
        ARFF.replace("price numeric", "price INTEGER"),
        ARFF.replace("price numeric", "price\treal [0, 9]").replace("y {", "y{"),
    ],
    ids=["trailing comma", "comments", "integer", "range"],
)
def test_arff_as_weka_and_moa_write_it(read, written):
    assert read(written, "data.arff", time="when") == READING


def test_a_percent_sign_inside_an_arff_value_starts_no_comment(read):
    written = "@relation r\n@attribute 'off %' {5%, 'a % b'}\n@attribute y {1}\n@data\n5%,1\n'a % b',1\n"
    assert read(written, "data.arff")["off %"] == ["5%", "a % b"]


def test_a_repeated_arff_attribute_is_named(read):
    with pytest.raises(StaggerError, match="2 columns named 'price'"):
        read(ARFF.replace("member", "price"), "data.arff")
