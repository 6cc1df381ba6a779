import pickle

import duckdb
import numpy as np
import polars as pl
import pytest

from stagger_sym import MulticlassStagger, Stagger, StaggerError, condition, load
from stagger_sym._data.arrays import MAX_CLASSES
from stagger_sym._files import codec
from tests.tickets import MOVED_AT, tickets

TABLE = tickets()
FRAME, TEAMS = TABLE.drop("team"), TABLE["team"]


@pytest.fixture(scope="module")
def learned():
    model = MulticlassStagger()
    return model, model.test_then_train(FRAME, TEAMS)


def test_each_class_gets_its_own_rule_and_search(learned):
    model, _ = learned
    assert model["sales"].concept.expr == condition("topic is billing")
    assert model["ops"].concept.expr == condition("topic in (network, printer)")
    assert model.concept["desk"].expr == condition("topic is login")
    assert model["sales"].lineage is not model["ops"].lineage
    assert "billing" in model["sales"].search_space().dot


def test_what_two_classes_went_through_is_one_change_with_the_shares_of_the_rows(learned):
    (change,) = learned[0].changes
    assert (change.kind, change.where) == ("drift", condition("topic is printer"))
    assert change.onset == pytest.approx(MOVED_AT, abs=40)
    sides = (side.filter(topic="printer")["team"] for side in (TABLE[: change.onset], TABLE[change.onset :]))
    shares = [{team: (side == team).mean() for team in ("desk", "ops")} for side in sides]
    assert change.rates == {team: pytest.approx((shares[0][team], shares[1][team])) for team in ("desk", "ops")}


def test_probabilities_sum_to_one_and_an_explanation_shows_how(learned):
    model, chances = learned
    assert chances.sum(axis=1) == pytest.approx(1)
    assert model.predict_proba_many(FRAME[:50]).sum(axis=1) == pytest.approx(1)
    x = FRAME.row(0, named=True)
    assert model.explain_one(x).probabilities == pytest.approx(model.predict_proba_one(x))
    assert model.predict_one(x) == next(iter(model.explain_one(x).by_class))


def test_a_common_class_has_the_rule_that_a_model_of_its_own_would_have(learned):
    alone = Stagger()
    alone.test_then_train(FRAME, TEAMS == "sales")
    assert learned[0]["sales"].concept.expr == alone.concept.expr


@pytest.mark.parametrize("way", ["batches", "file", "pickle"])
def test_the_results_are_the_same_however_the_rows_come(learned, way, tmp_path):
    model, parts = MulticlassStagger(), []
    for start in range(0, len(FRAME), 1333):
        parts.append(model.test_then_train(FRAME[start : start + 1333], TEAMS[start : start + 1333]))
        if way == "file":
            model.save(tmp_path / "m.json")
            model = load(tmp_path / "m.json")
        if way == "pickle":
            model = pickle.loads(pickle.dumps(model))
    assert np.vstack(parts).tolist() == learned[1].tolist()
    assert (model.changes, model.history.events) == (learned[0].changes, learned[0].history.events)


def test_one_row_at_a_time_is_as_a_frame(learned):
    model = MulticlassStagger()
    assert (model.predict_one({}), model.predict_proba_one({})) == (None, {})
    for x, team in zip(FRAME[:600].to_dicts(), TEAMS, strict=False):
        model.learn_one(x, team)
    assert list(model.predict_proba_one(FRAME.row(600, named=True)).values()) == pytest.approx(learned[1][600])


@pytest.mark.parametrize("rows", [True, False])
def test_another_engine_opens_it_whole_and_goes_on(learned, rows, tmp_path, monkeypatch):
    learned[0].save(tmp_path / "m.json", rows=rows)
    monkeypatch.setattr(codec, "ENGINE", "another")
    model = load(tmp_path / "m.json")
    assert (model.classes, str(model.concept)) == (learned[0].classes, str(learned[0].concept))
    assert [change.rates for change in model.changes] == [change.rates for change in learned[0].changes]
    more = tickets(2000, moved_at=0, seed=1)
    chances = model.test_then_train(more.drop("team"), more["team"])
    assert (np.array(model.classes)[chances.argmax(axis=1)] == more["team"].to_numpy()).mean() > 0.75
    assert len(model.changes) == 1


def test_a_class_that_comes_late_has_no_chance_before_and_is_learned():
    table = tickets(moved_to="print room")
    model = MulticlassStagger()
    chances = model.test_then_train(table.drop("team"), table["team"])
    first = table["team"].index_of("print room")
    assert model.classes[-1] == "print room"
    assert not chances[1 : first + 1, -1].any()
    assert model.predict_one({"topic": "printer", "urgent": False}) == "print room"
    assert model.changes[0].rates["print room"] == pytest.approx((0, 0.7), abs=0.05)


def test_many_classes_of_pure_chance_raise_no_alert():
    model = MulticlassStagger()
    model.test_then_train(FRAME, np.random.default_rng(0).zipf(1.5, len(FRAME)).clip(max=40))
    assert (len(model.classes), model.history.events) == (40, ())


def test_a_class_past_the_limit_is_refused_and_nothing_is_learned():
    model = MulticlassStagger()
    with pytest.raises(StaggerError, match=f"limit of {MAX_CLASSES}"):
        model.test_then_train(FRAME[:500], np.arange(500))
    assert (model.rows, model.classes) == (0, [])


def test_what_is_asked_of_one_rule_names_the_way_to_a_class(learned):
    with pytest.raises(StaggerError, match=r"model\[label\]"):
        learned[0].search_space()
    with pytest.raises(StaggerError, match=r"no class 'sale'.*'sales'"):
        learned[0]["sale"]


def test_the_exports_agree_and_a_label_stays_text():
    odd = "it's'); --"
    model = MulticlassStagger()
    model.test_then_train(FRAME, TEAMS.replace({"sales": odd}))
    rows = pl.DataFrame({"topic": ["billing", "printer", "login"], "urgent": False})
    namespace = {}
    exec(model.concept.to_python(), namespace)
    assert [namespace["predict"](x) for x in rows.to_dicts()] == [odd, "ops", "desk"]
    database = duckdb.connect()
    database.execute("CREATE TABLE t AS SELECT unnest(?) AS topic", [rows["topic"].to_list()])
    assert database.sql(f"SELECT {model.concept.to_sql('duckdb')} FROM t").fetchall() == [(odd,), ("ops",), ("desk",)]
