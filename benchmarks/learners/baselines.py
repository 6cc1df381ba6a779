"""The two guesses that need no attributes."""

from __future__ import annotations

import numpy as np

from learners.outcome import Outcome, measure
from stagger_sym.datasets import Stream


def majority(stream: Stream) -> Outcome:
    labels = stream.labels
    return measure(lambda: (np.cumsum(labels) - labels + 1) / (np.arange(len(labels)) + 2), lambda: 0)


def last_label(stream: Stream) -> Outcome:
    return measure(lambda: np.concatenate([[0.5], stream.labels[:-1]]), lambda: 0)
