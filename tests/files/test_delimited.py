import codecs
import gzip
import json
import unicodedata

import pytest

from stagger_sym import StaggerError, StaggerWarning
from stagger_sym._files.formats import read_cells

CLEAN = "city,zip,price,y\nZürich,007,1234.5,yes\nSão Paulo,012,-0.25,no\nOslo,5020,,yes\n"
READING = {
    "city": ["Zürich", "São Paulo", "Oslo"],
    "zip": ["007", "012", "5020"],
    "price": [1234.5, -0.25, None],
    "y": [True, False, True],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
AS_SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "points for thousands": SEMICOLONS.replace("1234", "1.234"),
    "commas for thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaces for thousands": SEMICOLONS.replace("1234", "1\u202f234"),
    "currency": CLEAN.replace("1234.5", "$1234.5").replace("-0.25", "($0.25)"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,\nExported:,2024-01-31,,\n,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\n", "\n\n  \n"),
    "bare separators": CLEAN.replace("\n", "\n,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "unnamed index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("Oslo,", ' "Oslo" ,'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "target in capitals": CLEAN.replace(",y\n", ",Y\n"),
    "labels in two cases": CLEAN.replace("yes", "YES", 1).replace("no", "No"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "no-break space": CLEAN.replace("o P", "o\xa0P"),
    **{f"gap as {gap}": CLEAN.replace(",,", f",{gap},") for gap in ("?", "NA", "n/a", "NaN", "#N/A", '""')},
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, form):
    assert read(AS_SAVED[form]) == READING


def test_gzip(read):
    assert read(gzip.compress(CLEAN.replace(",", "\t").encode()), "data.TSV.gz") == READING


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_only_when_named(read, encoding):
    with pytest.raises(StaggerError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == READING


def test_the_target_may_be_any_column(read):
    assert read("y,a\nyes,1\nno,2\n") == read("a,y\n1,yes\n2,no\n") == {"a": [1, 2], "y": [True, False]}


def test_a_file_of_labels_alone_has_rows(read):
    assert read("y\nyes\nno\n") == {"y": [True, False]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv is empty"),
        ("a,y\n", "no rows under its header"),
        ("a,a,y\n1,2,yes\n", "2 columns named 'a'"),
        ("a,b,y\n1,2,yes\n1,no\n", "line 3: the header has 3 cells and this row has 2"),
        ("a,b,y\n1,2,yes\n1,2,3,no\n", "line 3: the header has 3 cells and this row has 4"),
        ("a,b,y\n1,2,3,no\n1,no\n", "line 2: the header has 3 cells and this row has 4"),
        ('a,y\n"two\nlines",yes\n\nx,y,z\n', "line 5: the header has 2"),
        ('a,y\nx,yes\n"open,no\nx,yes\n', "line 3: a quote is never closed"),
        ("a,y\nx,yes\na,y\nx,no\n", "line 3, column 'y': the header is repeated"),
        ("a,yy\n1,yes\n", "no column 'y'; its columns are 'a', 'yy'"),
        ("a,y\n1,yes\n".encode("utf-16-le"), "--encoding utf-16"),
        (codecs.BOM_UTF8, "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(StaggerError, match=message):
        read(content)


def test_a_misspelt_target_lists_the_near_matches(read):
    with pytest.raises(StaggerError, match=r"did you mean 'price'\?$"):
        read(CLEAN, target="prise")


def test_line_numbers_hold_across_blocks(read, small_blocks):
    rows = '"two\r\nlines",yes\r\n\r\n' + "x,no\r\n" * 300
    with pytest.raises(StaggerError, match=f"line {1 + 5 * 303 + 1}:"):
        read("a,y\r\n" + rows * 5 + "x\r\n")


def test_csv_spectrum_has_its_known_readings(inputs_folder):
    files = sorted((inputs_folder / "csv-spectrum").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        expected = json.loads(file.with_suffix(".json").read_bytes())
        rows = [row for cells in read_cells(file, []) for row in cells.frame.fill_null("").to_dicts()]
        assert rows == expected, file.name


def test_the_bank_sample_is_read_but_for_its_one_short_row(inputs_folder, read):
    lines = (inputs_folder / "bank-additional.csv").read_text().splitlines(keepends=True)
    whole = [line for line in lines if line.count(";") == 20]
    columns = read("".join(whole))
    assert len(columns) == 21
    assert sum(columns["y"]) == sum(line.rstrip().endswith('"yes"') for line in whole)
    prices = [line.split(";")[16] for line in whole[1:]]
    assert columns["cons.price.idx"] == [float(price) if price else None for price in prices]
    with pytest.raises(StaggerError, match="line 782: the header has 21 cells and this row has 20"):
        read("".join(lines))


@pytest.mark.parametrize("encoding", ["utf-8", "UTF8", "utf-16-le"])
def test_a_byte_order_mark_is_dropped_in_a_named_encoding(read, encoding):
    assert read(("\ufeff" + CLEAN).encode(encoding), encoding=encoding) == READING


@pytest.mark.parametrize(("separator", "between"), [("\t", 0), (",", 30)])
def test_rows_between_stray_quotes_do_not_vanish(read, separator, between):
    content = 'y,note\nyes,"big\n' + "no,\n" * between + 'no,pipe 12"\n'
    with pytest.raises(StaggerError, match=f"line 2: a quote opens here and closes on line {between + 3}"):
        read(content.replace(",", separator))


def test_a_short_cell_that_may_be_rows_is_read_with_a_warning(read):
    with pytest.warns(StaggerWarning, match="line 2: a quote opens here and closes on line 3"):
        assert read('y,note\nyes,"Hi\nyours, Al"\n')["note"] == ["Hi\nyours, Al"]
