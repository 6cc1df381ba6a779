"""Results depend on the rows alone: not on batches, column order, stops or questions along the way."""

import copy
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stagger_sym import Stagger, StaggerWarning, load
from stagger_sym._data import attributes
from stagger_sym._data.arrays import WINDOW_ROWS
from stagger_sym._search.bins import MAX_BINS
from stagger_sym.datasets import recurring

RESUME = """
import sys, warnings, numpy, polars, stagger_sym
warnings.simplefilter("ignore")
model, rest = stagger_sym.load("model.json"), polars.read_parquet("rest.parquet")
numpy.save("probabilities.npy", model.test_then_train(rest.drop("label"), rest["label"]))
model.save("model.json")
"""


def row_by_row(model, rows, labels):
    probabilities = []
    for x, y in zip(rows, labels, strict=True):
        probabilities.append(model.predict_proba_one(x)[True])
        if y is not None:
            model.learn_one(x, y)
    return probabilities


def batches(rows, sizes):
    edges = [
        *itertools.takewhile(lambda edge: edge < rows, itertools.accumulate(itertools.cycle(sizes), initial=0)),
        rows,
    ]
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def test_the_stream_exercises_the_search_and_backtracking(unbroken):
    assert {move.kind for move in unbroken.model.history.moves} == {"propose", "establish", "prune", "retract"}
    assert unbroken.model.changes
    assert unbroken.model.rows > WINDOW_ROWS


def test_row_by_row_with_absent_keys_in_another_order(model_class, messy, unbroken, outcome):
    frame, labels = messy
    rows = [{name: row[name] for name in reversed(row) if row[name] is not None} for row in frame.to_dicts()]
    model = model_class()
    assert row_by_row(model, rows, labels) == unbroken.probabilities.tolist()
    assert outcome(model) == outcome(unbroken.model)


def test_pandas_batches_of_any_size_with_questions_between_them(model_class, messy, unbroken, outcome):
    frame, labels = messy[0].to_pandas().iloc[:, ::-1], messy[1].to_pandas()
    model, probabilities = model_class(), []
    for batch in batches(len(frame), [1, 2, 7, 64, 301, 0, 33]):
        probabilities += model.test_then_train(frame[batch], labels[batch]).tolist()
        model.predict_proba_many(frame[-3:])
        model.explain_one({"color": "never seen", "other": 1})
        outcome(model)
    assert probabilities == unbroken.probabilities.tolist()
    assert outcome(model) == outcome(unbroken.model)


def test_saving_and_loading_between_all_batches(model_class, messy, unbroken, outcome, tmp_path):
    (frame, labels), model, probabilities = messy, model_class(), []
    for batch in batches(len(frame), [0, 1, 3, 126, 5, 250, 17]):
        probabilities += model.test_then_train(frame[batch], labels[batch]).tolist()
        model.save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
    assert probabilities == unbroken.probabilities.tolist()
    assert outcome(model) == outcome(unbroken.model)


@settings(max_examples=4)
@given(st.integers(0, 1000), st.lists(st.integers(0, 60), min_size=5, max_size=5))
def test_stopping_while_a_change_is_being_weighed(model_class, outcome, seed, waits):
    """The concepts come back, so there are earlier ones to remember too."""
    stream, whole, model, probabilities = recurring(120, noise=0.05, seed=seed), model_class(), model_class(), []
    for stop in [*(phase.start + wait for phase, wait in zip(stream.phases[1:], waits, strict=True)), None]:
        rows = slice(model.rows, stop)
        probabilities += model.test_then_train(stream.frame[rows], stream.labels[rows]).tolist()
        model = pickle.loads(pickle.dumps(model))
    assert probabilities == whole.test_then_train(stream.frame, stream.labels).tolist()
    assert outcome(model) == outcome(whole)


def test_resuming_in_a_new_process_under_another_hash_seed(model_class, messy, unbroken, outcome, tmp_path):
    (frame, labels), model, stop = messy, model_class(), 45
    model.test_then_train(frame[:stop], labels[:stop])
    model.save(tmp_path / "model.json")
    frame.with_columns(label=labels)[stop:].write_parquet(tmp_path / "rest.parquet")
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    subprocess.run(
        [sys.executable, "-c", RESUME], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True
    )
    assert np.load(tmp_path / "probabilities.npy").tolist() == unbroken.probabilities[stop:].tolist()
    assert outcome(load(tmp_path / "model.json")) == outcome(unbroken.model)


def test_values_that_give_up_their_codes(model_class, outcome, monkeypatch):
    """The default learner's most frequent values keep theirs, so there must be more codes than bins."""
    codes = MAX_BINS + 20 if model_class is Stagger else 130
    monkeypatch.setattr(attributes, "MAX_VALUES", codes)
    early = 2 * codes + 40
    rows, random = WINDOW_ROWS + early + 200, np.random.default_rng(0)
    shops = np.where(np.arange(rows) < early, np.arange(rows) // 2, random.integers(400, 404, rows))
    frame, labels = pl.DataFrame({"shop": [f"shop {shop}" for shop in shops]}), shops == 400
    whole, pieces, probabilities = model_class(), model_class(), []
    with pytest.warns(StaggerWarning, match="make room"):
        expected = whole.test_then_train(frame, labels).tolist()
    for batch in batches(rows, [419]):
        probabilities += pieces.test_then_train(frame[batch], labels[batch]).tolist()
        pieces = copy.deepcopy(pieces)
    assert probabilities == expected
    assert outcome(pieces) == outcome(whole)
    assert [whole.predict_one({"shop": f"shop {shop}"}) for shop in (400, 401)] == [True, False]


any_row = st.fixed_dictionaries(
    {},
    optional={
        "text": st.sampled_from(["", "…", "1", "é\n\"'", None]),
        "number": st.floats() | st.integers(-2, 2).map(float),
        'a "flag"': st.booleans(),
    },
)


@settings(max_examples=25)
@given(st.lists(st.tuples(any_row, st.sampled_from([True, False, None])), min_size=20, max_size=70), st.data())
def test_any_rows_stopped_anywhere(model_class, outcome, stream, data):
    rows, labels = zip(*stream, strict=True)
    stop = data.draw(st.integers(0, len(rows)))
    frame = pl.DataFrame(rows, schema={"text": pl.String, "number": pl.Float64, 'a "flag"': pl.Boolean})
    whole, stopped = model_class(), model_class()
    probabilities = stopped.test_then_train(frame[:stop], labels[:stop]).tolist()
    resumed = pickle.loads(pickle.dumps(stopped))
    probabilities += resumed.test_then_train(frame[stop:], labels[stop:]).tolist()
    assert probabilities == row_by_row(whole, rows, labels)
    assert all(0 <= probability <= 1 for probability in probabilities)
    assert outcome(resumed) == outcome(whole)
