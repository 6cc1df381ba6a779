import copy
import math

import networkx as nx
import numpy as np
import polars as pl
import pytest

from stagger_sym import PaperStagger, StaggerError, StaggerWarning
from stagger_sym._learners.learner import compare_rules
from stagger_sym._learners.paper import description
from stagger_sym._learners.paper.heuristics import NOMINATION
from stagger_sym._learners.paper.learner import MAX_ESTABLISHED, MAX_LITERALS, MAX_TRIALS
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import to_form
from stagger_sym._models.model import record_of
from stagger_sym.datasets import paper_concepts, random_dnf

RED, SQUARISH = Atom("color", "=", "red"), Atom("shape", "=", "squarish")
SEEDS = range(4)


def taught(stream, stop=None, model=None):
    model = model or PaperStagger()
    model.test_then_train(stream.frame[model.rows : stop], stream.labels[model.rows : stop])
    return model


def moves(model, kind, since=0):
    return [move for move in model.history.moves if move.kind == kind and move.row >= since]


def frontier(model):
    return {item.expr: item for item in model.characterizations}


@pytest.fixture(scope="module")
def busy():
    return taught(random_dnf(400, concepts=3, attributes=8, noise=0.05))


def test_expectation_is_prior_odds_times_ls_of_the_matched_and_ln_of_the_unmatched():
    model = PaperStagger(initial_count=1)
    for _ in range(3):
        model.learn_one({"tone": "on"}, False)
    model.learn_one({"tone": "off"}, False)
    # Counts from 1: "on" has (1, 1, 4, 2), and "off", which saw one row, has (1, 1, 2, 1).
    odds = (2 / 6) * ((1 / 2) / (4 / 6)) * ((1 / 2) / (1 / 3))
    assert model.predict_proba_one({"tone": "on"})[True] == pytest.approx(odds / (1 + odds))


def test_a_thousand_agreeing_weights_do_not_overflow():
    model = PaperStagger()
    rows = {label: {f"a{number}": label for number in range(500)} for label in (True, False)}
    for label in [True, False] * 6:
        model.learn_one(rows[label], label)
    assert sum(math.log(factor.factor) for factor in model.explain_one(rows[True]).factors) > 1000
    assert [model.predict_proba_one(rows[label])[True] for label in (True, False)] == [1, 0]


@pytest.mark.parametrize("both_operators", [True, False])
def test_proposals_follow_errors_of_the_type_they_name(both_operators):
    stream, model = paper_concepts(150), PaperStagger(both_operators=both_operators)
    predicted = model.test_then_train(stream.frame, stream.labels) > 0.5
    proposals = moves(model, "propose")
    for move in proposals:
        assert (predicted[move.row], stream.labels[move.row]) == (move.error == "commission", move.error == "omission")
    table_2 = {("commission", "AND"), ("omission", "OR"), ("commission", "NOT"), ("omission", "NOT")}
    beyond = {("commission", "OR"), ("omission", "AND")} if both_operators else set()
    assert {(move.error, move.operator) for move in proposals} == table_2 | beyond


def test_a_proposal_names_its_nominees_and_the_sponsors_are_among_them():
    stream, model, seen = paper_concepts(60), PaperStagger(), set()
    for x, y in stream:
        model.learn_one(x, y)
        weighed = {item.node: item for item in model.characterizations}
        for move in moves(model, "propose", since=model.rows - 1):
            nominees = {nominee.node: nominee for nominee in move.nominees}
            assert len(nominees) == len(move.nominees)
            sides = sorted(nominees[sponsor].matched for sponsor in move.sponsors)
            assert sides == sorted(NOMINATION[move.error][move.operator])
            for node, matched, votes in move.nominees:
                assert matched == to_form(node.expr).matches(x)
                if item := weighed.get(node):
                    assert votes == {"AND": 1 / item.ln, "OR": item.ls, "NOT": max(item.ln, 1 / item.ls)}[move.operator]
                    seen.add(move.operator)
    assert seen == {"AND", "OR", "NOT"}


def test_a_retraction_gives_its_reason_in_counts_of_rows():
    stream = paper_concepts()
    model = taught(stream, 600)
    assert all(move.reason and move.since <= move.row for move in moves(model, "retract"))
    move = next(move for move in moves(model, "retract") if move.expr == RED & SQUARISH)
    wrong = [to_form(move.expr).matches(x) != y for x, y in list(stream)[move.since : move.row + 1]]
    assert f"wrong on {sum(wrong)} of {len(wrong)} rows, against 0 of" in move.reason


