"""The search's records, the bounds, and the probabilities."""

import math

import networkx as nx
import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, datasets
from stagger_sym._learners.default import learner
from stagger_sym._learners.default.sharp import rule
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical
from stagger_sym._models.model import record_of
from stagger_sym._results import history
from stagger_sym._search import lineage as lineage_module
from stagger_sym._weights import factors, settled


def is_(attribute, value):
    return Atom(attribute, "=", value)


def test_a_characterization_that_matches_few_rows_does_not_lead(taught):
    random = np.random.default_rng(0)
    x, rare = random.random(2000), np.arange(2000) % 500 == 499
    model = taught(pl.DataFrame({"x": x, "rare": rare}), rare | (random.random(2000) < 0.1 + 0.3 * (x > 0.5)))
    names = [str(item) for item in model.characterizations]
    assert max(at for at, name in enumerate(names) if name.startswith("rare") and "x" not in name) > 1
    assert all("x" in name for name in names[:2])


def test_every_characterization_is_canonical_and_on_the_frontier_once(taught):
    stream = datasets.random_dnf()
    model = taught(stream.frame, stream.labels)
    assert nx.is_directed_acyclic_graph(model.lineage)
    assert {operator for *_, operator in model.lineage.edges(data="operator")} == {"AND", "OR", "NOT"}
    assert all(canonical(node.expr) == node.expr for node in model.lineage)
    frontier = [item.expr for item in model.characterizations]
    assert len(frontier) == len(set(frontier))
    assert {move.kind for move in model.history.moves} == {"propose", "establish", "prune", "retract"}


def test_a_restless_stream_stays_within_every_cap(monkeypatch):
    monkeypatch.setattr(history, "MAX_CHANGES", 10)
    monkeypatch.setattr(history, "MAX_EVENTS", 20)
    monkeypatch.setattr(lineage_module, "MAX_DEAD_NODES", 100)
    monkeypatch.setattr(lineage_module, "MAX_MOVES", 200)
    stream, model, sizes = datasets.random_dnf(600, concepts=40, noise=0.05), Stagger(memory=2048), []
    conjunctions = factors.MAX_FRONTIER_TERMS + settled.MAX_CONJUNCTIONS
    for start in range(0, len(stream), 3000):
        model.test_then_train(stream.frame[start : start + 3000], stream.labels[start : start + 3000])
        assert len(model.characterizations) <= 1 + rule.MAX_RIVALS + conjunctions + learner.MAX_SIMPLE
        assert len(model.lineage) < 300
        sizes.append(len(model.__getstate__()))
    assert len(record_of(model).earlier) == rule.MAX_EARLIER
    assert (len(model.changes), len(model.history.events), len(model.history.moves)) == (10, 20, 200)
    assert model.history.changes_dropped > 25
    assert sizes[-1] < 1.3 * sizes[2]


@pytest.mark.parametrize("noise", [0.1, 0.25])
def test_probabilities_are_calibrated(noise):
    stream = datasets.random_dnf(4000, noise=noise)
    probabilities = Stagger().test_then_train(stream.frame, stream.labels)
    tenth = (probabilities * 10).astype(int)
    gaps = np.bincount(tenth, probabilities) - np.bincount(tenth, stream.labels)
    assert np.abs(gaps).sum() / len(stream) < 0.02


def test_explanations_multiply_out_through_a_drift():
    stream, model = datasets.classic(100, noise=0.1), Stagger()
    for row, (x, y) in enumerate(stream):
        x["weight"] = None if row % 7 == 0 else row * 37 % 11
        explanation = model.explain_one(x)
        odds = explanation.prior_odds * math.prod(factor.factor for factor in explanation.factors)
        assert odds / (1 + odds) == pytest.approx(model.predict_proba_one(x)[True], rel=1e-9)
        model.learn_one(x, y)
