import gzip
import json

import pytest

from stagger_sym import StaggerError
from stagger_sym._files import json_lines, text
from stagger_sym._files.cells import MAX_CELL_BYTES, MAX_COLUMNS, MAX_NESTING
from stagger_sym._files.formats import read_cells
from stagger_sym._files.text import MAX_LINE_LENGTH


def nested(depth, opening='{"a":', closing="}"):
    return '{"y": 1, "a": ' + opening * (depth - 1) + "1" + closing * (depth - 1) + "}\n"


def test_too_many_columns(read):
    names = ["y", *(f"c{number}" for number in range(MAX_COLUMNS))]
    with pytest.raises(StaggerError, match="10,001 columns; the limit is 10,000"):
        read(",".join(names) + "\n")
    with pytest.raises(StaggerError, match="10,001 columns; the limit is 10,000"):
        read(json.dumps(dict.fromkeys(names, 1)), "data.jsonl")


@pytest.mark.parametrize("quote", ["", '"'])
def test_the_longest_cell(read, quote):
    cell = "x" * MAX_CELL_BYTES
    assert read(f"a,y\nb,no\n{quote}{cell}{quote},yes\n")["a"] == ["b", cell]
    with pytest.raises(StaggerError, match=r"line 3.*over the limit of 1,000,000 bytes"):
        read(f"a,y\nb,no\n{quote}{cell}x{quote},yes\n")


def test_a_line_without_an_end(read):
    with pytest.raises(StaggerError, match="a line over the limit"):
        read("x" * (MAX_LINE_LENGTH + 1))


def test_the_deepest_nesting(read):
    assert len(read(nested(MAX_NESTING), "data.jsonl")) == 2


@pytest.mark.parametrize("brackets", [('{"a":', "}"), "[]"])
@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 100_000])
def test_deeper_nesting(read, depth, brackets):
    with pytest.raises(StaggerError, match="line 1: it is nested deeper than the limit of 32"):
        read(nested(depth, *brackets), "data.jsonl")


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("data.csv.gz", ""),
        ("data.csv.gz", "a,y\n1,yes\n"),
        ("data.jsonl.gz", '{"y": 1}\n'),
        ("data.arff.gz", "@relation r\n@attribute y {1}\n@data\n1\n"),
    ],
)
@pytest.mark.parametrize("blank", ["\n", "\r", " " * 900 + "\n"], ids=["newline", "return", "spaces"])
def test_blank_lines_without_end(read, monkeypatch, small_blocks, name, opening, blank):
    monkeypatch.setattr(text, "MAX_IDLE_LINES", 1000)
    monkeypatch.setattr(text, "MAX_IDLE_LENGTH", 10_000)
    with pytest.raises(StaggerError, match="more blank text between its rows than the limit of 1,000 lines"):
        read(gzip.compress((opening + blank * 5000).encode()), name)


def test_a_blank_line_after_every_row_is_within_the_limit(read, monkeypatch, small_blocks):
    monkeypatch.setattr(text, "MAX_IDLE_LINES", 400)
    assert read("a,y\n" + "1,yes\n\n" * 500)["a"] == [1] * 500


def test_keys_without_end_are_refused_before_their_rows_are_handed_over(tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text("".join(f'{{"y": 1, "k{number}": 1}}\n' for number in range(2 * MAX_COLUMNS)))
    with pytest.raises(StaggerError, match="keys for 10,001 columns"):
        next(read_cells(path, ["y"]))


def test_counting_keys_ahead_loses_no_row(read, monkeypatch, small_blocks):
    monkeypatch.setattr(json_lines, "MANY_KEYS", 2)
    lines = "".join(f'{{"y": 1, "n": {number}, "k{number % 3}": 1}}\n' for number in range(500))
    assert read(lines, "data.jsonl")["n"] == list(range(500))


def test_the_longest_key(read):
    with pytest.raises(StaggerError, match=r"line 1: a key.*limit of 2,000 characters"):
        read(json.dumps({"y": 1, "a" * 1000: {"b" * 1000: 1}}), "data.jsonl")
