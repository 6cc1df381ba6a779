import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stagger_sym._data.cuts import follow_cuts, roundest

finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(finite, min_size=2, max_size=2, unique=True).map(sorted))
@example([1.6e308, 1.79e308])
@example([5e-324, 1e-323])
def test_the_roundest_number_lies_in_its_range(bounds):
    assert bounds[0] <= roundest(*bounds) < bounds[1]


@given(st.lists(st.floats() | st.integers(0, 3).map(float), max_size=40), st.integers(1, 9))
def test_every_cut_has_values_on_both_sides(values, count):
    known = [value for value in values if np.isfinite(value)]
    cuts = follow_cuts(np.array(values), count)
    assert cuts == sorted(set(cuts))
    assert (0 < len(cuts) <= count) == (len(set(known)) > 1)
    assert all(min(known) <= cut < max(known) for cut in cuts)


def test_cuts_stay_while_they_fit_and_follow_a_range_that_moves():
    random = np.random.default_rng(0)
    first = follow_cuts(random.uniform(0, 100, 2000), 3, previous=[26.5])
    assert first[0] == 26.5
    assert follow_cuts(random.uniform(0, 100, 2000), 3, first) == first
    assert follow_cuts(random.uniform(500, 600, 2000), 3, first) == pytest.approx([525, 550, 575], abs=10)
