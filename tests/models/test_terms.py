"""A rule term by term, and a clause that is kept."""

import numpy as np
import polars as pl
import pytest

from stagger_sym import PaperStagger, Stagger, StaggerError, condition, load
from stagger_sym._data.matching import matches
from stagger_sym._files import codec
from stagger_sym._models.model import record_of
from stagger_sym.datasets import paper_concepts

RANDOM = np.random.default_rng(0)
FRAME = pl.DataFrame({name: RANDOM.choice(["x", "y", "z"], 6000) for name in "abcde"})
TRUTH = matches(condition("(a = 'x' and b = 'x') or (c = 'x' and d = 'x')"), FRAME)
LABELS = {"sharp": TRUTH, "risk": RANDOM.random(6000) < np.where(TRUTH, 0.5, 0.1)}
CLAUSE = "e = 'z' and a = 'y'"


@pytest.mark.parametrize("kind", LABELS)
def test_each_terms_figures_are_those_of_the_rows_however_often_they_are_read(kind, tmp_path):
    model = Stagger()
    for start in range(0, 6000, 500):
        model.test_then_train(FRAME[start : start + 500], LABELS[kind][start : start + 500])
        concept = model.concept
    rows, positive = FRAME[concept.counted.start :], LABELS[kind][concept.counted.start :]
    first, second = concept.terms
    own = first.matches(rows)
    alone = own & ~second.matches(rows)
    assert (first.precision, first.recall) == pytest.approx((positive[own].mean(), own[positive].mean()))
    assert (first.precision_alone, first.recall_alone) == pytest.approx(
        (positive[alone].mean(), alone[positive].mean())
    )
    model.save(tmp_path / "m.json", rows=False)
    assert load(tmp_path / "m.json").concept.terms == concept.terms


def test_the_terms_under_a_not_are_exceptions_and_count_negatives():
    model = Stagger()
    model.test_then_train(FRAME, ~TRUTH)
    assert [(term.is_exception, term.precision) for term in model.concept.terms] == [(True, 1), (True, 1)]


@pytest.mark.parametrize("labels", [*LABELS.values(), ~TRUTH, np.zeros(6000, bool)])
def test_the_rule_always_matches_a_kept_clause_that_the_rows_do_not_bear_out(labels, tmp_path, monkeypatch):
    model = Stagger(keep=CLAUSE)
    inside = FRAME.filter(e="z", a="y")
    for start in range(0, 6000, 250):
        model.test_then_train(FRAME[start : start + 250], labels[start : start + 250])
        assert model.concept.matches(inside).all()
        if start == 3000:
            model.save(tmp_path / "m.json")
            monkeypatch.setattr(codec, "ENGINE", "another")
            model = load(tmp_path / "m.json")
    assert record_of(model).concept_node.expr == model.concept.expr
    assert model.changes == []


@pytest.mark.parametrize("kind", LABELS)
def test_the_search_adds_to_a_kept_clause(kind):
    model = Stagger(keep=CLAUSE)
    model.test_then_train(FRAME, LABELS[kind])
    expected = {condition(term) for term in (CLAUSE, "a = 'x' and b = 'x'", "c = 'x' and d = 'x'")}
    assert {term.expr for term in model.concept.terms} == expected


def test_a_clause_on_a_column_that_is_not_there_is_refused():
    with pytest.raises(StaggerError, match="no column 'ee'"):
        Stagger(keep="ee = 'z'").test_then_train(FRAME, TRUTH)


def test_a_term_that_only_shares_an_attribute_is_dropped_and_not_changed():
    model = Stagger()
    model.test_then_train(FRAME, TRUTH)
    told = model.difference_from("(a = 'x' and b = 'x') or (c = 'y' and e = 'z')")
    assert "it drops “c is y and e is z”; it adds “c is x and d is x”" in told


def test_moves_and_explanations_display_themselves():
    stream, model = paper_concepts(), PaperStagger()
    model.test_then_train(stream.frame, stream.labels)
    moves = model.history.moves
    assert moves[:3]._repr_html_().count("<tr>") == 4
    proposal = next(move for move in moves if move.nominees)
    assert proposal._repr_html_().count("<tr>") == 3 + len(proposal.nominees)
    assert str(proposal).startswith(f"row {proposal.row}: propose")
    explained = model.explain_one(stream.frame.row(0, named=True))
    assert explained._repr_html_().count("<tr>") == 2 + len(explained.factors)
