"""A file outlives the engine that wrote it, and can do without its rows."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stagger_sym
from stagger_sym import KeyedModels, PaperStagger, Stagger, learn_by_key, load
from stagger_sym._data.store import Store, Window
from stagger_sym._files import codec
from stagger_sym._models.model import record_of
from stagger_sym.datasets import classic
from tests import risks

PACKAGE = Path(stagger_sym.__file__).parent
SAVED_ROWS = 2300


@pytest.fixture(scope="module")
def stream():
    """The rule changes at rows 1,500 and 3,000. A price that tells nothing gives the model cut points."""
    stream = classic(rows_per_concept=1500, noise=0.05)
    price = np.random.default_rng(0).uniform(0, 100, len(stream))
    return stream.frame.with_columns(price=price)[:3400], np.asarray(stream.labels[:3400])


@pytest.fixture(scope="module")
def model(model_class, stream):
    model = model_class()
    model.test_then_train(*(part[:SAVED_ROWS] for part in stream))
    return model


@pytest.fixture(scope="module")
def unbroken_predictions(model_class, stream):
    return model_class().test_then_train(*stream)[SAVED_ROWS:]


def go_on(model, stream):
    return model.test_then_train(*(part[SAVED_ROWS:] for part in stream))


def log_loss(predictions, stream):
    return -np.log(np.where(stream[1][SAVED_ROWS:][: len(predictions)], predictions, 1 - predictions)).mean()


def test_another_engine_opens_the_file_whole(model, stream, unbroken_predictions, outcome, tmp_path, monkeypatch):
    model.save(tmp_path / "model.json")
    monkeypatch.setattr(codec, "ENGINE", "another")
    rebuilt = load(tmp_path / "model.json")
    assert outcome(rebuilt) == outcome(model)
    predictions = go_on(rebuilt, stream)
    assert (predictions.tolist() == unbroken_predictions.tolist()) == isinstance(model, PaperStagger)
    assert log_loss(predictions, stream) < 1.05 * log_loss(unbroken_predictions, stream)


def rebuilt_at(rows, table, tmp_path, monkeypatch):
    """As an upgrade leaves a model that had learned so many rows."""
    model = Stagger()
    model.test_then_train(*table.rows(0, rows))
    model.save(tmp_path / "model.json")
    monkeypatch.setattr(codec, "ENGINE", "another")
    return load(tmp_path / "model.json")


@pytest.mark.parametrize("name", ["rise", "return", "ramp", "episode"])
def test_a_model_rebuilt_amid_a_change_tells_it_once_and_predicts_as_well(name, tmp_path, monkeypatch):
    unbroken, predictions = risks.learned(name)
    table, rows = risks.table(name), unbroken.history.events[0].row + 1
    rebuilt = rebuilt_at(rows, table, tmp_path, monkeypatch)
    assert rebuilt.changes
    following = rebuilt.test_then_train(*table.rows(rows))
    assert [(one.kind, one.pace, one.where) for one in rebuilt.changes] == [
        (one.kind, one.pace, one.where) for one in unbroken.changes
    ]
    labels = table.labels[rows : rows + 500]
    assert risks.log_loss(following[:500], labels) < 1.02 * risks.log_loss(predictions[rows : rows + 500], labels)


def test_a_rebuilt_model_leaves_alone_the_changes_of_nearly_everything(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    values = random.integers(2, size=(14_000, 10))
    weights = random.normal(0, 0.9, (3, 10))[np.minimum(np.arange(len(values)) // 4000, 2)]
    chances = 1 / (1 + np.exp(-((values - 0.5) * weights).sum(axis=1)))
    table = risks.Table(pl.DataFrame(values).cast(pl.String), random.random(len(values)) < chances, chances)
    rebuilt = rebuilt_at(11_000, table, tmp_path, monkeypatch)
    told = rebuilt.history.events
    assert {round(change.onset, -3) for change in rebuilt.changes} == {4000, 8000}
    rebuilt.test_then_train(*table.rows(11_000))
    assert rebuilt.history.events == told


def test_a_rebuilt_model_knows_that_its_rows_share_shocks(tmp_path, monkeypatch):
    table = risks.table("daily shocks")
    rebuilt = rebuilt_at(5000, table, tmp_path, monkeypatch)
    rebuilt.test_then_train(*table.rows(5000, 5001))
    assert record_of(rebuilt).has_shocks


def test_an_empty_model_is_rebuilt_as_new(model_class, stream, tmp_path, monkeypatch):
    model_class().save(tmp_path / "model.json")
    monkeypatch.setattr(codec, "ENGINE", "another")
    rebuilt, rows = load(tmp_path / "model.json"), [part[:60] for part in stream]
    assert rebuilt.test_then_train(*rows).tolist() == model_class().test_then_train(*rows).tolist()


def test_thinned_rows_are_not_taken_for_recent_ones(model):
    record = record_of(model)
    places = np.r_[0:1000:7, len(record.kept) - 300 : len(record.kept)]
    window = Window(Store.holding(record.kept.at(places), record.rows))
    assert window.start == SAVED_ROWS - 300
    np.testing.assert_array_equal(window.values(0), record.kept.values[-300:])


GO_ON = """
import numpy, polars, stagger_sym
model, rest = stagger_sym.load("model.json"), polars.read_parquet("rest.parquet")
print(stagger_sym._data.store.WINDOW_ROWS, model.concept)
numpy.save("predictions.npy", model.test_then_train(rest.drop("label"), rest["label"]))
"""


@pytest.mark.parametrize("window_rows", [1024, 4096])
def test_a_file_learns_on_after_the_constants_change(model, stream, unbroken_predictions, window_rows, tmp_path):
    edited = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    assert codec.fingerprint(edited) == codec.ENGINE
    for file, old, new in [
        ("_data/arrays.py", r"^WINDOW_ROWS = \d+", f"WINDOW_ROWS = {window_rows}"),
        ("_weights/experts.py", r"^(START_VARIANCE|VARIANCE_PER_ROW) = ", r"\1 = 1.5 * "),
    ]:
        source, edits = re.subn(old, new, (edited / file).read_text(), flags=re.MULTILINE)
        assert edits
        (edited / file).write_text(source)
    model.save(tmp_path / "model.json")
    stream[0].with_columns(label=stream[1])[SAVED_ROWS:][:300].write_parquet(tmp_path / "rest.parquet")
    # Plain Python is quicker here than compiling, and it checks every index.
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", GO_ON], cwd=tmp_path, env=environment, text=True)
    predictions, expected = np.load(tmp_path / "predictions.npy"), unbroken_predictions[:300]
    if isinstance(model, Stagger):
        assert printed.strip() == f"{window_rows} {model.concept}"
        assert log_loss(predictions, stream) < 1.05 * log_loss(expected, stream)
    else:
        assert predictions.tolist() == expected.tolist()


def test_without_its_rows_a_model_still_answers(model, stream, tmp_path):
    model.save(tmp_path / "model.json", rows=False)
    bare, x = load(tmp_path / "model.json"), stream[0].row(0, named=True)
    assert not len(record_of(bare).kept)
    assert (bare.concept, bare.characterizations) == (model.concept, model.characterizations)
    assert model.changes[0].examples
    assert bare.changes == [replace(change, examples=()) for change in model.changes]
    assert bare.explain_one(x) == model.explain_one(x)
    assert bare.predict_proba_many(stream[0][:50]).tolist() == model.predict_proba_many(stream[0][:50]).tolist()
    assert bare.search_space().dot == model.search_space().dot
    bare.save_report(tmp_path / "report.html")


@pytest.mark.parametrize("engine", [codec.ENGINE, "another"], ids=["same engine", "another"])
def test_without_its_rows_a_model_learns_on(model, stream, unbroken_predictions, engine, tmp_path, monkeypatch):
    model.save(tmp_path / "model.json", rows=False)
    monkeypatch.setattr(codec, "ENGINE", engine)
    bare, predictions = load(tmp_path / "model.json"), []
    for start, stop in (2300, 2305), (2305, 2400), (2400, 2900):
        predictions += bare.test_then_train(*(part[start:stop] for part in stream)).tolist()
        assert bare.concept.found
        assert isinstance(model, PaperStagger) or bare.concept.expr == model.concept.expr
        bare.save(tmp_path / "model.json")
        bare = load(tmp_path / "model.json")
    predictions += bare.test_then_train(*(part[2900:] for part in stream)).tolist()
    assert np.mean((np.array(predictions) > 0.5)[:700] == stream[1][SAVED_ROWS:3000]) > 0.9
    if isinstance(model, Stagger):
        assert log_loss(np.array(predictions), stream) < 1.05 * log_loss(unbroken_predictions, stream)
        assert [round(change.onset, -2) for change in bare.changes] == [1500, 3000]


def test_models_by_key_are_saved_without_their_rows(model, stream, tmp_path):
    rows = stream[0].with_columns(label=stream[1], shop=pl.lit("a"))[:20]
    learn_by_key(rows, "label", "shop", models=KeyedModels(model)).save(tmp_path / "models.json", rows=False)
    saved = json.loads((tmp_path / "models.json").read_bytes())
    for each in saved["template"], *saved["models"]:
        assert each["record"]["kept"]["values"]["shape"][0] == 0
        assert [change["examples"] for change in each["record"]["journal"]["changes"]][:1] == [[]]
    assert KeyedModels.load(tmp_path / "models.json")["a"].rows == SAVED_ROWS + 20
