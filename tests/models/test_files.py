"""A model is never lost, and a file that cannot be opened says why."""

import copy
import errno
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stagger_sym import KeyedModels, StaggerError, load
from stagger_sym._files.codec import VERSION
from stagger_sym._models.loading import from_bytes
from stagger_sym.datasets import paper_concepts

FIXTURES = Path(__file__).with_name("fixtures")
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


def test_models_saved_by_each_format_version_still_open(model_class):
    for version in range(1, VERSION + 1):
        path = FIXTURES / f"{model_class._name_in_files}-v{version}.json"
        assert path.exists(), "make it with: python tests/models/make_fixture.py"
        model, expected = load(path), json.loads(path.with_suffix(".expected.json").read_text())
        assert (type(model), model.rows, str(model.concept)) == (model_class, expected["rows"], expected["rule"])
        assert [change.onset for change in model.changes] == expected["onsets"]
        for x, probability in expected["predictions"]:
            assert model.predict_proba_one(x)["keep"] == pytest.approx(probability)
        for x, _ in expected["predictions"] * 20:
            model.learn_one(x, "keep" if model.concept.matches(x) else "drop")
        assert model.rows > expected["rows"]


def layout(part, path=""):
    """The path of each field, and the type of each array."""
    if isinstance(part, list):
        return {found for item in part for found in layout(item, path)}
    if not isinstance(part, dict):
        return set()
    if "zlib" in part:
        return {f"{path}: {part['dtype']}"}
    return {found for name, item in part.items() for found in (f"{path}/{name}", *layout(item, f"{path}/{name}"))}


def test_what_is_saved_changes_only_with_the_version(model_class):
    path = FIXTURES / f"{model_class._name_in_files}-v{VERSION}.json"
    released = layout(json.loads(path.read_bytes()))
    assert layout(json.loads(load(path).__getstate__())) == released
    assert layout(json.loads(model_class().__getstate__())) <= released
