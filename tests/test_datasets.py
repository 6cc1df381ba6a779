import numpy as np
import pytest

from stagger_sym import StaggerError
from stagger_sym._logic.forms import matches, to_form
from stagger_sym.datasets import classic, multiplexer, paper_concepts, random_dnf, recurring


@pytest.mark.parametrize("make", [classic, multiplexer, paper_concepts, random_dnf, recurring])
def test_a_seed_fixes_the_stream_and_each_phase_gives_its_truth(make):
    stream, again, other = make(50, seed=1), make(50, seed=1), make(50, seed=2)
    assert list(stream) == list(again) != list(other)
    rows = stream.frame.to_dicts()
    assert stream.truth.tolist() == [
        matches(phase.expr, x) for phase in stream.phases for x in rows[phase.start : phase.stop]
    ]


def test_the_named_streams_have_their_published_concepts():
    usual = ["color is red and size is small", "color is green or shape is circle", "size is large or medium"]
    assert list(map(str, classic().phases)) == usual
    assert list(map(str, recurring().phases)) == usual * 2
    papers = ["color is red and shape is squarish", "shape is circular or size is small", "color is blue or green"]
    assert list(map(str, paper_concepts().phases)) == papers


def test_the_multiplexer_gives_the_bit_at_its_address():
    stream = multiplexer(300)
    assert stream.frame.width == 11
    assert all(y == (x[f"d{int(x['a2'] + x['a1'] + x['a0'], 2)}"] == "1") for x, y in stream)


def test_random_concepts_differ_and_have_the_shape_asked_for():
    stream = random_dnf(10, concepts=4, attributes=30, values=2, terms=5, literals=3)
    assert stream.frame.shape == (40, 30)
    assert len({phase.expr for phase in stream.phases}) == 4
    assert {len(term) for phase in stream.phases for term in to_form(phase.expr).terms} == {3}


@pytest.mark.parametrize("positives_only", [False, True])
def test_noise_keeps_to_its_rate_its_range_and_its_side(positives_only):
    stream = classic(4000).with_noise(0.2, start=1000, stop=11_000, positives_only=positives_only)
    exposed = (np.arange(len(stream)) // 1000 % 11 > 0) & (stream.truth | (not positives_only))
    flipped = stream.labels != stream.truth
    assert flipped[exposed].mean() == pytest.approx(0.2, abs=0.02)
    assert not flipped[~exposed].any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: classic(noise=10), "from 0 to 1"),
        (lambda: classic(-1), "at least one row"),
        (lambda: random_dnf(concepts=0), "at least one row"),
        (lambda: random_dnf(terms=0), "terms and values"),
        (lambda: random_dnf(attributes=1), "2 literals"),
        (lambda: multiplexer(address_bits=9), "address_bits"),
    ],
)
def test_impossible_settings_are_refused(make, message):
    with pytest.raises(StaggerError, match=message):
        make()


def test_a_stream_may_have_thousands_of_attributes():
    assert random_dnf(5, concepts=1, attributes=2500).frame.shape == (5, 2500)
