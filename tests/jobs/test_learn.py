import signal

import polars as pl
import pytest

from stagger_sym import StaggerError, load
from stagger_sym._jobs import checkpoints, training
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.options import Options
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
