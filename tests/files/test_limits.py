import json

import pytest

from stagger_sym import StaggerError
from stagger_sym._files.cells import MAX_CELL_BYTES, MAX_COLUMNS
from stagger_sym._files.formats import MAX_NESTING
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
