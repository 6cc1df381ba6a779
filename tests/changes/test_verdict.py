"""Each verdict, on evidence that is well clear of its margins."""

import pytest

from stagger_sym._changes.verdict import Accounts, Standing, is_return, judge_rule
from stagger_sym._evidence import Counts


def erring(rate, rows):
    """A rule that matches half of the rows, and errs alike on both halves."""
    wrong = round(rate * rows / 2)
    return Counts(rows // 2 - wrong, wrong, wrong, rows // 2 - wrong)


@pytest.mark.parametrize(
    ("accounts", "waited", "kind_evidence", "verdict"),
    [
        (Accounts(drift=30, refinement=5, noise=10, burst=5), 10, 0, "drift"),
        (Accounts(drift=2, refinement=-20, noise=-20, burst=-20), 10, 0, "undecided"),
        (Accounts(drift=30, refinement=29.5, noise=10, burst=5), 10, 0, "undecided"),
        (Accounts(drift=30, refinement=5, noise=29.5, burst=5), 10, 0, "undecided"),
        (Accounts(drift=20, refinement=30, noise=10, burst=5), 10, 0, "refinement"),
        (Accounts(drift=5, refinement=0, noise=10, burst=30), 10, 0, "burst"),
        (Accounts(drift=5, refinement=0, noise=30, burst=20), 10, 20, "undecided"),
        (Accounts(drift=5, refinement=0, noise=30, burst=20), 600, 20, "noise"),
        (Accounts(drift=5, refinement=0, noise=30, burst=20), 600, 0, "undecided"),
        (Accounts(drift=5, refinement=0, noise=30, burst=20), 5000, 0, "noise"),
        (Accounts(drift=-5, refinement=-5, noise=0, burst=-5), 5000, 20, "undecided"),
    ],
)
def test_why_the_errors_of_a_rule_rose(accounts, waited, kind_evidence, verdict):
    assert judge_rule(accounts, waited, kind_evidence) == verdict


def test_a_rule_must_be_right_on_both_sides_to_decide():
    assert Standing(erring(0.1, 1000), lead=0).decides
    assert not Standing(Counts(30, 40, 70, 860), lead=0).decides
    assert not Standing(Counts(860, 70, 40, 30), lead=0).decides
    assert not Standing(Counts(), lead=0).decides


def test_a_rule_far_behind_the_odds_is_neither_sharp_nor_watched():
    level, behind = (Standing(erring(0.1, 2000), lead) for lead in (0, -50))
    assert (level.is_sharp, level.is_watched, level.is_news(erring(0.5, 100), follows_sharp=True)) == (True, True, True)
    assert (behind.is_sharp, behind.is_watched, behind.is_news(erring(0.5, 100), follows_sharp=True)) == (
        False,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("rows", "lead", "errors_since", "is_news"),
    [(2000, 0, 0.2, True), (100, 50, 0.2, True), (100, 0, 0.2, False), (100, 0, 0.6, True)],
    ids=["long held", "far ahead", "unproven", "unproven, but fails grossly"],
)
def test_when_a_rise_in_errors_is_news(rows, lead, errors_since, is_news):
    assert Standing(erring(0.1, rows), lead).is_news(erring(errors_since, 100), follows_sharp=True) == is_news


def test_errors_that_rose_with_the_base_rate_are_no_news_of_an_unproven_rule():
    assert not Standing(erring(0.1, 100), lead=0).is_news(Counts(50, 40, 0, 10), follows_sharp=True)


def test_a_rule_that_took_over_from_a_rough_one_must_hold_for_long_first():
    young, old = (Standing(erring(0.1, rows), lead=50) for rows in (100, 2000))
    assert [one.is_news(erring(0.5, 100), follows_sharp=False) for one in (young, old)] == [False, True]


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ((0.21, 0.19), True),
        ((0.45, 0.45), False),
        ((0.2, 0.45), False),
        ((0.0, 0.0), False),
        ((float("nan"), 0.2), False),
    ],
    ids=["back", "part of the way", "only some rows", "beyond", "no rows"],
)
def test_a_return_restores_the_rates_of_both_changes(now, expected):
    assert is_return((0.2, 0.2), now, (0.3, -0.3), was=False) == expected


def test_a_return_that_was_told_stays_one_a_little_longer():
    rates = [0.2 + step / 100 for step in range(30)]
    new, told = ({rate for rate in rates if is_return((0.2, 0.2), (rate, rate), (0.3, -0.3), was)} for was in (0, 1))
    assert new < told
