import csv
import io
import json
import unicodedata
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stagger_sym import StaggerError
from stagger_sym._files import text
from tests.files.tables import read_table

pieces = st.sampled_from([*"aé,;\t|\"' \n=", '" ,', '" \n'])
words = st.lists(pieces, max_size=5).map(lambda middle: f"w{''.join(middle)}z")
amounts = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)
rows = st.lists(st.tuples(st.none() | words, st.none() | amounts, st.booleans()), max_size=12)
block_sizes = st.sampled_from([1, 7, 50, 10_000])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def reading(path, content, block_size):
    path.write_bytes(content)
    with mock.patch.multiple(text, FIRST_BLOCK_BYTES=block_size, BLOCK_BYTES=block_size):
        return read_table(path, target="y")


def by_column(rows):
    return dict(zip(("word", "amount", "y"), map(list, zip(*rows, strict=True)), strict=True))


@given(
    rows,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["{:.2f}", "{:,.2f}"]),
    st.sampled_from([".,", ",."]),
    st.sampled_from(["NFC", "NFD"]),
    st.sampled_from(["", "\ufeff", "A title\n\n"]),
    block_sizes,
)
@pytest.mark.filterwarnings("ignore:.*(a quote opens here|count as two values)")
def test_any_dialect_gives_back_what_was_written(folder, rows, separator, end, quoting, style, marks, form, top, size):
    rows = [("word", 0.5, True), *rows]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator="\r\n", quoting=quoting)
    writer.writerow(["word", "amount", "y"])
    for word, amount, label in rows:
        written = "" if amount is None else style.format(amount).translate(str.maketrans(".,", marks))
        writer.writerow([word, written, "yes" if label else "no"])
    content = unicodedata.normalize(form, top + file.getvalue().replace("\r\n", end))
    assert reading(folder / "data.csv", content.encode(), size) == by_column(rows)


@given(rows, st.booleans(), block_sizes)
def test_json_lines_give_back_what_was_written(folder, rows, keeps_nulls, size):
    rows = [("word", 0.5, True), *rows]
    records = (zip(("word", "amount", "y"), row, strict=True) for row in rows)
    lines = (json.dumps({key: cell for key, cell in record if keeps_nulls or cell is not None}) for record in records)
    assert reading(folder / "data.jsonl", "\n".join(lines).encode(), size) == by_column(rows)


def outcome(path, content, block_size):
    try:
        return reading(path, content, block_size)
    except StaggerError as error:
        return str(error)


cells = st.sampled_from(["1", "2.5", "007", "a", "", "?", "NA", " ", '"', '"1,5"', '"a\nb"', "true", "5%", "\r", "\0"])
lines = st.tuples(cells, cells, st.sampled_from(["yes", "no", ""])) | st.lists(cells, max_size=4)


@pytest.mark.filterwarnings("ignore::stagger_sym.StaggerWarning")
@given(st.lists(lines.map(",".join), max_size=8), block_sizes)
def test_a_messy_file_is_read_or_refused_alike_in_blocks_of_any_size(folder, lines, size):
    content = "\n".join(["a,b,y", *lines]).encode()
    assert outcome(folder / "data.csv", content, size) == outcome(folder / "data.csv", content, 10_000)
