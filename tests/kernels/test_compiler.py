import json
import os
import subprocess
import sys

import pytest

from stagger_sym import Stagger, load
from stagger_sym.datasets import classic

LEARN = """
from stagger_sym import Stagger, datasets
stream = datasets.classic(60, noise=0.05)
print(Stagger().test_then_train(stream.frame, stream.labels).tolist())
"""
GO_ON = """
from stagger_sym import datasets, load
stream, model = datasets.classic(60, noise=0.05), load({path!r})
print(model.test_then_train(stream.frame[50:], stream.labels[50:]).tolist())
model.save({path!r})
"""
ONE_KERNEL = """
import numpy as np
from stagger_sym._changes.accounts import weigh_steady
print(weigh_steady(np.ones(3, bool), np.ones(3, bool)) < 0)
"""

# A kernel that takes a class from one module, and calls a step that takes a constant from a third.
TINY_PACKAGE = {
    "__init__": "",
    "constants": "RATE = 2",
    "pairs": "from collections import namedtuple\nPair = namedtuple('Pair', 'a b')\nPAIR = Pair(1, 9)",
    "steps": "from stagger_sym._compiler import step\nfrom . import constants\n"
    "@step\ndef scale(x): return x * constants.RATE",
    "kernels": "from stagger_sym._compiler import kernel\nfrom tiny.pairs import PAIR\nfrom tiny.steps import scale\n"
    "@kernel\ndef total(pair): return scale(pair.a + pair.b)",
    "unrelated": "",
}
CALL_TINY = """
import sys
sys.path.append({folder!r})
import tiny.unrelated
from tiny.kernels import PAIR, total
print(total(PAIR))
"""


def run(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)


def test_the_kernels_give_the_same_results_uncompiled():
    stream = classic(60, noise=0.05)
    compiled = Stagger().test_then_train(stream.frame, stream.labels)
    assert json.loads(run(LEARN, NUMBA_DISABLE_JIT="1").stdout) == pytest.approx(compiled)


def test_a_loaded_model_goes_on_uncompiled_and_can_be_saved(tmp_path):
    stream, model, path = classic(60, noise=0.05), Stagger(), str(tmp_path / "model.json")
    model.test_then_train(stream.frame[:50], stream.labels[:50])
    model.save(path)
    compiled = model.test_then_train(stream.frame[50:], stream.labels[50:])
    assert json.loads(run(GO_ON.format(path=path), NUMBA_DISABLE_JIT="1").stdout) == pytest.approx(compiled)
    assert [change.onset for change in load(path).changes] == [change.onset for change in model.changes]


def test_a_damaged_cache_is_a_miss_and_is_written_again(tmp_path):
    def notices():
        done = run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path))
        assert done.stdout == "True\n"
        return done.stderr.count("compiling")

    assert notices() == 1
    for pattern, kept_share in ("*.nbi", 0), ("*.nbc", 0.5):
        (file,) = tmp_path.rglob(pattern)
        os.truncate(file, int(file.stat().st_size * kept_share))
        assert notices() == 1
    assert notices() == 0


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_kernels_run_when_their_cache_cannot_be_written(tmp_path):
    full_disk = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    done = run(full_disk + ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    assert done.stdout == "True\n"
    assert not list(tmp_path.rglob("*.nbc"))


def test_kernels_run_with_nowhere_to_cache_them():
    # Numba is left with no locator when no folder can be written.
    nowhere = "from numba.core.caching import CacheImpl\nCacheImpl._locator_classes = []"
    for _ in range(2):
        done = run(nowhere + ONE_KERNEL)
        assert (done.stdout, done.stderr.count("compiling")) == ("True\n", 1)


def test_a_kernel_is_compiled_again_when_any_of_its_sources_changes_and_only_then(tmp_path):
    def call_after_writing(**modules):
        for name, source in modules.items():
            (tmp_path / "tiny" / f"{name}.py").write_text(source)
        # Python's own cache can miss an edit within the same second.
        cached = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
        done = run(CALL_TINY.format(folder=str(tmp_path)), PYTHONDONTWRITEBYTECODE="1", NUMBA_CACHE_DIR=str(tmp_path))
        is_same = cached == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
        return f"{done.stdout.strip()} {'cached' if is_same else 'compiled'}"

    (tmp_path / "tiny").mkdir()
    assert call_after_writing(**TINY_PACKAGE) == "20 compiled"
    assert call_after_writing(unrelated="RATE = 5") == "20 cached"
    assert call_after_writing(constants="RATE = 3") == "30 compiled"
    assert call_after_writing(pairs=TINY_PACKAGE["pairs"].replace("Pair", "Couple")) == "30 compiled"
