import pytest

from stagger_sym import StaggerError, StaggerWarning
from stagger_sym._files.columns import Column
from stagger_sym._files.table import TYPING_ROWS
from stagger_sym._results.source import Notation


@pytest.fixture
def column(read):
    def read_column(cells, separator=",", **request):
        return read(f"x{separator}y\n" + "".join(f'"{cell}"{separator}yes\n' for cell in cells), **request).get("x")

    return read_column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "+2", "-3.5", "1e3", ".5", "0"], [1, 2, -3.5, 1000, 0.5, 0]),
        (["1,234", "12,345,678", "5"], [1234, 12345678, 5]),
        (["1'234.5", "12,34,567", "\u22125", "7-"], [1234.5, 1234567, -5, -7]),
        (["1,5", "1.234,5", "1.234"], [1.5, 1234.5, 1234]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["€5", "7"], [5, 7]),
        ([" $    1,729.37 ", " $ (356.59)", " $ -   ", "-$5"], [1729.37, -356.59, 0, -5]),
        (["\\N", "1", "<NA>", ".", "2"], [None, 1, None, None, 2]),
        (["\\N", "red"], [None, "red"]),
        (["\uff11\uff12", "3"], [12, 3]),
        (["NA", "1", "n/a", "?", "", "null"], [None, 1, None, None, None, None]),
        (["007", "12", "7"], ["007", "12", "7"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["NA", "EU", "?", ""], ["NA", "EU", None, None]),
        (["red", " red "], ["red", "red"]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["v1", "v2", "infant"], ["v1", "v2", "infant"]),
        (["2024-01-31", "2024-02-01"], None),
        (["Jan 31, 2024", "Feb 1, 2024"], None),
        (["", "?"], None),
    ],
)
def test_cells_are_typed(column, cells, expected):
    assert column(cells) == expected


def test_nominal_keeps_numbers_as_written(column):
    assert column(["1", "2.50"], nominal=("X",)) == ["1", "2.50"]


def test_an_ignored_column_is_not_read(column):
    assert column(["1"] * 9 + ["oops"], ignore=("x",)) is None


@pytest.mark.parametrize("before", [5, TYPING_ROWS + 500])
@pytest.mark.parametrize("stray", ["about 7", "#DIV/0!", "1.2.3", "5%", "1,5"])
def test_stray_text_among_numbers_is_refused_however_late(column, small_blocks, before, stray):
    with pytest.raises(StaggerError, match=rf"line {before + 2}, column 'x': '{stray}'"):
        column(["1.5"] * before + [stray, "2"])


def test_stray_text_in_the_first_row_does_not_make_categories(column):
    with pytest.raises(StaggerError, match=r"line 2, column 'x': 'none' is not a number.*--nominal 'x'"):
        column(["none", *range(50)])


def test_late_thousands_and_decimals_are_numbers(column, small_blocks):
    assert column([7] * 1500 + ["1,234", "1.6", "?"])[-4:] == [7, 1234, 1.6, None]


def test_a_late_code_is_not_taken_for_a_number(column, small_blocks):
    with pytest.raises(StaggerError, match="line 1502, column 'x': '007' is a code"):
        column([7] * 1500 + ["007"])


def test_late_values_gaps_and_padding_in_text(column, small_blocks):
    assert column(["a"] * 1500 + ["b", "?", " a", ""])[-5:] == ["a", "b", None, "a", None]


def test_a_column_that_starts_empty_is_typed_at_its_first_value(column, small_blocks):
    assert column([""] * 1500 + ["NA", "1.5"])[-3:] == [None, None, 1.5]


@pytest.mark.parametrize(
    ("cells", "expected"), [(["True", "NA", "false"], [None, True, None, False]), (["EU", "NA"], ["NA", "EU", "NA"])]
)
def test_a_column_that_starts_unavailable_is_typed_by_its_first_value(column, small_blocks, cells, expected):
    assert column(["NA"] * (TYPING_ROWS + 5) + cells) == expected[:1] * (TYPING_ROWS + 4) + expected


def test_numbers_mixed_with_much_text_are_categories_with_a_warning(column):
    with pytest.warns(StaggerWarning, match="'x' is read as categories, not numbers, because of cells such as 'few'"):
        assert column([*range(20), *["few"] * 10])[0] == "0"


