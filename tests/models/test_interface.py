import copy
import math
import pickle

import networkx as nx
import polars as pl
import pytest

from stagger_sym import PaperStagger
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import matches
from stagger_sym.datasets import paper_concepts


def test_a_new_model_predicts_and_describes_itself(model_class):
    model = model_class()
    assert model.predict_one({"a": 1}) is False
    assert model.predict_proba_one({}) == {False: 0.5, True: 0.5}
    assert model.predict_proba_many(pl.DataFrame({"a": ["x", "y"]})).tolist() == [0.5, 0.5]
    assert model.explain_one({"a": 1}).probability == 0.5
    assert (model.concept.found, model.characterizations, model.changes, model.history.moves) == (False, [], [], ())
    assert repr(model) == f"<{model_class.__name__} after 0 rows: no rule found>"


def test_predictions_are_in_the_users_labels_even_after_saving(model_class):
    model = model_class(positive="spam", nominal=["code"])
    for _ in range(30):
        model.learn_one({"code": 7}, "spam")
        model.learn_one({"code": 8}, "ham")
    model = copy.deepcopy(model)
    assert [model.predict_one({"code": code}) for code in (7, 8)] == ["spam", "ham"]
    assert list(model.predict_proba_one({"code": "text is fine too"})) == ["ham", "spam"]


def test_predicting_changes_nothing(unbroken, messy):
    model, before = unbroken.model, pickle.dumps(unbroken.model)
    strangers = messy[0][:50].with_columns(color=pl.lit("never seen"), other=1)
    model.predict_proba_many(strangers)
    model.test_then_train(strangers, [None] * 50)
    for x in strangers.to_dicts():
        model.predict_one(x), model.predict_proba_one(x), model.explain_one(x)
    assert pickle.dumps(model) == before


def test_many_predictions_are_the_single_ones_but_for_the_latest_labels(unbroken, messy):
    frame, model = messy[0][::20], unbroken.model
    many, single = model.predict_proba_many(frame), [model.predict_proba_one(x)[True] for x in frame.to_dicts()]
    assert many == pytest.approx(single, abs=0 if isinstance(model, PaperStagger) else 0.02)
    assert many == pytest.approx([model._settled_explanation(x).probability for x in frame.to_dicts()])
    assert many.tolist() == [model.predict_proba_many(row)[0] for row in frame.iter_slices(1)]


def test_an_explanation_multiplies_out_to_the_prediction(unbroken, messy):
    for x in [{}, {"color": "never seen"}, *messy[0][::100].to_dicts()]:
        explanation = unbroken.model.explain_one(x)
        odds = explanation.prior_odds * math.prod(factor.factor for factor in explanation.factors)
        assert explanation.probability == pytest.approx(odds / (1 + odds), rel=1e-9)
        assert explanation.probability == pytest.approx(unbroken.model.predict_proba_one(x)[True], rel=1e-9)
        effects = [abs(math.log(factor.factor)) for factor in explanation.factors]
        assert effects == sorted(effects, reverse=True)
        assert all(factor.matched == matches(factor.expr, x) for factor in explanation.factors)


def test_the_frontier_lies_in_an_acyclic_lineage(unbroken):
    model = unbroken.model
    assert nx.is_directed_acyclic_graph(model.lineage)
    assert len({item.expr for item in model.characterizations}) == len(model.characterizations)
    for item in model.characterizations:
        assert set(item.sponsors) == set(model.lineage.predecessors(item.node))
        assert item.expr == canonical(item.expr)
        assert 0 < item.ls < math.inf
        assert 0 < item.ln < math.inf


def test_the_timeline_counts_the_predictions_that_were_made(unbroken, messy):
    labelled = messy[1].is_not_null().to_numpy()
    right = (unbroken.probabilities[labelled] > 0.5) == messy[1].drop_nulls().to_numpy()
    total = unbroken.model.history.timeline.total
    assert (total.rows, total.correct) == (labelled.sum(), right.sum())


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_equal_and_goes_its_own_way(model_class, outcome, duplicate):
    stream, model = paper_concepts(100), model_class()
    model.test_then_train(stream.frame[:150], stream.labels[:150])
    twin, before = duplicate(model), copy.deepcopy(outcome(model))
    assert (type(twin), outcome(twin)) == (model_class, before)
    ahead = twin.test_then_train(stream.frame[150:], stream.labels[150:])
    assert outcome(model) == before
    assert model.test_then_train(stream.frame[150:], stream.labels[150:]).tolist() == ahead.tolist()
