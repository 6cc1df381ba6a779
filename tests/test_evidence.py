import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stagger_sym._evidence import Counts, tally, to_probability


def tables(least):
    return st.builds(Counts, *[st.integers(least, 9) | st.integers(least, 10**12)] * 4)


@given(tables(1))
def test_the_weights_are_the_papers_formulas(counts):
    cp, ip, i_n, cn = counts
    assert counts.ls == pytest.approx(cp * (i_n + cn) / (i_n * (cp + ip)))
    assert counts.ln == pytest.approx(ip * (i_n + cn) / (cn * (cp + ip)))


@given(st.builds(Counts, *[st.integers(1, 50)] * 4))
def test_the_weights_follow_the_contingency_law(counts):
    with_cue = Fraction(counts.confirming_positive, counts.matched)
    without_cue = Fraction(counts.infirming_positive, counts.total - counts.matched)
    assert (counts.ls > 1 and counts.ln < 1) == (with_cue > without_cue)


@given(tables(0))
def test_zero_counts_give_finite_weights(counts):
    assert 0 < counts.ls < math.inf
    assert 0 < counts.ln < math.inf


def test_no_evidence_is_unbiased():
    assert (Counts().ls, Counts().ln) == (1, 1)


def test_tally_fills_each_cell():
    matched, positive = np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], [1, 2, 3, 4], axis=1).astype(bool)
    counts = tally(matched, positive)
    assert counts == Counts(confirming_positive=1, infirming_positive=2, infirming_negative=3, confirming_negative=4)
    assert (counts.positives, counts.negatives, counts.matched, counts.errors, counts.total) == (3, 7, 4, 5, 10)


@pytest.mark.parametrize(
    ("log_odds", "probability"), [(0, 0.5), (math.log(3), 0.75), (-math.log(3), 0.25), (1e9, 1), (-1e9, 0)]
)
def test_odds_become_a_probability_without_overflow(log_odds, probability):
    assert to_probability(log_odds) == pytest.approx(probability)
