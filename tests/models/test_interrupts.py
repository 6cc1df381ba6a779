"""Signals and other threads never find a model half changed."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import polars as pl
import pytest

from stagger_sym import KeyedModels, learn_by_key
from stagger_sym._data.store import Window
from stagger_sym.datasets import classic

STREAM = classic(200, noise=0.05)
DATED = STREAM.frame.with_columns(at=pl.Series([datetime(2024, 1, 1) + timedelta(hours=row) for row in range(600)]))


@pytest.fixture
def interrupt_at(monkeypatch):
    """Send Ctrl-C once, from inside the learner, after it has learned so many rows."""

    def arm(rows):
        places = Window.places

        def interrupted(window, *arguments):
            if window.rows >= rows:
                monkeypatch.undo()
                signal.raise_signal(signal.SIGINT)
            return places(window, *arguments)

        monkeypatch.setattr(Window, "places", interrupted)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arm
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler


@pytest.fixture(scope="module")
def whole(model_class):
    model = model_class()
    model.test_then_train(DATED, STREAM.labels, time="at")
    return model


@pytest.mark.parametrize("rows", [1, 100, 230])
def test_after_ctrl_c_a_model_goes_on_exactly_from_its_rows(model_class, whole, interrupt_at, rows):
    model = model_class()
    interrupt_at(rows)
    with pytest.raises(KeyboardInterrupt):
        model.test_then_train(DATED, STREAM.labels, time="at")
    assert rows <= model.rows <= rows + 16
    model.test_then_train(DATED[model.rows :], STREAM.labels[model.rows :], time="at")
    assert model.__getstate__() == whole.__getstate__()


def test_a_single_row_is_learned_whole(model_class, whole, interrupt_at):
    model, rows = model_class(), DATED.to_dicts()
    interrupt_at(230)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        for x, y in zip(rows, STREAM.labels, strict=True):
            model.learn_one(x, y, time="at")
    model.test_then_train(DATED[model.rows :], STREAM.labels[model.rows :], time="at")
    assert (model.changes, model.history) == (whole.changes, whole.history)


def test_so_does_each_of_the_models_by_key(model_class, whole, interrupt_at):
    models, rows = KeyedModels(model_class()), DATED.with_columns(y=STREAM.labels, key=pl.lit("a"))
    interrupt_at(230)
    with pytest.raises(KeyboardInterrupt):
        learn_by_key(rows, "y", "key", time="at", models=models)
    learn_by_key(rows[models["a"].rows :], "y", "key", time="at", models=models)
    assert models["a"].history == whole.history
    assert models["a"].changes[0].onset_time == whole.changes[0].onset_time


def test_threads_take_turns(model_class):
    model, alone, frame, labels = model_class(), model_class(), STREAM.frame[:100], STREAM.labels[:100]

    def learn_and_read(_):
        model.test_then_train(frame, labels)
        return model.concept, model.segments, model.changes, model.predict_one({})

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(learn_and_read, range(12)))
    finally:
        sys.setswitchinterval(interval)
    for _ in range(12):
        alone.test_then_train(frame, labels)
    assert (model.rows, model.history) == (1200, alone.history)
