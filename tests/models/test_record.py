"""The record says all that the model does."""

import numpy as np


def test_the_record_agrees_with_the_model(unbroken):
    model, learner = unbroken.model, unbroken.model._learner
    record = learner.record()
    assert (record.rows, record.concept, list(record.frontier)) == (model.rows, model.concept, model.characterizations)
    assert (record.history, record.snapshot) == (model.history, learner.snapshot())
    assert all(record.seen_values(name) == learner.seen_values(name) for name in record.schema.index)


def test_kept_rows_are_in_time_order(unbroken, messy):
    kept, labels = unbroken.model._learner.record().kept, messy[1]
    assert kept.numbers.tolist() == list(range(unbroken.model.rows))[-len(kept) :]
    assert kept.labels.tolist() == labels.drop_nulls().gather(kept.numbers).to_list()
    learned = unbroken.probabilities[labels.is_not_null().to_numpy()]
    assert np.mean(kept.probabilities == learned[kept.numbers]) > 0.99


def test_the_log_replays_to_the_changes(unbroken):
    standing = {}
    for event in unbroken.model.history.events:
        assert (event.change.id in standing) == (event.kind != "reported")
        standing[event.change.id] = event.change.kind, event.change.onset, event.change.after.expr
        if event.kind == "withdrawn":
            del standing[event.change.id]
    assert standing
    assert standing == {change.id: (change.kind, change.onset, change.after.expr) for change in unbroken.model.changes}
