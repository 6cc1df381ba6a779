from dataclasses import replace

import pytest

from stagger_sym import Concept
from stagger_sym._evidence import Counts
from stagger_sym._search.lineage import Node
from stagger_sym._views.model_text import ModelText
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
    model = text_with(concept=Concept(RED, Counts(9, 6, 1, 84), range(500, 600)))
    accuracy, precision, lift = model.quality()
    assert accuracy.endswith("93% of rows 500 to 599, looking back; always saying False would be right on 85%.")
    assert "right 90% of the time (precision), and it finds 60%" in precision
    assert "6.0 times as likely" in lift


def test_a_risk_is_told_as_two_rates_with_the_rows_that_they_are_of():
    model = text_with(concept=Concept(RED, Counts(41, 34, 59, 166), range(300, 600), held_out=True))
    assert model.headline == "the share of True is 41% where color is red, and 17% elsewhere"
    rows, reach = model.quality()
    assert rows == "Those rates are counted on rows 300 to 599, which it was not fitted on."
    assert reach.startswith("The condition holds for 33.3% of those rows, and for 54.7% of the ones that are True.")


def test_a_label_that_is_a_condition_is_told_by_its_rate():
    model = text_with(concept=Concept(RED, Counts(41, 34, 59, 166)))
    model.record.source.target, model.record.source.target_is_condition = "delay >= 15", True
    assert ModelText(model.record).headline.startswith("the rate of delay >= 15 is 41% where color is red")


def test_a_risk_with_a_not_around_it_is_told_by_the_rows_that_it_names():
    model = text_with(concept=Concept(~(GREEN | (RED & above(3))), Counts(41, 34, 59, 166)))
    assert model.headline.endswith("is 17% where color is green or (color is red and price > 3), and 41% elsewhere")
    assert model.quality()[1].startswith("The condition holds for 66.7% of those rows, and for 45.3%")


def test_a_gradual_change_is_not_given_one_date():
    model = text_with(replace(change("drift", 200, RED, RED), moved=GREEN, pace="gradual", onset_range=(200, 450)))
    assert model.duration() == ["The last lasting change built up between rows 200 and 450."]


def test_noise_does_not_end_a_rule():
    model = text_with(change("noise", 200, RED, RED, noise="random"))
    assert model.duration()[0].startswith("No drift has been found since the start.")


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("2024-03-01T00:00:00", "2024-03-01"),
        ("2024-03-01T09:30:00", "2024-03-01 09:30"),
        ("2024-03-01T09:00:15.250000", "2024-03-01 09:00:15"),
        ("2024-03-01T09:30:00+02:00", "2024-03-01 09:30"),
        ("1709251200.5", "1709251200.5"),
    ],
)
def test_dates_are_used_and_an_inexact_one_says_so(time, words):
    model = text_with()
    model.record.source.times[200] = time
    assert [model.when(200), model.when(210)] == [f"{words} (row 200)", f"about {words} (row 210)"]


def test_a_rule_for_the_negatives_reads_as_unless():
    model = text_with(concept=Concept(~(GREEN | BLUE | (RED & above(3))), Counts()))
    assert model.outline() == ("the label is True unless", ["color is blue or green", "color is red and price > 3"], "")
