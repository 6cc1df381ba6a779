"""The settled odds of a risk table: their conjunctions, their explanations, and what a file keeps of them."""

import copy
import math

import networkx as nx
import numpy as np
import pytest
from sympy import true

from stagger_sym import Stagger, load
from stagger_sym._files import codec
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import to_form
from stagger_sym._models.model import record_of
from tests.risks import ONSET, in_north, learned, log_loss, risk_table, table

SAVED_ROWS = 6000


def odds_of(explanation):
    return explanation.prior_odds * math.prod(one.factor for one in explanation.factors)


def test_predictions_come_close_to_the_true_chances():
    (model, predictions), (_, labels, chances), new = learned("steady"), table("steady"), risk_table(seed=1)
    assert log_loss(predictions, labels) < 1.03 * log_loss(chances, labels)
    assert log_loss(model.predict_proba_many(new.frame), new.labels) < 1.015 * log_loss(new.chances, new.labels)


@pytest.mark.parametrize(("name", "memory"), [("rise", None), ("fall", None), ("step", None), ("return", 2048)])
def test_the_settled_odds_are_those_since_the_last_change(name, memory):
    frame, chances = table(name).frame[-2000:], table(name).chances[-2000:]
    settled = learned(name, memory=memory)[0].predict_proba_many(frame)
    for rows in in_north(frame), ~in_north(frame):
        assert settled[rows].mean() == pytest.approx(chances[rows].mean(), abs=0.05)


def test_the_settled_odds_do_not_lean_on_the_last_labels():
    frame, settled, live = table("steady").frame[:300], [], []
    for label in True, False:
        model = copy.deepcopy(learned("steady")[0])
        model.test_then_train(frame[:20], [label] * 20)
        settled.append(model.predict_proba_many(frame))
        live.append(model.predict_proba_one(frame.row(0, named=True))[True])
    assert settled[0] == pytest.approx(settled[1], abs=0.01)
    assert live[0] > live[1] + 0.02


def test_explanations_multiply_out_to_their_predictions():
    (model, _), frame = learned("rise"), table("rise").frame[:25]
    for x in [*frame.to_dicts(), {}, {"region": "abroad", "age": 500}]:
        explanation, probability = model.explain_one(x), model.predict_proba_one(x)[True]
        assert odds_of(explanation) == pytest.approx(probability / (1 - probability))
    for x, probability in zip(frame.to_dicts(), model.predict_proba_many(frame), strict=True):
        assert odds_of(model._settled_explanation(x)) == pytest.approx(probability / (1 - probability))


def test_an_explanation_names_the_largest_factors_and_gives_the_rest_as_one():
    random, model = np.random.default_rng(0), Stagger()
    frame, labels = table("steady").rows(0, 1000)
    frame = frame.with_columns(**{f"answer {number}": random.integers(3, size=1000) for number in range(20)})
    model.test_then_train(frame, labels)
    x = frame.row(0, named=True)
    explanation = model.explain_one(x)
    *named, rest = explanation.factors
    sizes = [abs(math.log(one.factor)) for one in named]
    assert (len(named), rest.expr) == (12, true)
    assert sizes == sorted(sizes, reverse=True)
    assert odds_of(explanation) / (1 + odds_of(explanation)) == pytest.approx(model.predict_proba_one(x)[True])


def test_weighted_conjunctions_are_canonical_and_sponsored_by_their_parts():
    model, _ = learned("steady")
    weighted = {one.expr for one in record_of(model).settled.characterizations if to_form(one.expr).size > 1}
    nodes = {one.expr: one.node for one in model.characterizations}
    assert any(set(to_form(expr).attributes) >= {"channel", "age"} for expr in weighted)
    assert nx.is_directed_acyclic_graph(model.lineage)
    for expr in weighted:
        sponsors = list(model.lineage.predecessors(nodes[expr]))
        assert canonical(expr) == expr
        assert len(sponsors) > 1
        assert {part for one in sponsors for part in to_form(one.expr).terms[0]} == set(to_form(expr).terms[0])


@pytest.fixture(scope="module")
def part_way():
    model = Stagger(memory=2048)
    model.test_then_train(*table("rise").rows(0, SAVED_ROWS))
    return model


@pytest.mark.parametrize("rows", [True, False], ids=["with rows", "without"])
@pytest.mark.parametrize("engine", [codec.ENGINE, "another"], ids=["same engine", "another"])
def test_an_opened_model_predicts_and_goes_on_nearly_as_before(part_way, engine, rows, tmp_path, monkeypatch):
    frame, labels = table("rise").rows(SAVED_ROWS)
    part_way.save(tmp_path / "model.json", rows=rows)
    monkeypatch.setattr(codec, "ENGINE", engine)
    model, unbroken = load(tmp_path / "model.json"), learned("rise", memory=2048)[1][SAVED_ROWS:]
    assert model.predict_proba_many(frame) == pytest.approx(part_way.predict_proba_many(frame))
    assert log_loss(model.test_then_train(frame, labels), labels) < 1.02 * log_loss(unbroken, labels)
    (change,) = model.changes
    assert change.where == part_way.changes[0].where
    assert change.onset == pytest.approx(ONSET, abs=200)
    assert (change.rate_before, change.rate_after) == pytest.approx((0.26, 0.68), abs=0.05)
    assert record_of(model).settings["memory"] == 2048
