"""This package's two learners, with their defaults, given the whole frame."""

from __future__ import annotations

import pickle
import warnings

import stagger_sym
from learners.outcome import Outcome, measure
from stagger_sym.datasets import Stream


def default(stream: Stream) -> Outcome:
    return _run(stagger_sym.Stagger(), stream)


def paper(stream: Stream) -> Outcome:
    return _run(stagger_sym.PaperStagger(), stream)


def _run(model: stagger_sym.Model, stream: Stream) -> Outcome:
    with warnings.catch_warnings(action="ignore", category=stagger_sym.StaggerWarning):
        return measure(lambda: model.test_then_train(stream.frame, stream.labels), lambda: len(pickle.dumps(model)))
