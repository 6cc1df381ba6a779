"""The DAG holds the moves that the search took, and decides what is retracted."""

import copy

import networkx as nx
import numpy as np
import pytest
from sympy import And, Not, Or

from stagger_sym import Stagger, datasets
from stagger_sym._learners.default.learner import DefaultLearner
from stagger_sym._learners.default.sharp import searcher
from stagger_sym._learners.stream import learn_row
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import equivalent

FRAME = datasets.random_dnf(3000, concepts=1, attributes=8, values=2).frame
ONSET = 1500


def is_(number, value="v1"):
    return Atom(f"a{number}", "=", value)


def labels(rule):
    return datasets._matches(rule, FRAME)


KEPT, CHANGING = is_(0) & is_(1), is_(2) & is_(3) & is_(4)


@pytest.fixture(scope="module")
def before(taught):
    return taught(FRAME[:ONSET], labels(KEPT | CHANGING)[:ONSET])


def node_of(model, expr):
    concept = model.characterizations[0].node
    (node,) = (node for node in nx.ancestors(model.lineage, concept) if node.expr == expr)
    return node


def moves_after(model, rule):
    model.test_then_train(FRAME[ONSET:], labels(rule)[ONSET:])
    assert equivalent(model.concept.expr, rule, lambda _: ["v0", "v1"])
    return [move for move in model.history.moves if move.row >= ONSET]


def stem_and_last(model):
    return sorted(model.lineage.predecessors(node_of(model, CHANGING)), key=lambda node: isinstance(node.expr, Atom))


@pytest.mark.parametrize("stream", [datasets.random_dnf(concepts=3), datasets.recurring(), datasets.multiplexer(1500)])
def test_a_move_is_what_its_sponsors_make_and_names_only_an_error_that_was_made(stream):
    model = Stagger()
    predicted = model.test_then_train(stream.frame, stream.labels) > 0.5
    made = np.where(predicted == stream.labels, "", np.where(predicted, "commission", "omission"))
    proposals = [move for move in model.history.moves if move.kind == "propose"]
    named = [move for move in proposals if move.error]
    assert len(proposals) > len(named) > 10
    assert [move.error for move in named] == [made[move.row] for move in named]
    for move in proposals:
        operator = {"AND": And, "OR": Or, "NOT": Not}[move.operator]
        sponsors = [node.expr for node in move.sponsors]
        assert operator is Or or len(sponsors) == 1 + (operator is And)
        assert equivalent(move.expr, datasets.canonical(operator(*sponsors)))


def test_when_the_last_condition_changes_only_its_move_is_retracted_and_the_search_goes_on_from_its_stem(before):
    model = copy.deepcopy(before)
    concept, kept, term = model.characterizations[0].node, node_of(model, KEPT), node_of(model, CHANGING)
    stem, _ = stem_and_last(model)
    moves = moves_after(model, KEPT | (stem.expr & is_(5)))
    retracted = [move for move in moves if move.kind == "retract"]
    assert [move.node for move in retracted[:2]] == [concept, term]
    assert {kept, stem}.isdisjoint(move.node for move in retracted)
    assert all(move.reason and abs(move.since - ONSET) < 40 for move in retracted[:2])
    assert node_of(model, KEPT) == kept
    assert stem in model.lineage.predecessors(node_of(model, stem.expr & is_(5)))
    assert moves.index(retracted[1]) < min(at for at, move in enumerate(moves) if move.kind == "establish")


def test_removing_an_edge_changes_what_is_retracted(before):
    whole, cut = copy.deepcopy(before), copy.deepcopy(before)
    term, (stem, _) = node_of(before, CHANGING), stem_and_last(before)
    cut.lineage.remove_edge(stem, term)
    retracted, retracted_when_cut = (
        {move.node for move in moves_after(model, KEPT | (is_(5) & is_(6))) if move.kind == "retract"}
        for model in (whole, cut)
    )
    assert {term, stem} <= retracted
    assert term in retracted_when_cut
    assert stem not in retracted_when_cut


def test_an_established_term_leaves_the_rule_only_by_a_retraction_or_by_being_narrowed():
    stream, learner, left = datasets.random_dnf(800, concepts=4), DefaultLearner(), 0
    lineage, terms = learner.lineage, set()
    for x, label in stream:
        learn_row(learner, x, label)
        concept = learner.frontier.concept
        if concept and concept.expr.func is not Not:
            gone = (node for node in terms - set(lineage.ancestry(concept)) if lineage.operator(node) == "AND")
            statuses = [lineage.status(node) for node in gone]
            assert set(statuses) <= {"retracted"}
            left += len(statuses)
        terms = set(lineage.terms(concept)) if concept and concept.expr.func is not Not else set()
    assert left >= 6


def test_a_partial_drift_is_told_sooner_since_the_terms_that_stand_are_not_paid_for_again(monkeypatch, taught):
    others = KEPT | (is_(5) & is_(6, "v0") & is_(0, "v0"))
    truth = np.append(labels(others | CHANGING)[:ONSET], labels(others | (CHANGING & is_(7)))[ONSET:])

    def delay(seed):
        (change,) = taught(FRAME, truth ^ (np.random.default_rng(seed).random(len(truth)) < 0.05)).changes
        return change.detected - ONSET if change.kind == "drift" else len(truth)

    as_it_is = sum(map(delay, range(3)))
    monkeypatch.setattr(searcher, "VERDICT_COST", 1e6)
    assert as_it_is < sum(map(delay, range(3)))
