import errno
import os
import signal
import threading
from unittest import mock

import polars as pl
import pytest

from stagger_sym import Stagger, StaggerError, load
from stagger_sym._jobs import checkpoints, training
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.options import Options
from stagger_sym._jobs.predictions import PredictionWriter
from stagger_sym._learners import times
from stagger_sym._models.keyed import source_of
from tests.jobs.sales import sales


@pytest.fixture
def job(tmp_path, monkeypatch):
    """A job that takes six steps of 100 rows."""
    monkeypatch.setattr(training, "FIRST_ROWS", 100)
    monkeypatch.setattr(training, "MAX_GROWTH", 1)
    sales().write_csv(tmp_path / "sales.csv")
    paths = {"file": tmp_path / "sales.csv", "save": tmp_path / "m.json", "predictions": tmp_path / "p.csv"}
    return lambda **changes: Options(**paths | {"target": "sold", "time": "day"} | changes)


def test_a_long_run_checkpoints_and_a_crash_costs_only_the_rows_since(job, monkeypatch):
    list(Run(job()).steps())
    unbroken = pl.read_csv(job().predictions)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SHARE", float("inf"))
    saved = [job().save.read_bytes() for _ in Run(job()).steps()]
    job().save.write_bytes(saved[2])
    assert load(job().save).rows == 300
    with pytest.warns(UserWarning, match="going on after the 300 rows"):
        list(Run(job(resume=job().save)).steps())
    assert pl.read_csv(job().predictions).equals(unbroken)


def test_a_model_is_not_saved_ahead_of_predictions_that_could_not_be_written(job, monkeypatch):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    steps = Run(job()).steps()
    next(steps)
    full = OSError(errno.ENOSPC, "full")
    with mock.patch.object(PredictionWriter, "write", side_effect=full), pytest.raises(OSError, match="full"):
        next(steps)
    list(Run(job(resume=job().save, skip="auto")).steps())
    assert pl.read_csv(job().predictions)["row"].to_list() == list(range(600))


def piped(path, rows, then=lambda: None):
    """Send rows through a named pipe, which stays open until `then` returns."""
    if not path.exists():
        os.mkfifo(path)

    def send():
        with path.open("w") as pipe:
            pipe.write(rows.write_csv())
            pipe.flush()
            then()

    threading.Thread(target=send, daemon=True).start()
    return path


def test_a_quiet_pipe_is_saved_and_the_next_one_continues_its_predictions(job, tmp_path, monkeypatch):
    saved, save = threading.Event(), Stagger.save
    monkeypatch.setattr(checkpoints.Checkpoints, "save_if_due", lambda _: None)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0.05)
    monkeypatch.setattr(Stagger, "save", lambda *given, **flags: (save(*given, **flags), saved.set()))
    while_quiet = []
    pipe = piped(
        tmp_path / "pipe", sales()[:50], lambda: saved.wait(60) and while_quiet.append(job().save.read_bytes())
    )
    list(Run(job(file=pipe)).steps())
    job().save.write_bytes(while_quiet[0])
    assert load(job().save).rows == 50
    list(Run(job(file=piped(pipe, sales()[50:80]), resume=job().save)).steps())
    assert pl.read_csv(job().predictions)["row"].to_list() == list(range(80))


def test_a_hangup_stays_ignored_under_nohup(job):
    handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        for _ in Run(job()).steps():
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, handler)
    assert load(job().save).rows == 600


def test_a_signal_waits_for_the_step_in_hand(job):
    handler, steps = signal.getsignal(signal.SIGTERM), Run(job()).steps()
    next(steps)
    signal.raise_signal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt):
        next(steps)
    assert load(job().save).rows == 100
    assert signal.getsignal(signal.SIGTERM) is handler


def test_a_misspelt_label_leaves_an_earlier_model_alone(job, monkeypatch):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    job().save.write_text("earlier")
    with pytest.raises(StaggerError, match="never has the positive label"):
        list(Run(job(positive="yse")).steps())
    assert job().save.read_text() == "earlier"


def test_the_times_kept_do_not_depend_on_steps_or_on_a_resume(job, monkeypatch):
    monkeypatch.setattr(times, "RECENT_ROWS", 90)
    monkeypatch.setattr(times, "MAX_SAMPLE", 8)
    monkeypatch.setattr(times, "THINNING_ROWS", 256)
    steps = Run(job()).steps()
    for _ in range(3):
        next(steps)
    steps.close()
    list(Run(job(resume=job().save, skip=300)).steps())
    resumed = load(job().save)
    monkeypatch.setattr(training, "FIRST_ROWS", 1000)
    list(Run(job()).steps())
    assert source_of(resumed).times == source_of(load(job().save)).times
    (change,) = resumed.changes
    assert source_of(resumed).times[change.onset].startswith(str(sales()["day"][change.onset]))