def test_a_mark_that_could_mean_either_is_asked_about(column):
    with pytest.raises(StaggerError, match=r"line 2, column 'x': '1\.234' may hold.*--decimal"):
        column(["1.234", "5"], ";")
    assert column(["1.234", "5"], ";", decimal=".") == [1.234, 5]
    assert column(["1.234", "5"], ";", decimal=",") == [1234, 5]


def test_a_column_takes_the_decimal_mark_of_the_others(read):
    assert read("a;b;y\n1.234;0,5;yes\n")["a"] == [1234]
    assert read("a;b;y\n1.234;0.5;yes\n")["a"] == [1.234]


def test_two_currencies_are_refused(column):
    with pytest.raises(StaggerError, match=r"line 3.*another currency"):
        column(["$5", "€5"])


@pytest.mark.parametrize("name", ["^a.*$", "*", "row", "label", "literal"])
def test_no_name_is_special(read, small_blocks, name):
    columns = read(f"{name},ab,y\n" + "x,1,yes\n?,2,no\n" * 100)
    assert (columns[name], columns["ab"]) == (["x", None] * 100, [1, 2] * 100)


@pytest.fixture
def labels(read):
    return lambda cells, **request: read("x,y\n" + "".join(f"a,{cell}\n" for cell in cells), **request)["y"]


@pytest.mark.parametrize("cells", [["yes", "no"], ["TRUE", "False"], ["1", "0"], ["1.0", "0.0"], ["1", "-1"]])
def test_the_usual_labels_need_no_naming(labels, cells):
    assert labels(cells) == [True, False]


def test_a_named_label_is_matched_however_it_is_typed(labels):
    assert labels(["Spam", " SPAM", "ham", "other"], positive="spam") == [True, True, False, False]


def test_a_row_may_have_no_label(labels):
    assert labels(["yes", "", "?", "NA", "no"]) == [True, None, None, None, False]


def test_na_is_a_label_among_other_words(labels):
    assert labels(["NA", "EU"], positive="NA") == [True, False]


def test_labels_of_which_none_is_positive_are_listed(labels):
    with pytest.raises(StaggerError, match="holds 'ham', 'spam': name the positive label"):
        labels(["ham", "spam"])


def test_a_third_label_is_named_with_its_line(labels):
    with pytest.raises(StaggerError, match=r"line 4, column 'y': 'maybe' is a third label.*against the rest"):
        labels(["yes", "no", "maybe"])


def test_a_learned_mark_holds_where_a_file_shows_none(column):
    commas = Notation({"x": ","})
    assert column(["1,250"], notation=commas) == [1.25]
    assert column(["1.250"], ";", notation=commas) == [1250]
    assert column(["1,250", "0.5"], notation=commas) == [1250, 0.5]
    with pytest.raises(StaggerError, match="may hold a decimal mark or thousands"):
        column(["1.250"], notation=commas)


@pytest.mark.parametrize(("unit", "cell"), [("%", "0.5"), ("$", "€0.5")])
def test_another_unit_than_the_learned_one_is_remarked_on(column, unit, cell):
    with pytest.warns(StaggerWarning, match="is written otherwise here"):
        assert column([cell], notation=Notation(units={"x": unit})) == [0.5]


def test_columns_that_are_read_together_keep_their_own_cells(read, small_blocks):
    columns = read("a,b,c,d,y\n" + "1,2,p,p,yes\n" * 1100 + "NA,$3,?,q,no\n4,5,p,p,no\n")
    assert [columns[name][-3:] for name in "abcd"] == [[1, None, 4], [2, 3, 5], ["p", None, "p"], ["p", "q", "p"]]


@pytest.mark.parametrize("other", ["ST. JOHN'S", "St. John\u2019s", "St.  John's"])
def test_two_spellings_of_a_value_are_remarked_on(column, other):
    with pytest.warns(StaggerWarning, match="count as two values"):
        assert column(["St. John's", other]) == ["St. John's", other]
    with pytest.warns(StaggerWarning, match="count as two values"):
        column([other], known={"x": Column("nominal", learned=("St. John's",))})
