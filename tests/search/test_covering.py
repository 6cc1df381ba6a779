"""A summary goes on from what stands in its DAG."""

import numpy as np
import polars as pl
import pytest

from stagger_sym import condition
from stagger_sym._data.matching import matches
from stagger_sym._search.bins import Bins
from stagger_sym._search.covering import VALUE_LENGTH, Cover, DraftTerm
from stagger_sym._search.growing import Grower
from stagger_sym._search.lineage import Lineage
from stagger_sym._search.table import NOMINAL

VALUES = np.random.default_rng(0).integers(2, size=(4000, 5)).astype(float)
FRAME = pl.DataFrame(VALUES.astype(int).astype(str), schema=list("abcde"))


def cover_of(truth):
    bins = Bins.fitted(VALUES, np.full(5, NOMINAL), Bins())
    hits = np.where(matches(condition(truth), FRAME), 0.6, 0.1)
    grower = Grower(bins, bins.encode(VALUES), hits, np.ones(len(hits)), VALUE_LENGTH)
    return Cover(grower, 12, lambda expr: matches(expr, FRAME), np.zeros(len(hits), bool))


@pytest.fixture
def built():
    """(a and b and c) or (d and e), move by move."""
    lineage = Lineage()
    nodes = {name: lineage.add_simple(condition(f"{name} = '1'"), 0) for name in "abcde"}
    for first, second in ("a", "b"), ("ab", "c"), ("d", "e"):
        sponsors = nodes[first], nodes[second]
        nodes[first + second] = lineage.propose(sponsors[0].expr & sponsors[1].expr, 1, "AND", sponsors, None)
    nodes["rule"] = lineage.propose(nodes["abc"].expr | nodes["de"].expr, 1, "OR", [nodes["abc"], nodes["de"]], None)
    return lineage, nodes


WIDER = "(a = '1' and b = '1') or (d = '1' and e = '1')"


def test_a_term_that_fails_gives_way_to_its_sponsor_and_the_other_stands(built):
    lineage, nodes = built
    cover = cover_of(WIDER)
    assert cover.backtrack(lineage, nodes["rule"]) == {nodes["abc"]: "the rule did better with one of its sponsors"}
    assert cover.grow() == [DraftTerm(nodes["ab"]), DraftTerm(nodes["de"])]


def test_without_the_edge_that_sponsor_does_not_come_back(built):
    lineage, nodes = built
    lineage.graph.remove_edge(nodes["ab"], nodes["abc"])
    cover = cover_of(WIDER)
    cover.backtrack(lineage, nodes["rule"])
    assert nodes["ab"] not in [part.stem for part in cover.grow()]


def test_terms_that_tell_nothing_go_newest_first_and_another_is_grown(built):
    lineage, nodes = built
    cover = cover_of("a = '0' and d = '0'")
    assert list(cover.backtrack(lineage, nodes["rule"]))[:2] == [nodes["de"], nodes["abc"]]
    assert [(part.stem, len(part.tests)) for part in cover.grow()] == [(None, 2)]
