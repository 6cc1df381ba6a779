import pickle
from dataclasses import asdict
from datetime import datetime, timedelta

import numpy as np
import pytest

from stagger_sym import KeyedModels, LateLabels, PaperStagger, Stagger, StaggerError, load
from stagger_sym._models import late_labels
from stagger_sym.datasets import classic

STREAM = classic(200, noise=0.05)
ROWS = STREAM.frame.to_dicts()


def feed(waiting, rows, key=None):
    """Each label comes five rows after its row."""
    probabilities = []
    for row in rows:
        probabilities.append(waiting.add(row, ROWS[row], row, key=key and ROWS[row][key]))
        if row >= 5:
            waiting.label(row - 5, STREAM.labels[row - 5])
    return probabilities


def troubles(waiting):
    return {name: count for name, count in asdict(waiting.counts).items() if count}


@pytest.mark.parametrize("learner", [Stagger, PaperStagger])
def test_rows_are_learned_as_in_a_plain_run_and_scored_by_what_was_predicted(learner):
    waiting = LateLabels(learner(), wait=50)
    predicted = np.array(feed(waiting, range(600)))
    plain = learner()
    plain.test_then_train(STREAM.frame[:550], STREAM.labels[:550], time=range(550))
    assert (waiting.model.changes, waiting.model.concept, len(waiting)) == (plain.changes, plain.concept, 50)
    assert predicted[-1] == pytest.approx(plain.predict_proba_many(STREAM.frame[599:600])[0])
    correct = waiting.model.history.timeline.total.correct
    assert correct == np.count_nonzero((predicted[:550] > 0.5) == STREAM.labels[:550])
    assert correct < plain.history.timeline.total.correct


@pytest.mark.parametrize("key", [None, "size"])
def test_the_buffer_is_saved_and_loaded_with_its_model(tmp_path, key):
    whole, first = (LateLabels(KeyedModels() if key else Stagger(), wait=50) for _ in range(2))
    expected = feed(whole, range(400), key)[230:]
    feed(first, range(230), key)
    first.save(tmp_path / "m.json")
    opened = LateLabels((KeyedModels.load if key else load)(tmp_path / "m.json"))
    for resumed in opened, LateLabels.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(first)):
        assert feed(resumed, range(230, 400), key) == expected


def test_what_goes_wrong_is_counted():
    waiting = LateLabels(Stagger(), wait=10)
    waiting.label("early", True)
    for id, time in ("a", 1), ("early", 3), (7, 2), ("a", 4):
        waiting.add(id, {"x": 1}, time)
    for id, label in ("7", False), (7.0, False), (7, True):
        waiting.label(id, label)
    waiting.add("b", {"x": 1}, 20)
    waiting.label("a", True)
    waiting.add("old", {"x": 1}, 0)
    assert set(troubles(waiting).values()) == {1}
    assert len(troubles(waiting)) == 7
    assert (waiting.model.rows, waiting.model.history.timeline.total.positives) == (2, 2)


def test_a_row_of_which_nothing_is_heard_gets_the_label_for_that():
    waiting = LateLabels(Stagger(positive="fraud"), wait=2, unlabelled="ok")
    for row in range(12):
        waiting.add(row, {"x": 1}, row)
        if row % 5 == 0:
            waiting.label(row, "fraud")
    assert waiting.model.history.timeline.total[:2] == (10, 2)


def test_one_mistyped_year_does_not_end_every_wait():
    waiting = LateLabels(Stagger(), wait=timedelta(days=2), unlabelled=False)
    for row, (year, day) in enumerate([(2025, 1), (2025, 2), (2052, 2), (2025, 3), (2025, 4)]):
        waiting.add(row, {"x": 1}, datetime(year, 1, day))
    assert (waiting.model.rows, waiting.counts.late_rows) == (2, 0)
    for day in 1, 2:
        waiting.add(None, {"x": 1}, datetime(2026, 1, day))
    assert waiting.model.rows == 4


def test_what_could_not_be_learned_is_refused_as_it_comes(monkeypatch):
    monkeypatch.setattr(late_labels, "MAX_ROWS", 2)
    waiting = LateLabels(Stagger(), wait=10)
    waiting.add(1, {"x": 1.5, "far": np.inf, "on": datetime(2025, 1, 1)}, 0)
    waiting.label(1, "yes")
    waiting.label(1, "no")
    with pytest.raises(StaggerError, match="third label"):
        waiting.label(1, "maybe")
    with pytest.raises(StaggerError, match="'x' is numeric"):
        waiting.add(2, {"x": "high"}, 1)
    with pytest.raises(StaggerError, match="wait= must be a length of time"):
        waiting.add(2, {"x": 2}, datetime(2025, 1, 1))
    waiting.add(2, {"x": 2}, 1)
    with pytest.raises(StaggerError, match="2 rows are waiting, which is the limit"):
        waiting.add(3, {"x": 2}, 2)
    resumed = pickle.loads(pickle.dumps(waiting))
    resumed.add(3, {"x": 2}, 10)
    assert resumed.model.rows == 1
