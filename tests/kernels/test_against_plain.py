import math

import numpy as np
import polars as pl
import pytest

from stagger_sym._changes import accounts
from stagger_sym._changes.rows import _chance
from stagger_sym._data.arrays import by_column
from stagger_sym._learners.default.learner import DefaultLearner
from stagger_sym._learners.stream import encode_row, learn_frame, learn_row, predict_row
from stagger_sym._models.model import new_schema
from stagger_sym._search import climb, conditions, table
from stagger_sym._search.sorting import sort
from stagger_sym._search.terms import blank_terms
from tests.kernels import plain

KINDS = np.array([table.NOMINAL] * 3 + [table.NUMERIC] * 2)
NOTHING = np.zeros(0, conditions.CONDITION)


def random_rows(random, count):
    rows = np.hstack([random.integers(3, size=(count, 3)), random.normal(size=(count, 2)).round(1)])
    rows[random.random(rows.shape) < 0.05] = math.nan
    return rows


def random_rule(random, size):
    rule = [
        (random.integers(5), random.integers(4), random.choice([0, 1, 0.5]), random.random() < 0.3, at % 2 == 1)
        for at in range(2 * size)
    ]
    return np.array(rule, conditions.CONDITION)


@pytest.mark.parametrize(("start", "stop"), [(0, 0), (0, 1), (3, 67), (0, 200), (70, 199), (198, 200)])
def test_rows_are_matched_and_counted_as_one_by_one(start, stop):
    random = np.random.default_rng(stop)
    stored, positive = random_rows(random, 200), random.random(stop - start) < 0.5
    stored[5, 3], stored[6, 3] = math.inf, -math.inf
    rows, rules = stored[start:stop], [random_rule(random, size % 4) for size in range(24)]
    edges = np.cumsum([0, *map(len, rules)])
    counts = conditions.count_matches(np.concatenate(rules), edges, by_column(stored), positive, start)
    for rule, (hits, matched) in zip(rules, counts, strict=True):
        expected = plain.matches(rule, rows)
        assert (hits, matched) == (sum(expected & positive), sum(expected))
        assert conditions.match_rows(rule, True, by_column(stored), start, stop).tolist() == (~expected).tolist()


@pytest.mark.parametrize("rows", [40, 130])
def test_each_literal_has_the_evidence_of_its_table(rows):
    random = np.random.default_rng(rows)
    stored, positive = random_rows(random, rows), random.random(rows) < 0.4
    literals, strengths = climb.strongest_literals(by_column(stored), 0, positive, KINDS)
    literals["ends_term"] = True
    assert len(literals) > 40
    expected = [plain.informing(plain.matches(literals[[at]], stored), positive) for at in range(len(literals))]
    assert strengths == pytest.approx(expected)


