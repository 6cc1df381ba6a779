"""Other ways to find changes: river's detectors, which watch errors as they come, and changeforest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
from river import base, drift, tree

from stagger_sym.datasets import Stream, _matches

Detector = base.DriftDetector | base.BinaryDriftDetector

DEFAULTS: dict[str, Callable[[], Detector]] = {
    "ADWIN": drift.ADWIN,
    "DDM": drift.binary.DDM,
    "HDDM-A": drift.binary.HDDMA,
}
# A bolder and a more cautious setting than each default.
OTHER_SETTINGS: dict[str, Callable[[], Detector]] = {
    "ADWIN, delta 0.05, clock 4": partial(drift.ADWIN, delta=0.05, clock=4),
    "ADWIN, delta 1e-6": partial(drift.ADWIN, delta=1e-6),
    "DDM, threshold 2.5": partial(drift.binary.DDM, drift_threshold=2.5),
    "DDM, threshold 4, warm start 200": partial(drift.binary.DDM, drift_threshold=4, warm_start=200),
    "HDDM-A, confidence 0.004": partial(drift.binary.HDDMA, drift_confidence=0.004),
    "HDDM-A, confidence 1e-6": partial(drift.binary.HDDMA, drift_confidence=1e-6),
}
FOLDS = 3


def on_a_tree(new_detector: Callable[[], Detector], stream: Stream) -> Iterator[int]:
    """The rows of its alarms. The tree restarts at each, which is how a detector is used."""
    model = tree.HoeffdingTreeClassifier(grace_period=50, delta=0.01, nominal_attributes=stream.frame.columns)
    detector = new_detector()
    for row, (x, y) in enumerate(stream):
        if _fires(detector, model.predict_one(x) != y):
            yield row
            model, detector = model.clone(), new_detector()
        model.learn_one(x, y)


def on_the_true_rule(new_detector: Callable[[], Detector], stream: Stream) -> Iterator[int]:
    """The rule is renewed at each alarm. It is the best model that a detector could be given."""
    detector, held = new_detector(), None
    for phase in stream.phases:
        errors = (_matches(phase.expr, stream.frame) != stream.labels).tolist()
        held = held or errors
        for row in range(phase.start, phase.stop):
            if _fires(detector, held[row]):
                yield row
                held, detector = errors, new_detector()


def _fires(detector: Detector, error: bool) -> bool:
    """ADWIN also fires when errors fall, as they do while a tree learns. That is not held against it."""
    if not isinstance(detector, drift.ADWIN):
        detector.update(error)
        return detector.drift_detected
    before = detector.estimation
    detector.update(error)
    return detector.drift_detected and detector.estimation > before


def forest_splits(frame: pl.DataFrame, outcomes: np.ndarray) -> list[int]:
    """changeforest's random forests, on the attributes and one more column. It takes no missing cells."""
    from learners.from_lightgbm import coded

    values, _ = coded(frame)
    return _splits(np.column_stack([np.nan_to_num(values, nan=np.nanmin(values) - 1), outcomes]), "random_forest")


def mean_splits(outcomes: np.ndarray) -> list[int]:
    """changeforest's test for a change in mean, which expects a variance of 1."""
    return _splits(outcomes[:, None] / outcomes.std(), "change_in_mean")


def _splits(values: np.ndarray, method: str) -> list[int]:
    from changeforest import Control, changeforest

    return changeforest(np.ascontiguousarray(values), method, "bs", Control(random_forest_n_jobs=1)).split_points()


def residuals(frame: pl.DataFrame, labels: np.ndarray) -> np.ndarray:
    """Each label less its chance by a LightGBM model that was fitted on other rows, from the whole table."""
    from learners.from_lightgbm import coded, fitted

    (values, nominal), left = coded(frame), labels.astype(float)
    for fold in range(FOLDS):
        held = np.arange(len(labels)) % FOLDS == fold
        left[held] -= fitted(values[~held], labels[~held], nominal).predict(values[held], num_threads=1)
    return left
