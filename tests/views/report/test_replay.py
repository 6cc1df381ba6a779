from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from stagger_sym._views.report.replay import GAP, Place, arrange

places = st.builds(Place, st.integers(-1, 1), st.integers(30, 120), st.sets(st.integers(0, 4), min_size=1))


@given(st.lists(places, min_size=2, max_size=25))
def test_ellipses_on_show_together_never_overlap(layout):
    for place, neighbour in zip(layout, reversed(layout), strict=True):
        place.neighbours[max(place.steps)] = [neighbour]
    arrange(layout)
    assert all(place.middle >= place.height / 2 for place in layout)
    for one, other in combinations(layout, 2):
        if one.column == other.column and one.steps & other.steps:
            assert abs(one.middle - other.middle) > (one.height + other.height + GAP) / 2


def test_those_never_on_show_together_share_a_place():
    layout = [Place(0, 40, {step}) for step in range(30)]
    arrange(layout)
    assert {place.bottom for place in layout} == {40}
