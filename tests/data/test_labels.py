import numpy as np
import pytest

from stagger_sym import StaggerError
from stagger_sym._data.arrays import OTHER_LABEL
from stagger_sym._data.labels import Labels


@pytest.mark.parametrize("label", [True, 1, 1.0, "1", "yes", "YES", " True ", np.True_, np.int64(1)])
def test_some_labels_are_positive_without_being_named(label):
    labels = Labels()
    assert labels.is_positive(label)
    assert (labels.positive, labels.negative) == (label, False)


def test_the_negative_is_the_other_label_as_first_spelled():
    labels = Labels("Spam")
    assert (labels.positive, labels.negative) == ("Spam", False)
    assert [labels.is_positive(label) for label in ("ham", "spam", "HAM")] == [False, True, False]
    assert (labels.positive, labels.negative) == ("spam", "ham")


@pytest.mark.parametrize(("named", "label"), [("true", True), (True, "TRUE"), ("False", False), (0, False), ("2", 2.0)])
def test_a_named_label_meets_its_other_spellings(named, label):
    assert Labels(named).is_positive(label)


def test_several_labels_are_lumped_against_a_named_one_and_few_are_stored():
    labels = Labels("a")
    assert not any(labels.is_positive(number) for number in range(1000))
    assert labels.negative is False
    assert len(labels._known) < OTHER_LABEL


@pytest.mark.parametrize("named", [False, 0])
def test_the_two_labels_differ_when_false_is_the_positive(named):
    assert Labels(named).negative is True


@pytest.mark.parametrize(
    ("seen", "message"), [(["ham", "spam"], "whether 'ham' or 'spam' is positive"), ([1, 0, 2], "2 is a third label")]
)
def test_an_ambiguous_label_asks_for_the_positive(seen, message):
    labels = Labels()
    for label in seen[:-1]:
        labels.is_positive(label)
    with pytest.raises(StaggerError, match=f"{message}.*positive="):
        labels.is_positive(seen[-1])