def test_a_proposal_is_its_operator_on_its_sponsors_in_canonical_form(busy):
    assert nx.is_directed_acyclic_graph(busy.lineage)
    for move in moves(busy, "propose"):
        first, last = move.sponsors[0].expr, move.sponsors[-1].expr
        assert move.expr == canonical({"AND": first & last, "OR": first | last, "NOT": ~first}[move.operator])


@pytest.mark.parametrize("seed", SEEDS)
def test_establishing_prunes_the_sponsors(seed):
    model = taught(paper_concepts(seed=seed), 400)
    concept = model.characterizations[0]
    assert concept.status == "established"
    assert [model.lineage.nodes[sponsor]["status"] for sponsor in concept.sponsors] == ["pruned", "pruned"]
    assert not {item.node for item in model.characterizations} & set(concept.sponsors)


def test_a_trial_below_the_threshold_is_pruned_at_its_asymptote_and_not_before():
    stream = paper_concepts()
    settled, unsettled = (
        taught(stream, 400, PaperStagger(establish_threshold=1e9, asymptote=asymptote)) for asymptote in (0.04, 1e-9)
    )
    assert moves(settled, "prune")
    assert not moves(settled, "establish")
    assert all(settled.lineage.nodes[move.node]["operator"] for move in moves(settled, "prune"))
    assert moves(unsettled, "propose")
    assert not moves(unsettled, "prune")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_drift_retracts_the_concept_and_is_dated(seed):
    model = taught(paper_concepts(seed=seed), 800)
    (change,) = model.changes
    assert (change.kind, str(change.before)) == ("drift", "color is red and shape is squarish")
    assert change.onset_range[0] <= 400 <= change.onset_range[1] < change.detected
    assert (change.detected, change.before.expr) in [(move.row, move.expr) for move in moves(model, "retract")]
    assert change.after.accuracy == 1


def test_removing_an_edge_changes_what_comes_back():
    stream = paper_concepts()
    whole = taught(stream, 400)
    cut = copy.deepcopy(whole)
    concept = cut.characterizations[0]
    assert {sponsor.expr for sponsor in concept.sponsors} == {RED, SQUARISH}
    cut.lineage.remove_edge(next(node for node in concept.sponsors if node.expr == SQUARISH), concept.node)

    def comes_back(model):
        for x, y in list(stream)[400:]:
            model.learn_one(x, y)
            if model.lineage.nodes[concept.node]["status"] == "retracted":
                return {item.expr for item in model.characterizations if item.node in concept.sponsors}
        return None

    assert comes_back(whole) == {RED, SQUARISH}
    assert comes_back(cut) == {RED}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("same_type", [True, False])
def test_a_new_type_of_noise_triggers_backtracking_and_more_of_the_same_does_not(seed, same_type):
    """A tenth of the positives are mislabelled throughout. From row 600, so are more of them, or some negatives."""
    stream = paper_concepts(1400, seed=seed)
    truth, draws = stream.truth[:1400], np.random.default_rng([seed, 9]).random(1400)
    labels = truth & (draws > 0.1)
    labels[600:] = (truth & (draws > 0.4) if same_type else labels | (~truth & (draws < 0.04)))[600:]
    model = PaperStagger()
    model.test_then_train(stream.frame[:600], labels[:600])
    concept = model.characterizations[0]
    assert str(concept) == "color is red and shape is squarish"
    model.test_then_train(stream.frame[600:1400], labels[600:])
    assert (concept.node in [move.node for move in moves(model, "retract", since=600)]) != same_type
    assert bool(model.changes) != same_type


@pytest.mark.parametrize("seed", SEEDS)
def test_a_concept_that_widens_to_its_own_sponsor_is_found(seed):
    stream = paper_concepts(seed=seed)
    model = taught(stream, 400)
    model.test_then_train(stream.frame[400:], stream.frame[400:]["color"] == "red")
    assert [model.concept.matches(x) for x, _ in stream] == (stream.frame["color"] == "red").to_list()


def test_moves_retracted_together_go_newest_first(busy):
    by_row = {}
    for move in moves(busy, "retract"):
        by_row.setdefault(move.row, []).append(move)
    pairs = [(a, b) for same in by_row.values() for a in same for b in same if b.node in a.sponsors]
    assert pairs
    assert all(by_row[a.row].index(a) < by_row[a.row].index(b) for a, b in pairs)


