"""No result may depend on what `np.empty` happens to hold. Numba's bounds checks miss a negative index."""

import os
import subprocess
import sys

import numpy as np
import pytest

from stagger_sym._search import climb, table

# The stream has drift, noise, gaps, a column of many values, and numeric columns that are nearly always missing.
POISONED = """
import sys

import numpy as np
import polars as pl

from stagger_sym import Stagger

rows, random, byte = 300, np.random.default_rng(0), int(sys.argv[1], 16)
row, color, price = np.arange(rows), random.choice(["red", "green", "blue"], rows), random.integers(6, size=rows)
labels = np.where(row < 130, (color == "red") & (price > 1), color == "blue")
labels ^= random.random(rows) < np.where(row // 30 == 8, 0.4, 0.02)
frame = pl.DataFrame(
    {
        "color": color,
        "price": np.where(random.random(rows) < 0.05, np.nan, price),
        "town": [f"town {number}" for number in np.where(row < 102, row // 3, row % 2)],
        "refund": np.where((row % 60 == 1) | (row % 60 == 7), price, np.nan),
        "fee": np.where(row == 13, 2.5, np.nan),
    }
)


def poisoned(allocate):
    def allocate_and_fill(*arguments, **options):
        array = allocate(*arguments, **options)
        callers.add(sys._getframe(1).f_code.co_name)
        if array.dtype == bool:
            array.fill(byte % 2)
        elif array.size and not array.dtype.hasobject:
            array[...] = np.frombuffer(bytes([byte]) * array.itemsize, array.dtype)[0]
        return array

    return allocate_and_fill


callers, np.empty, np.empty_like = set(), poisoned(np.empty), poisoned(np.empty_like)

# No rule decides these labels, so the odds are fitted and their residuals are scanned.
model, few, risks = Stagger(), frame[:130].drop("town"), random.random(130) < 0.2 + 0.04 * price[:130]
print(model.test_then_train(few, risks).tolist(), model.predict_proba_many(few[:70]).tolist(), model.changes)
assert {"_refit", "_best_tests"} <= callers, callers

model, last = Stagger(), frame.row(-1, named=True)
print(model.test_then_train(frame, labels).tolist(), model.predict_proba_many(frame[:70]).tolist())
model.learn_one(last, labels[-1])
print(model.explain_one(last), model.changes, model.characterizations, model.history.moves)
print(model.concept)
"""


def learn_with_poison(byte):
    command = [sys.executable, "-c", POISONED, byte]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_default_model_is_the_same_whatever_unset_memory_holds():
    # Bytes of FF are NaN, -1 and True. Bytes of 46 are a huge float, a huge integer and False.
    first, second = learn_with_poison("FF"), learn_with_poison("46")
    assert first == second
    assert first.endswith("color is blue\n")


@pytest.mark.parametrize("present", [[1, 3], [0, 3], [0, 1, 3]])
def test_a_number_that_the_sample_misses_is_still_cut(present):
    stored = np.full((100, 1), np.nan)
    stored[present, 0] = np.linspace(4.0, 9.0, len(present))
    literals, _ = climb.strongest_literals(stored.T, 0, np.arange(100) == 3, np.array([table.NUMERIC]))
    cuts = literals["value"][literals["relation"] == table.AT_MOST]
    assert len(cuts) == 1
    assert 4 <= cuts[0] < 9