@pytest.mark.parametrize("bold", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_search_scores_what_it_finds_and_beats_the_true_rule(seed, bold):
    random = np.random.default_rng(seed)
    stored = random_rows(random, 500)
    truth = [(0, conditions.EQUALS, 1, False, False), (3, conditions.ABOVE, 0, False, True)]
    truth = np.array([*truth, (1, conditions.EQUALS, 2, False, True)], conditions.CONDITION)
    target = plain.matches(truth, stored) ^ (random.random(500) < 0.05)
    table, true_terms, (goal, _) = climb.lay_out(by_column(stored), 0, target, KINDS, truth, NOTHING, 40)
    terms, fixed = blank_terms(climb.MAX_TERMS), np.zeros(climb.MAX_TERMS, np.int64)
    climb.climb(table, goal, terms, fixed, climb.Stock(terms[:0], terms[:0]), bold)
    found, told = (climb.read_out(table, goal, one, fixed) for one in (terms, true_terms))
    for rule in found, told:
        matched = plain.matches(rule.conditions, stored)
        assert rule.score == pytest.approx(plain.rule_score(matched, target, rule.cost, len(rule.conditions)))
    assert found.score >= told.score - 1e-9


def test_the_forward_search_only_narrows_an_established_term():
    stored = random_rows(np.random.default_rng(0), 500)
    wrong = [(0, conditions.EQUALS, 1, False, False), (3, conditions.ABOVE, 0, False, True)]
    wrong = np.array(wrong, conditions.CONDITION)
    table, (term,), (goal, _) = climb.lay_out(by_column(stored), 0, stored[:, 3] > 0.5, KINDS, wrong, NOTHING, 40)
    for established in 0, 2:
        terms, fixed = blank_terms(climb.MAX_TERMS), np.zeros(climb.MAX_TERMS, np.int64)
        terms[0], fixed[0] = term, established
        climb.climb(table, goal, terms, fixed, climb.Stock(terms[:0], terms[:0]), False)
        assert (terms[0, :2] == term[:2]).all() == bool(established)


def fit(matched, positive):
    return max(plain.evidence(matched != positive), plain.informing(matched, positive))


def test_a_drift_is_weighed_over_every_onset():
    random = np.random.default_rng(0)
    old, new = random.random((2, 90)) < 0.4
    positive = np.append(old[:50], new[50:]) ^ (random.random(90) < 0.05)
    by_onset = [
        max(
            fit(old[:onset], positive[:onset]) + fit(new[onset:], positive[onset:]) - 1,
            fit(np.append(old[:onset], new[onset:]), positive) - 0.5,
        )
        for onset in range(90)
    ]
    dated, _ = accounts.weigh_drift(old, new, positive, np.full(90, 0.5))
    assert dated.evidence == pytest.approx(np.logaddexp.reduce(by_onset), abs=1e-3)
    assert dated.earliest <= 50 <= dated.latest < dated.earliest + 12
    assert accounts.weigh_steady(old, positive) == pytest.approx(fit(old, positive))


def test_the_loop_predicts_and_learns_as_the_plain_one_does():
    random = np.random.default_rng(0)
    values = random_rows(random, 900)
    labels = np.where(np.arange(900) < 600, (values[:, 0] == 1) & (values[:, 3] > 0), values[:, 1] == 2)
    labels ^= random.random(900) < 0.05
    frame = pl.DataFrame(values, list("abcde")).fill_nan(None)
    learner = DefaultLearner(new_schema(None, nominal=list("abc")))
    learn_frame(learner, frame[:560], labels[:560])
    compared, most_rules = 0, 0
    for x, label in zip(frame[560:].iter_rows(named=True), labels[560:], strict=True):
        rows = encode_row(learner, x)
        (settled,) = learner.settled.log_odds(rows, learner.translator)
        probability, weights, trust = plain.predict_and_learn(learner.predictor, rows[0], settled, label)
        assert predict_row(learner, x) == pytest.approx(probability, rel=1e-9)
        allowed = learner.next_inquiry
        learn_row(learner, x, label)
        if learner.next_inquiry == allowed and learner.store.rows % 16:  # Python has not stepped in
            predictor, compared = learner.predictor, compared + 1
            most_rules = max(most_rules, len(predictor.rules))
            np.testing.assert_allclose(predictor.factors.weights.view(float), weights.view(float), atol=1e-12)
            learned = np.append(
                predictor.states[0]["expert_trust"], predictor.matchers["trust"][: len(predictor.rules)]
            )
            np.testing.assert_allclose(learned, trust)
    assert compared > 250
    assert most_rules > 1


@pytest.mark.parametrize(
    "values",
    [[], [3], [2, 2, 2], [1e308, -1e308, 0, 5e-324], [5e-324, 0], [*range(2000, 0, -1), 1e300], [1, 0, 2] * 500],
    ids=lambda values: str(len(values)),
)
def test_the_sort_takes_ties_outliers_and_the_ends_of_the_floats(values):
    values = np.array(values, float)
    ordered, places = sort(values, np.arange(len(values), dtype=float))
    assert ordered.tolist() == sorted(values) == values[places.astype(int)].tolist()
    assert sorted(places) == list(range(len(values)))


def test_the_series_for_a_chance_is_good_to_six_digits():
    for log_odds in np.linspace(-30, 30, 121):
        assert _chance(log_odds) == pytest.approx(1 / (1 + math.exp(-log_odds)), rel=1.1e-6)
    assert 0 < _chance(-math.inf) < 1e-13
    assert 1 - 1e-13 < _chance(math.inf) < 1
