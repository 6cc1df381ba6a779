"""Starting from the user's own rule."""

import pickle

import networkx as nx
import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, StaggerError, StaggerWarning, condition

RANDOM, ROWS = np.random.default_rng(0), 2500
FRAME = pl.DataFrame(
    {
        "hour": RANDOM.integers(24, size=ROWS),
        "origin": RANDOM.choice(["EWR", "JFK", "LGA", "BOS"], ROWS),
        "carrier": RANDOM.choice(["AA", "UA", "DL", "WN"], ROWS),
        "wet": RANDOM.random(ROWS) < 0.3,
    }
)
MINE = "hour >= 15 and origin in ('EWR', 'JFK')"
MATCHED = ((FRAME["hour"] >= 15) & FRAME["origin"].is_in(["EWR", "JFK"])).to_numpy()
FLIPPED = RANDOM.random(ROWS) < 0.05


def learned(truth, rule=MINE):
    model = Stagger(rule=rule)
    model.test_then_train(FRAME, truth ^ FLIPPED)
    return model


def node_of_mine(model):
    (node,) = (node for node in model.lineage if node.expr == condition(MINE) and node.born == 0)
    return node


def test_a_true_rule_predicts_from_the_start_and_stays():
    right = [
        np.mean((Stagger(rule=rule).test_then_train(FRAME[:60], (MATCHED ^ FLIPPED)[:60]) > 0.5) == MATCHED[:60])
        for rule in (MINE, None)
    ]
    assert right[0] > max(0.95, right[1])
    model = learned(MATCHED)
    assert model.characterizations[0].node == node_of_mine(model)
    assert model.changes == []
    assert model.difference_from(MINE) == "The learned rule means the same as yours."


def test_a_rule_that_misses_a_cause_sponsors_the_one_that_has_it():
    truth = MATCHED | (FRAME["wet"] & (FRAME["carrier"] == "WN")).to_numpy()
    model = learned(truth)
    assert np.array_equal(model.concept.matches(FRAME), truth)
    assert node_of_mine(model) in nx.ancestors(model.lineage, model.characterizations[0].node)
    assert model.changes == []
    words = pickle.loads(pickle.dumps(model)).difference_from(MINE)
    rows = slice(model.concept.counted.start, None)
    labels = (truth ^ FLIPPED)[rows]
    assert "keeps “hour >= 15 and (origin is EWR or JFK)”" in words
    assert "it adds “carrier is WN and wet" in words
    assert f"a recall of {MATCHED[rows][labels].mean():.1%}" in words


def test_a_misplaced_threshold_is_mended_and_a_wrong_rule_retracted():
    truth = MATCHED & (FRAME["hour"] >= 19).to_numpy()
    model = learned(truth)
    assert np.array_equal(model.concept.matches(FRAME), truth)
    assert "changes “hour >= 15" in model.difference_from(MINE)
    model = learned(FRAME["wet"].to_numpy())
    assert model.lineage.nodes[node_of_mine(model)]["status"] == "retracted"
    assert model.changes == []


def test_rows_one_at_a_time_and_a_save_before_the_first_give_the_same():
    whole, single = Stagger(rule=MINE), pickle.loads(pickle.dumps(Stagger(rule=MINE)))
    expected, got = whole.test_then_train(FRAME[:300], FLIPPED[:300] ^ MATCHED[:300]), []
    for x, label in zip(FRAME[:300].iter_rows(named=True), FLIPPED ^ MATCHED, strict=False):
        got.append(single.predict_proba_one(x).get(True, 0.5))
        single.learn_one(x, label)
    assert got == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rule", "message"),
    [("orign = 'EWR'", "nearest is 'origin'"), ("origin = 'EWX'", "nearest is 'EWR'"), ("origin > 3", "categories")],
)
def test_a_slip_is_refused_before_any_row_is_learned(rule, message):
    model = Stagger(rule=rule)
    with pytest.raises(StaggerError, match=message):
        model.test_then_train(FRAME, MATCHED)
    assert model.rows == 0


def test_a_slip_among_dicts_is_refused_or_warned_of():
    with pytest.raises(StaggerError, match="nearest is 'origin'"):
        Stagger(rule="orign = 'EWR'").learn_one(FRAME.row(0, named=True), True)
    model = Stagger(rule="origin = 'EWX'")
    model.learn_one(FRAME.row(0, named=True), True)
    with pytest.warns(StaggerWarning, match="no value 'EWX'; the nearest is 'EWR'"):
        model.test_then_train(FRAME[1:300], MATCHED[1:300])


def test_a_sharp_rule_on_several_values_is_one_set():
    assert learned(FRAME["origin"].is_in(["EWR", "JFK"]).to_numpy(), None).concept.expr in (
        condition("origin in ('EWR', 'JFK')"),
        condition("origin not in ('BOS', 'LGA')"),
    )