def test_attributes_and_values_are_discovered_and_missing_is_one_of_them():
    model, random = PaperStagger(), np.random.default_rng(0)
    for _ in range(30):
        model.learn_one({"early": "a"}, False)
    for value in random.choice(["x", "y", None], 200):
        model.learn_one({"early": "a", "late": value}, value is None)
    assert model.concept.matches({})
    assert not model.concept.matches({"late": "x"})
    assert {Atom("late", "=", "x"), Atom("late", "missing")} <= {node.expr for node in model.lineage}


def test_numbers_become_thresholds_that_follow_the_range():
    model, random = PaperStagger(), np.random.default_rng(0)
    for low in 0, 1000:
        price = random.uniform(low, low + 100, 3000)
        model.test_then_train(pl.DataFrame({"price": price}), price > low + 50)
        assert [model.concept.matches({"price": low + offset}) for offset in (5, 45, 55, 95)] == [0, 0, 1, 1]


def test_the_frontier_is_bounded_and_holds_nothing_twice():
    random, model = np.random.default_rng(0), PaperStagger(establish_threshold=0.01)
    for _ in range(30):
        frame = pl.DataFrame({f"a{number}": random.integers(9, size=40) for number in range(6)})
        model.test_then_train(frame, random.random(40) < 0.5)
        compounds = [item for item in model.characterizations if item.operator]
        assert len(frontier(model)) == len(model.characterizations)
        assert len(compounds) <= MAX_TRIALS + MAX_ESTABLISHED
        assert all(to_form(item.expr).size <= MAX_LITERALS for item in compounds)
    assert len(moves(model, "establish")) > MAX_ESTABLISHED


def test_simple_characterizations_stop_at_their_cap_and_unused_ones_make_room(monkeypatch):
    monkeypatch.setattr(description, "MAX_SIMPLE", 10)
    model = PaperStagger()
    model.test_then_train(pl.DataFrame({"a": [f"old{number % 30}" for number in range(60)]}), [False] * 60)
    assert len(model.characterizations) == 10
    model.test_then_train(pl.DataFrame({"a": ["new", "other"] * 400}), [True, False] * 400)
    assert model.concept.matches({"a": "new"})
    assert not model.concept.matches({"a": "other"})


def test_ids_leave_the_frontier():
    stream, model = paper_concepts(), PaperStagger()
    frame = stream.frame[:400].with_columns(id=pl.format("row {}", pl.int_range(400)))
    with pytest.warns(StaggerWarning, match="'id' holds ids"):
        model.test_then_train(frame, stream.labels[:400])
    assert not [expr for expr in frontier(model) if "id" in to_form(expr).attributes]


def test_coin_flips_give_no_rule():
    model = PaperStagger()
    model.test_then_train(paper_concepts().frame, np.random.default_rng(1).random(1200) < 0.5)
    assert not model.concept.found
    assert model.changes == []


@pytest.mark.parametrize(
    "choice", [{"initial_count": 0}, {"initial_count": 0.5}, {"asymptote": math.nan}, {"establish_threshold": "4"}]
)
def test_a_bad_choice_is_named(choice):
    with pytest.raises(StaggerError, match=next(iter(choice))):
        PaperStagger(**choice)


def test_rules_say_nothing_of_gaps_that_were_never_seen():
    model, price = PaperStagger(), np.random.default_rng(0).uniform(0, 100, (1500, 2))
    cheap = (price <= 50).all(axis=1)
    model.test_then_train(pl.DataFrame(price, ["a", "b"]), cheap ^ (np.arange(1500) // 500 != 1))
    concepts = [model.concept, *(concept for change in model.changes for concept in (change.before, change.after))]
    assert len(concepts) > 1
    assert not [concept for concept in concepts if "missing" in str(concept)]


def test_the_examples_of_a_change_are_spread_over_the_rows_since_its_onset():
    stream, model = paper_concepts(), PaperStagger()
    old, new = (phase.expr for phase in stream.phases[:2])
    taught(stream, 800, model)
    record = record_of(model)
    examples = compare_rules(record.schema, record.kept.between(400), old, new, is_noise=False)["examples"]
    assert [example.row // 100 for example in examples] == [4, 5, 6, 7]
    assert all(example.matched_before != example.matched_after == example.positive for example in examples)
