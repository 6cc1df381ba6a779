import pandas as pd
import polars as pl
import pytest

from stagger_sym import KeyedModels, PaperStagger, Stagger, StaggerError, learn_by_key, load
from stagger_sym._models import keyed
from tests.jobs.sales import FIRST_RULE, SECOND_RULE, shops

FRAME = shops().drop("day")


def findings(models):
    return {key: (model.rows, model.concept, model.changes, model.history.timeline) for key, model in models.items()}


@pytest.fixture(scope="module")
def learned():
    return learn_by_key(FRAME, "sold", "shop")


def test_each_key_gets_the_model_of_its_own_rows(learned):
    alone = {key: Stagger() for key in ("007", "b", "c", "d")}
    for key, model in alone.items():
        rows = FRAME.filter(shop=key)
        model.test_then_train(rows.drop("sold", "shop"), rows["sold"])
    assert findings(learned) == findings(alone)


def test_keys_that_share_a_rule_are_grouped(learned):
    shared = {str(concept): keys for concept, keys in learned.shared_rules()}
    assert shared == {FIRST_RULE: ["007", "b"], SECOND_RULE: ["c", "d"]}
    assert [key for key, model in learned.items() if model.changes] == ["d"]


def test_pandas_and_a_file_give_the_same(learned, tmp_path):
    FRAME.write_csv(tmp_path / "shops.csv")
    for data in FRAME.to_pandas(), tmp_path / "shops.csv":
        assert findings(learn_by_key(data, "sold", "shop")) == findings(learned)


def test_models_are_saved_and_resumed_together(learned, tmp_path):
    learn_by_key(FRAME[:777], "sold", "shop").save(tmp_path / "m.json")
    resumed = learn_by_key(FRAME[777:], "sold", "shop", models=KeyedModels.load(tmp_path / "m.json"))
    assert findings(resumed) == findings(learned)
    with pytest.raises(StaggerError, match=r"KeyedModels\.load"):
        load(tmp_path / "m.json")


def test_a_template_chooses_the_learner_and_the_positive_label():
    models = learn_by_key(FRAME[:300], "sold", "shop", models=KeyedModels(PaperStagger(positive="no")))
    assert {type(model) for model in models.values()} == {PaperStagger}
    assert models["b"].predict_proba_one({"size": "large", "color": "blue"})["no"] > 0.5


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[:9].with_columns(shop=pl.Series(["b"] * 8 + [None])), "row 8 has no key"),
        (FRAME[:9].with_columns(size=1.5), "size"),
        (FRAME[:9].with_columns(shop=pl.int_range(9)), "over 5 keys"),
        (pd.DataFrame({"sold": ["yes"], "shops": ["b"]}), "'shops'"),
    ],
)
def test_a_refused_frame_changes_no_model(frame, message, monkeypatch):
    monkeypatch.setattr(keyed, "MAX_KEYS", 5)
    models = learn_by_key(FRAME[:30], "sold", "shop")
    before = findings(models)
    with pytest.raises(StaggerError, match=message):
        learn_by_key(frame, "sold", "shop", models=models)
    assert findings(models) == before


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_may_hold_only_labels_and_keys(library):
    models = learn_by_key(library.DataFrame({"sold": [True, False, True], "shop": ["a", "b", "a"]}), "sold", "shop")
    assert {key: model.rows for key, model in models.items()} == {"a": 2, "b": 1}
