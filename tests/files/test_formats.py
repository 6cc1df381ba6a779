import gzip
import sys
from datetime import datetime

import openpyxl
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
