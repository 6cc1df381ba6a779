import pytest

from stagger_sym import StaggerError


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
