import json
import os
import subprocess
import sys

import pytest

from stagger_sym import Stagger
from stagger_sym.datasets import classic

LEARN = """
from stagger_sym import Stagger, datasets
stream = datasets.classic(60, noise=0.05)
print(Stagger().test_then_train(stream.frame, stream.labels).tolist())
"""
ONE_KERNEL = """
import numpy as np
from stagger_sym._changes.accounts import weigh_steady
print(weigh_steady(np.ones(3, bool), np.ones(3, bool)) < 0)
"""


def run(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)


def test_the_kernels_give_the_same_results_uncompiled():
    stream = classic(60, noise=0.05)
    compiled = Stagger().test_then_train(stream.frame, stream.labels)
    assert json.loads(run(LEARN, NUMBA_DISABLE_JIT="1").stdout) == pytest.approx(compiled)


def test_compiling_is_announced_once_and_then_cached(tmp_path):
    first, second = (run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert (first.stderr.count("compiling"), second.stderr, second.stdout) == (1, "", "True\n")


def test_kernels_run_with_nowhere_to_cache_them():
    # Only the locator for notebooks is allowed, which is what Numba is left with when no folder can be written.
    for _ in range(2):
        done = run(ONE_KERNEL, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")
        assert (done.stdout, done.stderr.count("compiling")) == ("True\n", 1)
