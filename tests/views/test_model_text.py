import pytest

from stagger_sym import Concept
from stagger_sym._evidence import Counts
from stagger_sym._search.lineage import Node
from tests.views.samples import BLUE, GREEN, RED, above, change, text_with


def test_since_when_and_what_it_replaced():
    model = text_with(change("drift", 200, GREEN, RED))
    assert model.headline == "the label is True when color is red"
    assert model.duration() == [
        "It has held since row 200, for 400 rows.",
        "It replaced the rule that the label is True when color is green.",
    ]


def test_a_rule_proposed_after_its_drift_was_noticed_is_a_refinement():
    model = text_with(change("drift", 200, GREEN, RED), concept_node=Node(RED, 500))
    assert model.duration()[0] == "It has held since row 200, for 400 rows, with refinements along the way."


def test_the_rule_is_set_beside_a_constant_guess_and_a_rare_label_gets_its_lift():
    model = text_with(concept=Concept(RED, Counts(6, 4, 14, 76)))
    accuracy, precision, lift = model.quality()
    assert accuracy.endswith("right on 82% of 100 recent rows; always saying False would be right on 90%.")
    assert "right 30% of the time (precision), and it finds 60%" in precision
    assert "3.0 times as likely" in lift


def test_noise_does_not_end_a_rule():
    model = text_with(change("noise", 200, RED, RED, noise="random"))
    assert model.duration()[0].startswith("No drift has been found since the start.")


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("2024-03-01T00:00:00", "2024-03-01"),
        ("2024-03-01T09:30:00", "2024-03-01 09:30"),
        ("2024-03-01T09:00:15.250000", "2024-03-01 09:00:15"),
        ("2024-03-01T09:30:00+02:00", "2024-03-01 09:30+02:00"),
        ("1709251200.5", "1709251200.5"),
    ],
)
def test_dates_are_used_and_an_inexact_one_says_so(time, words):
    model = text_with()
    model.record.source.times[200] = time
    assert [model.when(200), model.when(210)] == [f"{words} (row 200)", f"about {words} (row 210)"]


def test_a_rule_for_the_negatives_reads_as_unless():
    model = text_with(concept=Concept(~(GREEN | BLUE | (RED & above(3))), Counts()))
    assert model.outline() == ("the label is True unless", ["color is blue or green", "color is red and price > 3"])
