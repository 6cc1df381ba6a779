"""What release ac87049 saved opens whole and goes on learning, whatever has become of the default learner."""

import gzip
import json
import pickle

import numpy as np
import pytest

from stagger_sym import Change, Characterization, Concept, Explanation, KeyedModels, PaperStagger, learn_by_key, load
from stagger_sym._cli import run
from tests.released import make_fixtures as made
from tests.released.make_fixtures import FIXTURES, MODELS, describe, go_on, stream, with_shops, write_orders

EXPECTED = json.loads(gzip.decompress((FIXTURES / "expected.json.gz").read_bytes()))
MODEL_FILES = [*(f"{name}.json" for name in MODELS), "timed.json", "long.pickle", "paper.pickle"]
KEYED_FILES = ["keyed.json", "keyed.pickle"]


def opened(file, load=load):
    return pickle.loads((FIXTURES / file).read_bytes()) if file.endswith(".pickle") else load(FIXTURES / file)


def as_json(description):
    return json.loads(json.dumps(description))


def assert_whole(model, name):
    for part, found in as_json(describe(model)).items():
        assert found == EXPECTED[name]["model"][part], part


def assert_goes_on(model, name, table):
    expected, rows = EXPECTED[name], model.rows
    found = go_on(model, table)
    assert model.rows == rows + len(table)
    assert found["log_loss"] <= 1.05 * expected["log_loss"]
    assert np.abs(np.subtract(found["unlearned"], expected["unlearned"])).mean() < 0.05
    if isinstance(model, PaperStagger):  # the same but for the last digits, which differ between maths libraries
        for part in "unlearned", "predictions":
            np.testing.assert_allclose(found[part], expected[part], rtol=1e-12)


def test_the_long_model_has_every_kind_of_change():
    assert {change.kind for change in opened("long.json").changes} == {"drift", "recurrence", "noise"}


@pytest.mark.parametrize("file", MODEL_FILES)
def test_a_model_opens_whole_and_stays_so_when_saved_again(file, tmp_path):
    model, name = opened(file), file.split(".")[0]
    assert_whole(model, name)
    model.save(tmp_path / "again.json")
    assert_whole(load(tmp_path / "again.json"), name)


@pytest.mark.parametrize("file", MODEL_FILES)
def test_a_model_goes_on_learning(file):
    name = file.split(".")[0]
    following = stream("parcels")[0][4000:6000] if name == "timed" else stream(MODELS[name][0])[1]
    assert_goes_on(opened(file), name, following)


def test_a_model_keeps_its_nominal_columns():
    model = opened("risk.json")
    model.learn_one({"branch": "online"}, "default")
    assert model.rows == 6001


def test_a_model_keeps_its_limit_on_conditions():
    model, (learned, _) = opened("short.json"), stream("shapes")
    three = (learned["size"] == "large") | (learned["color"] == "blue") | (learned["shape"] == "oval")
    model.test_then_train(learned.drop("label"), three)
    assert len(model.concept.expr.free_symbols) <= 2


@pytest.mark.parametrize("file", KEYED_FILES)
def test_models_by_key_open_whole_and_go_on(file):
    models, following = opened(file, KeyedModels.load), with_shops(stream("parcels")[1])
    assert list(models) == ["shop 0", "shop 1"]
    for key, model in models.items():
        assert_whole(model, key)
        assert_goes_on(model, key, following.filter(shop=key).drop("shop"))


@pytest.mark.parametrize("file", KEYED_FILES)
def test_models_by_key_take_a_new_key(file, tmp_path):
    rows = stream("parcels")[1][:100].with_columns(shop=np.array(["shop 1", "shop 2"] * 50))
    learn_by_key(rows, "label", "shop", models=opened(file, KeyedModels.load)).save(tmp_path / "again.json")
    assert [model.rows for model in KeyedModels.load(tmp_path / "again.json").values()] == [1000, 1050, 50]


def test_pickled_results_open_whole():
    results, expected = opened("results.pickle"), EXPECTED["long"]["model"]
    assert isinstance(results["concept"], Concept)
    assert isinstance(results["changes"][0], Change)
    assert isinstance(results["characterizations"][0], Characterization)
    assert isinstance(results["explanation"], Explanation)
    found = {
        "rule": made.describe_concept(results["concept"]),
        "changes": list(map(made.describe_change, results["changes"])),
        "characterizations": list(map(made.describe_characterization, results["characterizations"])),
        "history": made.describe_history(results["history"]),
        "lineage": made.describe_lineage(results["lineage"]),
    }
    assert as_json(found) == {part: expected[part] for part in found}
    assert made.describe_explanation(results["explanation"]) == EXPECTED["explanation"]
    assert results["concept"].matches({"carrier": "rail", "fragile": True})
    assert all(change.kind in str(change) and repr(change) for change in results["changes"])


@pytest.mark.parametrize("learner", ["default", "paper"])
def test_a_river_classifier_opens_whole_and_goes_on(learner):
    pytest.importorskip("river")
    name = f"river-{learner}"
    classifier = opened(f"{name}.pickle")
    assert_whole(classifier.model, name)
    assert_goes_on(classifier.model, name, stream("shapes")[1])
    classifier.learn_one({"size": "large"}, True)
    assert classifier.predict_one({"size": "large", "color": "red", "shape": "oval"})
    assert type(classifier.clone().model) is type(classifier.model)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("learner", ["default", "paper"])
def test_a_scikit_learn_classifier_opens_whole_and_goes_on(learner):
    pytest.importorskip("sklearn")
    name, (_, following) = f"sklearn-{learner}", stream("shapes")
    classifier = opened(f"{name}.pickle")
    assert_whole(classifier.model_, name)
    assert_goes_on(classifier.model_, name, following)
    rows, labels = following[-200:].drop("label"), following[-200:]["label"]
    assert classifier.partial_fit(rows, labels).score(rows, labels) > 0.9


def test_the_command_line_remembers_the_columns_and_the_times(tmp_path, capsys):
    write_orders(tmp_path / "orders.csv", 4010)
    resume = ["learn", str(tmp_path / "orders.csv"), "--resume", str(FIXTURES / "timed.json")]
    assert run([*resume, "--skip", "4000", "--json"]) == 0
    printed, expected = json.loads(capsys.readouterr().out), EXPECTED["timed"]["printed"]
    assert printed["rows"] == 10
    for found, change in zip(printed["changes"], expected["changes"], strict=True):
        assert found["onset_time"] == change["onset_time"]
        assert found["detected_time"] == change["detected_time"]


def test_the_command_line_remembers_how_far_it_read(tmp_path, capsys):
    write_orders(tmp_path / "orders.csv", 4010)
    assert run(["learn", str(tmp_path / "orders.csv"), "--resume", str(FIXTURES / "timed.json")]) == 0
    assert "--skip 4000" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("name", [*MODELS, "timed"])
def test_a_model_is_shown_and_reported(name, tmp_path, capsys):
    assert run(["inspect", str(FIXTURES / f"{name}.json"), "--report", str(tmp_path / "page.html")]) == 0
    assert all(change["kind"] in capsys.readouterr().out for change in EXPECTED[name]["model"]["changes"][-1:])
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")
