"""What every learner hands back, and what it is told of a stream beforehand."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike


class Outcome(NamedTuple):
    probabilities: np.ndarray  # each row's P(positive), just before it was learned
    seconds: float
    model_bytes: int


def measure(test_then_train: Callable[[], ArrayLike], model_bytes: Callable[[], int]) -> Outcome:
    """Counts processor time, which other work on the machine disturbs less than it does the clock."""
    start = time.process_time()
    probabilities = np.asarray(test_then_train(), dtype=float)
    return Outcome(probabilities, time.process_time() - start, model_bytes())


def nominal_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name, dtype in frame.schema.items() if not dtype.is_numeric()]
