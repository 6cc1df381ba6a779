"""Saves a model of each learner that has none for the current format version, and what it should say when opened.

Run `python -m tests.models.make_fixture`. A released fixture is never remade: later releases must open it.
"""

import gzip
import json
from pathlib import Path

import numpy as np
import polars as pl

from stagger_sym import PaperStagger, Stagger
from stagger_sym._files.codec import VERSION
from stagger_sym._logic.wording import in_words
from stagger_sym._models.model import record_of
from stagger_sym.datasets import paper_concepts
from tests.released.make_fixtures import describe
from tests.risks import in_north, log_loss, risk_table

FIXTURES = Path(__file__).with_name("fixtures")


def paper_rows():
    stream, random = paper_concepts(150), np.random.default_rng(1)
    weight = pl.Series(random.integers(1, 9, len(stream))).scatter([5, 50], None)
    return stream.frame.with_columns(weight=weight, code=random.integers(2, size=len(stream))), stream.labels


def risk_rows():
    return risk_table(lambda row, frame: 2.0 * in_north(frame) * (row >= 2500), rows=5600).rows(0)


def describe_whole(model):
    """Adds what version 2 holds to what the first release told of a model."""

    def telling(change):
        periods = [
            one and (one.start, one.stop, one.counts, one.exact) for one in (change.period_before, change.period_after)
        ]
        where = change.moved if change.moved is None else in_words(change.moved)
        return change.id, change.onset, change.until, change.pace, where, change.effect, periods

    kept = record_of(model).kept
    added = {
        "tellings": list(map(telling, model.changes)),
        "events": [(one.number, one.kind, one.row, telling(one.change)) for one in model.history.events],
        "kept": [len(kept), *(float(part.sum()) for part in (kept.numbers, kept.weights, kept.weights * kept.labels))],
    }
    return json.loads(json.dumps(describe(model) | added))


def make(model, frame, labels, stop, path):
    """The rows that follow are saved too, since a later NumPy may draw others."""
    words = np.where(labels, "keep", "drop")
    model.test_then_train(frame[:stop], words[:stop])
    model.save(path)
    expected = {
        "rows": model.rows,
        "rule": str(model.concept),
        "onsets": [change.onset for change in model.changes],
        "predictions": [(x, model.predict_proba_one(x)["keep"]) for x in frame[stop : stop + 8].to_dicts()],
    }
    whole = {
        "model": describe_whole(model),
        "following": frame[stop:].to_dict(as_series=False),
        "labels": words[stop:].tolist(),
        "settled": model.predict_proba_many(frame[stop : stop + 50]).tolist(),
    }
    whole["log_loss"] = log_loss(model.test_then_train(frame[stop:], words[stop:]), labels[stop:])
    path.with_suffix(".expected.json").write_text(json.dumps(expected) + "\n")
    path.with_suffix(".whole.json.gz").write_bytes(gzip.compress(json.dumps(whole).encode(), mtime=0))


if __name__ == "__main__":
    for name, *taught in [
        ("default", Stagger(positive="keep", memory=2048), *risk_rows(), 5000),
        ("paper", PaperStagger(positive="keep", nominal=["code"]), *paper_rows(), 300),
    ]:
        path = FIXTURES / f"{name}-v{VERSION}.json"
        if not path.exists():
            make(*taught, path)
            print(f"made {path}")
