"""The one rule that sums up an era of a risk."""

import copy
from itertools import pairwise

import numpy as np
import pytest

from stagger_sym import Stagger, condition
from stagger_sym._evidence import tally
from stagger_sym._learners.default.risk.summary import best_of
from stagger_sym._models.model import record_of
from tests.risks import ONSET, in_north, learned, risk_table, table

GOOD_RULE = "(plan = 'monthly' and debt > 50) or (channel = 'web' and age < 40)"


def readings(model, rows, stride):
    for start in range(0, len(rows.labels), stride):
        model.test_then_train(*rows.rows(start, start + stride))
        yield model.concept


def correlation(concept, rows):
    """With the true chances, which hold no noise."""
    return np.corrcoef(concept.matches(rows.frame), rows.chances)[0, 1]


@pytest.mark.parametrize("seed", range(3))
def test_it_is_seldom_replaced_and_never_by_a_clearly_worse_rule(seed):
    rules, fresh = list(readings(Stagger(), risk_table(rows=16_000, seed=seed), 500))[7:], table("steady", 9)
    assert all(rule.held_out for rule in rules)
    swaps = [(old, new) for old, new in pairwise(rules) if old.expr != new.expr]
    assert len(swaps) <= 3
    assert all(correlation(new, fresh) > correlation(old, fresh) - 0.02 for old, new in swaps)
    assert correlation(rules[-1], fresh) > 0.68


def test_its_figures_are_counts_of_rows_that_came_after_it_was_proposed():
    (model, _), (frame, labels, _), fresh = learned("steady"), table("steady"), table("steady", 9)
    concept, rows = model.concept, slice(model.concept.counted.start, None)
    assert concept.held_out
    assert concept.is_risk
    assert model.characterizations[0].expr == concept.expr
    assert model.characterizations[0].born < rows.start
    assert concept.counts == tally(concept.matches(frame[rows]), labels[rows])
    assert concept.precision == pytest.approx(fresh.chances[concept.matches(fresh.frame)].mean(), abs=0.04)


@pytest.mark.parametrize("between", [lambda model: model, copy.deepcopy], ids=["read", "saved and loaded"])
def test_batches_and_stops_do_not_change_it(between):
    whole, model = learned("rise")[0], Stagger()
    for start, stop in pairwise([0, 450, 600, 1001, 2500, 4300, 4700, 5200, 6100, None]):
        model.test_then_train(*table("rise").rows(start, stop))
        assert model.concept.counts.total > 0
        model = between(model)
    assert (model.concept, model.concept.counted) == (whole.concept, whole.concept.counted)
    assert model.changes == whole.changes


@pytest.mark.parametrize(("name", "north_era"), [("rise", 1), ("fall", 0)])
def test_each_era_has_the_rule_of_its_own_rows(name, north_era):
    (model, _), frame = learned(name), table(name).frame
    (change,), rules = model.changes, [model.concept_at(row) for row in (ONSET // 2, ONSET + 2000)]
    assert [change.before.expr, change.after.expr] == [rule.expr for rule in rules]
    assert rules[1].expr == model.concept.expr
    assert model.concept.counted.start >= change.onset
    shares = [rule.matches(frame)[in_north(frame)].mean() for rule in rules]
    assert shares[north_era] > 0.7 > shares[1 - north_era]


def test_a_past_era_gets_the_best_of_the_rules_held_unless_its_own_is_as_good():
    record = record_of(learned("steady")[0])
    rows, good, poor = record.kept, condition(GOOD_RULE), condition("region = 'north'")
    alike = condition(GOOD_RULE.replace("age < 40", "age < 39"))
    assert best_of([poor, good], rows, record.schema) == good
    assert [best_of(rules, rows, record.schema) for rules in ([good, alike], [alike, good])] == [good, alike]


def test_labels_that_nothing_predicts_get_no_rule():
    rows = table("steady")
    rows = rows._replace(labels=np.random.default_rng(5).permutation(rows.labels))
    assert not any(rule.found for rule in list(readings(Stagger(), rows, 1000))[1:])


def test_it_gives_way_when_one_rule_comes_to_decide_the_label():
    (frame, labels, _), model = table("steady"), Stagger()
    model.test_then_train(frame, np.where(np.arange(len(labels)) < ONSET, labels, in_north(frame)))
    assert (str(model.concept), model.concept.is_risk) == ("region is north", False)
    assert model.changes[-1].after.expr == model.concept.expr


def test_the_users_rule_stands_first_and_is_counted_on_every_row():
    model, (frame, labels) = Stagger(rule=GOOD_RULE), table("steady").rows(0, 1000)
    model.test_then_train(frame, labels)
    assert (model.concept.expr, model.concept.counted) == (condition(GOOD_RULE), range(1000))
    assert model.concept.counts == tally(model.concept.matches(frame), labels)


def test_the_users_rule_is_replaced_by_a_clearly_better_one():
    rules = list(readings(Stagger(rule="debt > 60"), table("steady"), 100))
    assert next(rule for rule in rules if rule.held_out).expr == condition("debt > 60")
    assert correlation(rules[-1], table("steady", 9)) > 0.65
