"""What every learner hands back, how it is scored, and what it is told of a stream beforehand."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

# Without a limit, one sure and wrong answer would make a log loss infinite.
SUREST = 1e-6


class Outcome(NamedTuple):
    probabilities: np.ndarray  # each row's P(positive), just before it was learned
    seconds: float
    model_bytes: float  # NaN if the library cannot save it


def measure(test_then_train: Callable[[], ArrayLike], model_bytes: Callable[[], float]) -> Outcome:
    """Counts processor time, which other work on the machine disturbs less than it does the clock."""
    start = time.process_time()
    probabilities = np.asarray(test_then_train(), dtype=float)
    return Outcome(probabilities, time.process_time() - start, model_bytes())


def log_loss(probabilities: np.ndarray, labels: np.ndarray) -> float:
    return float(-np.log(np.where(labels, probabilities, 1 - probabilities).clip(SUREST, 1)).mean())


def nominal_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name, dtype in frame.schema.items() if not dtype.is_numeric()]
