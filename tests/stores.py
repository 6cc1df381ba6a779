"""Filling a store with rows, with no learner."""

import numpy as np

from stagger_sym._data.frames import FrameEncoder
from stagger_sym._data.schema import Schema


def add_rows(outcomes, values, labels, probability=0.5):
    outcomes.reserve(len(labels), values.shape[1])
    outcomes.store.put(values, np.asarray(labels, np.int8))
    outcomes.probabilities[outcomes.store.count :] = probability
    outcomes.store.advance(len(labels))


def encoded(frame):
    """A schema of the frame's columns, and its rows in that schema's codes."""
    schema = Schema()
    encoder = FrameEncoder(schema, frame)
    schema.add(encoder.kinds)
    return schema, encoder.encode(slice(0, len(frame)), admit=np.ones(len(frame), bool))
