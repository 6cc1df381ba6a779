"""Asking a model about a time, two periods, or one's own rule."""

from datetime import date, datetime, timedelta

import networkx as nx
import numpy as np
import polars as pl
import pytest
from sympy import Symbol

from stagger_sym import PaperStagger, Stagger, StaggerError, StaggerWarning, load
from stagger_sym.datasets import classic
from tests.risks import in_north, learned, table

STREAM = classic(240)


def hours(rows):
    return [datetime(2024, 1, 1) + timedelta(hours=row) for row in range(rows)]


@pytest.fixture(scope="module")
def model(model_class):
    """Ten days to a concept."""
    model = model_class()
    model.test_then_train(STREAM.frame, STREAM.labels, time=hours(720))
    return model


def test_the_rule_at_a_row_or_a_time_is_that_of_its_era(model):
    first, last = (change for change in model.changes if change.kind != "noise")
    assert model.concept_at(0) == model.concept_at(first.onset - 1) == model.concept_at("2024-01-05") == first.before
    assert model.concept_at(np.int64(first.onset)) == model.concept_at(date(2024, 1, 15)) == last.before
    assert model.concept_at(first.onset_time) == last.before != first.before
    assert model.concept_at(first.onset_time - timedelta(minutes=1)) == first.before
    assert model.concept_at("2024-01") == model.concept_at(719) == model.concept


@pytest.mark.parametrize(
    ("when", "message"),
    [(-1, "no row -1"), (721, "has learned 720"), ("2023", "from 2024-01-01 to 2024-01-30"), ("2024-02", "outside")],
)
def test_a_row_or_time_outside_the_stream_is_refused(model, when, message):
    with pytest.raises(StaggerError, match=message):
        model.concept_at(when)


def test_an_earlier_search_space_knows_nothing_later(model, tmp_path):
    model.search_space(row=230).save(tmp_path / "then.graphml")
    graph = nx.read_graphml(tmp_path / "then.graphml")
    assert graph.graph["rows"] == 224
    assert max(born for _, born in graph.nodes(data="born")) < 224
    assert model.search_space(row="2024-01-10 14:00") == model.search_space(230) != model.search_space()
    assert model.search_space(row=719) == model.search_space()
    with pytest.warns(StaggerWarning, match="after 16 rows"):
        model.search_space(row=3)


def test_graphml_holds_the_whole_dag(model, tmp_path):
    model.search_space().save(tmp_path / "now.graphml")
    graph = nx.read_graphml(tmp_path / "now.graphml")
    assert nx.is_isomorphic(
        graph, model.lineage, lambda *pair: len({(one["born"], one["status"]) for one in pair}) == 1
    )
    (rule,) = (facts for _, facts in graph.nodes(data=True) if facts["is_rule"])
    assert (rule["label"], rule["ls"] > 1) == (str(model.concept), True)


def test_periods_are_counted_on_their_own_rows_also_after_a_save(model, tmp_path):
    model.save(tmp_path / "model.json")
    comparison = load(tmp_path / "model.json").compare("2024-01-21..", ("2024-01-02", "2024-01-10"))
    assert comparison == model.compare("2024-01-21..", "2024-01-02 to 2024-01-10")
    assert (comparison.rows, comparison.exact) == ((240, 216), True)
    assert comparison.rates == pytest.approx((STREAM.labels[480:].mean(), STREAM.labels[24:240].mean()))
    assert comparison.slices == model.compare(range(480, 9999), range(24, 240)).slices != ()


def test_an_empty_period_is_refused(model):
    with pytest.raises(StaggerError, match="2024-03 holds no rows; the model has times from 2024-01-01 to"):
        model.compare("2024-01", "2024-03")
    with pytest.raises(StaggerError, match="holds no rows; the model has learned 720"):
        model.compare(range(10), range(720, 800))


def test_a_period_that_is_not_wholly_kept_is_refused():
    model, rows = PaperStagger(), 2100
    model.test_then_train(pl.DataFrame({"a": [True] * rows}), [True] * rows, time=hours(rows))
    for period in "2024-01", "2024-01-01", "2024-01-03", range(51, 500):
        with pytest.raises(StaggerError, match="no longer keeps all of"):
            model.compare(period, "2024-02")
    assert model.compare("2024-01-04", range(52, 500)).rows == (24, 448)


def test_without_its_rows_a_model_still_knows_its_past_but_cannot_count(model, tmp_path):
    model.save(tmp_path / "model.json", rows=False)
    bare = load(tmp_path / "model.json")
    assert bare.concept_at("2024-01-15") == model.concept_at("2024-01-15")
    for ask in lambda: bare.compare("2024-01-01", "2024-01-02"), lambda: bare.weigh("size is small"):
        with pytest.raises(StaggerError, match="saved without its rows"):
            ask()


def test_figures_from_thinned_rows_are_near_and_say_so():
    model, labels = learned("rise", memory=4096)[0], table("rise").labels
    comparison = model.compare(range(4000), range(4000, 8000))
    assert "thinned" in str(comparison)
    assert comparison.rates == pytest.approx((labels[:4000].mean(), labels[4000:].mean()), abs=0.002)
    assert str(comparison.slices[0]) == "region is north"
    assert model.compare(range(7000, 7500), range(7500, 8000)).exact
    assert model.weigh("region = 'north'").counts.matched == pytest.approx(in_north(table("rise").frame).sum(), rel=0.1)


def test_a_rule_is_weighed_on_the_kept_rows(model):
    matched, labels = STREAM.frame["size"].is_in(["small", "large"]).to_numpy(), np.asarray(STREAM.labels)
    weighed = model.weigh("size in ('small', 'large')")
    assert weighed.counts == tuple((a & b).sum() for b in (labels, ~labels) for a in (matched, ~matched))
    assert weighed.ls == pytest.approx(matched[labels].mean() / matched[~labels].mean())
    assert model.weigh(model.concept).expr == model.concept.expr
    with pytest.raises(StaggerError, match="no column 'colour'; the nearest is 'color'"):
        model.weigh("colour = 'red'")


def test_a_sympy_rule_is_weighed_too():
    model = Stagger()
    model.test_then_train(pl.DataFrame({"hour": [15, 3, None, 14, 20]}), [True, False, True, False, False])
    assert model.weigh(Symbol("hour") >= 15).counts == (1, 1, 1, 2)
