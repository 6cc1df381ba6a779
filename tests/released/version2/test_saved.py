"""What release d92671c saved opens whole and goes on learning, whatever has become of the default learner."""

import gzip
import json
import pickle
import shutil

import numpy as np
import polars as pl
import pytest

from stagger_sym import KeyedModels, PaperStagger, learn_by_key, load
from stagger_sym._cli import run
from tests.released.make_fixtures import describe_history, describe_lineage, go_on, with_shops
from tests.released.version2 import make_fixtures as made
from tests.released.version2.make_fixtures import BERLIN, FIXTURES, describe, stream, times, with_ids

pytestmark = pytest.mark.filterwarnings("ignore::stagger_sym.StaggerWarning")

EXPECTED = json.loads(gzip.decompress((FIXTURES / "expected.json.gz").read_bytes()))
MODEL_FILES = ["long.json", "long.pickle", "no-rows.json", "sharp.json", "paper.json", "paper.pickle"]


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
    # A rebuilt engine has lost which of its parts did best on the very latest rows, but ranks rows as before.
    assert np.corrcoef(found["unlearned"], expected["unlearned"])[0, 1] > 0.9
    if isinstance(model, PaperStagger):
        np.testing.assert_allclose(found["predictions"], expected["predictions"], rtol=1e-12)


def following(name):
    if name == "sharp":
        return with_ids(stream("parcels")[0])[4620:6620]
    return stream("shapes" if name == "paper" else "claims")[1]


@pytest.mark.parametrize("file", MODEL_FILES)
def test_a_model_opens_whole_and_stays_so_when_saved_again(file, tmp_path):
    model, name = opened(file), file.split(".")[0]
    assert_whole(model, name)
    model.save(tmp_path / "again.json")
    assert_whole(load(tmp_path / "again.json"), name)


@pytest.mark.parametrize("file", MODEL_FILES)
def test_a_model_goes_on_learning(file):
    name = file.split(".")[0]
    assert_goes_on(opened(file), name, following(name))


def test_a_long_model_keeps_its_thinned_rows_and_their_dates():
    model = opened("long.json")
    assert list(model.weigh("region is north").counts) == EXPECTED["weighed"]
    found, expected = as_json(made.describe_comparison(model.compare(*made.PERIODS))), EXPECTED["comparison"]
    assert not found["exact"]
    for part in "periods", "rows", "rates":
        assert found[part] == expected[part]


def test_a_long_model_goes_on_in_its_zone_and_keeps_the_changes_that_were_under_way():
    model, rows = opened("long.json"), following("long")
    told = [change.id for change in model.changes]
    model.test_then_train(rows.drop("label"), rows["label"], time=times(16_000, 18_000, BERLIN))
    assert [change.id for change in model.changes[: len(told)]] == told
    assert model.changes[0].onset_time.tzinfo == BERLIN
    assert model.compare("2025-06-11", "2025-06-20").rows == (made.CLAIMS_A_DAY, made.CLAIMS_A_DAY)


def test_a_model_keeps_the_rule_that_it_began_with(capsys):
    assert run(["inspect", str(FIXTURES / "sharp.json")]) == 0
    assert "“carrier is road”" in capsys.readouterr().out


@pytest.mark.parametrize("file", ["keyed.json", "keyed.pickle"])
def test_models_by_key_open_whole_and_go_on(file):
    models, rows = opened(file, KeyedModels.load), with_shops(stream("parcels")[1])
    assert list(models) == ["shop 0", "shop 1"]
    for key, model in models.items():
        assert_whole(model, key)
        assert_goes_on(model, key, rows.filter(shop=key).drop("shop"))
    dated = rows[:10].with_columns(shop=np.array(["shop 1", "shop 2"] * 5), at=pl.Series(times(2000, 2010)))
    learn_by_key(dated, "label", "shop", time="at", models=models)
    assert [model.rows for model in models.values()] == [2000, 2005, 5]


def test_pickled_results_open_whole():
    results, expected = opened("results.pickle"), EXPECTED["long"]["model"]
    found = {
        "changes": list(map(made.describe_change, results["changes"])),
        "events": made.describe_events(results["history"]),
        "segments": list(map(made.describe_segment, results["segments"])),
        "history": describe_history(results["history"]),
        "lineage": describe_lineage(results["lineage"]),
    }
    assert as_json(found) == {part: expected[part] for part in found}
    assert as_json(made.describe_comparison(results["comparison"])) == EXPECTED["comparison"]
    assert all(map(str, [results["comparison"], *results["changes"], *results["segments"]]))
    assert results["concept"].matches({"region": "north"})
    assert "'north'" in results["concept"].to_sql()
    assert "'north'" in results["concept"].to_python()


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize(("library", "attribute"), [("river", "model"), ("sklearn", "model_")])
def test_a_classifier_opens_whole_and_goes_on(library, attribute):
    pytest.importorskip(library)
    classifier, rows = opened(f"{library}.pickle"), stream("shapes")[1]
    assert_whole(getattr(classifier, attribute), library)
    assert_goes_on(getattr(classifier, attribute), library, rows)
    predict = classifier.predict_many if library == "river" else classifier.predict
    assert (np.array(predict(rows[-200:].drop("label"))) == rows[-200:]["label"].to_numpy()).mean() > 0.9


@pytest.mark.parametrize("name", ["long", "no-rows", "sharp", "paper", "nightly/model"])
def test_a_model_is_shown_and_reported(name, tmp_path, capsys):
    assert run(["inspect", str(FIXTURES / f"{name}.json"), "--report", str(tmp_path / "page.html")]) == 0
    assert "2025" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_nightly_job_that_was_stopped_goes_on_from_its_place(tmp_path, monkeypatch, capsys):
    shutil.copytree(FIXTURES / "nightly", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    made.write_exports(tmp_path, made.NIGHTS[1])
    assert_whole(load("model.json"), "nightly")
    logged, job = (tmp_path / "events.jsonl").read_text(), [*made.NIGHTLY_JOB.split(), "--resume", "model.json"]

    assert run(job) == EXPECTED["nightly"]["status"] == 3
    output = capsys.readouterr()
    printed, expected = json.loads(output.out), EXPECTED["nightly"]["printed"]
    assert "Found 3 new lasting changes" in output.err
    assert (printed["rows"], printed["rule"]) == (expected["rows"], expected["rule"])
    for found, change in zip(printed["changes"], expected["changes"], strict=True):
        assert (found["id"], found["kind"]) == (change["id"], change["kind"])
        assert abs(found["onset"] - change["onset"]) < 20
        assert found["onset_time"][:10] == change["onset_time"][:10]
    assert load("model.json").rows == made.NIGHTS[1]
    assert sorted(pl.read_csv("predictions.csv")["row"]) == list(range(made.NIGHTS[1]))
    events = (tmp_path / "events.jsonl").read_text()
    assert events.startswith(logged)
    numbers = [json.loads(line)["number"] for line in events.splitlines()]
    assert numbers == list(range(len(numbers)))

    assert run(job) == 0
    assert (tmp_path / "events.jsonl").read_text() == events
