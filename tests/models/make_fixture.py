"""Saves a model of each learner that has none for the current format version, and what it should say when opened.

Run `python tests/models/make_fixture.py`. A released fixture is never remade: later releases must open it.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl

from stagger_sym._files.codec import VERSION
from stagger_sym._models.loading import _MODELS
from stagger_sym.datasets import paper_concepts


def make(model_class, path):
    stream, random = paper_concepts(150), np.random.default_rng(1)
    weight = pl.Series(random.integers(1, 9, len(stream))).scatter([5, 50], None)
    frame = stream.frame.with_columns(weight=weight, code=random.integers(2, size=len(stream)))
    model = model_class(positive="keep", nominal=["code"])
    model.test_then_train(frame[:300], np.where(stream.labels[:300], "keep", "drop"))
    expected = {
        "rows": model.rows,
        "rule": str(model.concept),
        "onsets": [change.onset for change in model.changes],
        "predictions": [(x, model.predict_proba_one(x)["keep"]) for x in frame[300:308].to_dicts()],
    }
    model.save(path)
    path.with_suffix(".expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    for name, model_class in _MODELS.items():
        path = Path(__file__).with_name("fixtures") / f"{name}-v{VERSION}.json"
        if not path.exists():
            make(model_class, path)
            print(f"made {path}")
