"""A model is never lost, and a file that cannot be opened says why."""

import copy
import errno
import gzip
import io
import json
import os
import pickle
import signal
import stat
import subprocess
import sys
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stagger_sym import KeyedModels, PaperStagger, StaggerError, learn_by_key, load
from stagger_sym._files import codec
from stagger_sym._files.codec import VERSION
from stagger_sym._models.loading import from_bytes
from stagger_sym._models.model import record_of
from stagger_sym.datasets import paper_concepts
from tests.models.make_fixture import FIXTURES, describe_whole
from tests.risks import log_loss

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and resource limits")

# The limit on file size stops the write halfway, and the signal that it raises is answered with kill -9.
DIE_WHILE_SAVING = """
import os, resource, signal, stagger_sym
model = stagger_sym.load("model.json")
model.learn_one({"color": "red"}, True)
signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
model.save("model.json")
"""


@pytest.fixture(scope="module")
def whole(model_class):
    stream, model = paper_concepts(30), model_class()
    model.test_then_train(stream.frame, stream.labels)
    return model.__getstate__()


@pytest.fixture
def path(whole, tmp_path):
    (tmp_path / "model.json").write_bytes(whole)
    return tmp_path / "model.json"


@posix_only
def test_kill_9_during_a_save_leaves_the_earlier_model(path, whole):
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_SAVING], cwd=path.parent).returncode == -signal.SIGKILL
    assert sorted(file.stat().st_size for file in path.parent.iterdir()) == [1000, len(whole)]
    assert load(path).rows == 90


def test_a_full_disk_leaves_the_earlier_model_and_no_litter(path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    model = load(path)
    model.learn_one({"color": "red"}, True)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        with pytest.raises(OSError, match=r"No space left.*model\.json"):
            model.save(path)
    assert (load(path).rows, list(path.parent.iterdir())) == (90, [path])
    model.save(path)
    assert load(path).rows == 91


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data + b"x",
        lambda data: data.replace(b'"rows":90', b'"rows":91'),
        lambda data: data.replace(b'"learner":"', b'"learner":"other'),
        lambda data: data.replace(b"stagger-sym model", b"another model"),
        lambda data: b"color,label\nred,yes\n",
        lambda data: b'{"a": 1}',
        lambda data: b'{"a":' * 100_000,
        lambda data: b"\x80\x04pickled",
    ],
)
def test_a_damaged_file_is_named_in_one_line(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StaggerError, match="is damaged, or is not a stagger-sym model") as caught:
        load(path)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(whole, place, flip):
    data = bytearray(whole)
    data[int(place**3 * len(data))] ^= flip  # cubed, to hit the short header often
    with suppress(StaggerError):
        assert from_bytes(bytes(data), "model.json").__getstate__() == whole


def test_a_newer_file_asks_for_an_upgrade_whatever_it_holds(path):
    path.write_text(json.dumps({"format": "stagger-sym model", "version": VERSION + 1, "state": "anything"}))
    with pytest.raises(StaggerError, match=r"model\.json was saved by a newer stagger-sym.*upgrade"):
        load(path)


def test_a_file_of_models_by_key_says_how_to_open_it(path):
    KeyedModels(load(path)).save(path)
    with pytest.raises(StaggerError, match=r"model\.json holds a model for each key.*KeyedModels\.load"):
        load(path)


def test_a_pretty_printed_copy_saved_on_windows_still_opens(unbroken, outcome, tmp_path):
    model = copy.deepcopy(unbroken.model)
    model.learn_one({"color": "écru/é", "price": 1e-7}, True)
    text = json.dumps(json.loads(model.__getstate__()), indent=2)
    (tmp_path / "model.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert outcome(load(tmp_path / "model.json")) == outcome(model)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*-v?.json")), ids=lambda path: path.stem)
def test_models_saved_by_each_format_version_still_open(path):
    model, expected = load(path), json.loads(path.with_suffix(".expected.json").read_text())
    assert path.name.startswith(record_of(model).learner)
    assert (model.rows, str(model.concept)) == (expected["rows"], expected["rule"])
    assert [change.onset for change in model.changes] == expected["onsets"]
    # The default learner is rebuilt from the record.
    tolerance = 1e-9 if isinstance(model, PaperStagger) else 0.05
    for x, probability in expected["predictions"]:
        assert model.predict_proba_one(x)["keep"] == pytest.approx(probability, abs=tolerance)
    for x, _ in expected["predictions"] * 20:
        model.learn_one(x, "keep" if model.concept.matches(x) else "drop")
    assert model.rows > expected["rows"]


@pytest.mark.parametrize("name", ["default-v2", "paper-v2", "default-v3", "paper-v3"])
def test_a_file_opens_whole_under_another_engine_and_learns_on(name, monkeypatch):
    monkeypatch.setattr(codec, "ENGINE", "another")
    model = load(FIXTURES / f"{name}.json")
    expected = json.loads(gzip.decompress((FIXTURES / f"{name}.whole.json.gz").read_bytes()))
    frame, labels, told = pl.DataFrame(expected["following"]), np.array(expected["labels"]), model.changes
    assert describe_whole(model) == expected["model"]
    assert model.predict_proba_many(frame[:50]) == pytest.approx(expected["settled"], abs=0.01)
    assert log_loss(model.test_then_train(frame, labels), labels == "keep") < 1.05 * expected["log_loss"]
    assert [change.onset for change in model.changes[: len(told)]] == [change.onset for change in told]


def test_the_default_version_2_file_has_a_change_in_a_slice_and_thinned_rows():
    model = load(FIXTURES / "default-v2.json")
    assert [str(change).split(" where ")[1] for change in model.changes] == ["region is north"]
    assert record_of(model).kept.weights.max() > 1


@posix_only
def test_the_folder_is_synced_after_the_rename(path, monkeypatch):
    model, synced = load(path), []
    path.unlink()
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((stat.S_ISDIR(os.fstat(file).st_mode), path.exists())))
    model.save(path)
    assert synced == [(False, False), (True, True)]


def names_in(pickled):
    names = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Reader(io.BytesIO(pickled)).load()
    return {name for name in names if name.startswith("stagger_sym")}


def test_a_pickle_names_only_public_classes(unbroken, messy, outcome):
    model, (frame, labels) = unbroken.model, messy
    assert names_in(pickle.dumps(model)) == {f"stagger_sym.{type(model).__name__}"}
    rows = frame.with_columns(label=labels, shop=pl.lit("a"))[:40]
    models = learn_by_key(rows, "label", "shop", models=KeyedModels(type(model)()))
    assert names_in(pickle.dumps(models)) == {"stagger_sym.KeyedModels"}
    assert outcome(pickle.loads(pickle.dumps(models))["a"]) == outcome(models["a"])


@pytest.mark.parametrize("library", ["river", "sklearn"])
def test_a_pickled_classifier_names_only_public_classes(model_class, library):
    module = pytest.importorskip(f"stagger_sym.integrations.{library}", exc_type=ImportError)
    classifier, stream = module.StaggerClassifier(learner=model_class), paper_concepts(30)
    if library == "sklearn":
        classifier.fit(stream.frame, stream.labels)
    public = {f"{module.__name__}.StaggerClassifier", f"stagger_sym.{model_class.__name__}"}
    assert names_in(pickle.dumps(classifier)) == public
